"""What the model did after a call was rejected: fixed it, gave up, or looped."""

from typing import NamedTuple

from ..model import Call, Recovery, Trace

_LOOP = 2  # repeats of the very same failing call; one repeat may be a fair second try
_MOST_PARALLEL = 50


class _Sequel(NamedTuple):
    ending: Recovery | None
    attempts: int
    repeats: int


def steps_of(trace: Trace) -> list[list[Call]]:
    """The calls, grouped as the model made them together."""
    steps: list[list[Call]] = []
    for call in trace.calls:
        if steps and steps[-1][0].step == call.step:
            steps[-1].append(call)
        else:
            steps.append([call])
    return steps


def follow_recovery(trace: Trace) -> None:
    """Set `recovery` and `attempts` on each rejected call. They stay None where the trace does not show the end."""
    if not any(map(_was_rejected, trace.calls)):
        return
    last_reply = max((at for at, message in enumerate(trace.messages) if message.role == "assistant"), default=-1)
    went_on = bool(trace.messages) and trace.messages[-1].role in ("assistant", "user")
    sequels: dict[str, _Sequel] = {}
    upcoming: dict[str, list[Call]] = {}  # for each tool, its calls in the nearest later step
    following: list[Call] = []
    for step in reversed(steps_of(trace)):
        for call in filter(_was_rejected, step):
            if attempt := _next_attempt(call, upcoming, following):
                sequel = _through(call, attempt, sequels)
            else:
                sequel = _Sequel("gave_up" if went_on and last_reply > call.position else None, 0, 0)
            sequels[call.id] = sequel
            call.recovery = "looped" if sequel.repeats >= _LOOP and sequel.ending != "fixed" else sequel.ending
            call.attempts = sequel.attempts if call.recovery else None
        following = step[:_MOST_PARALLEL]
        upcoming |= {call.tool: [] for call in step}
        for call in following:
            upcoming[call.tool].append(call)


def _was_rejected(call: Call) -> bool:
    return call.outcome == "unknown_tool" or (call.outcome == "invalid" and not call.accepted)


def _next_attempt(call: Call, upcoming: dict[str, list[Call]], following: list[Call]) -> Call | None:
    if replacement := next((later for later in following if later.id == call.replaced_by), None):
        return replacement
    candidates = upcoming.get(call.tool) or upcoming.get(call.suggestion or "") or []
    return max(candidates, key=lambda later: _shared_arguments(call, later), default=None)


def _shared_arguments(call: Call, later: Call) -> int:
    before, after = call.evidence.arguments, later.evidence.arguments
    if not isinstance(before, dict) or not isinstance(after, dict):
        return 0
    return sum(name in after and after[name] == value for name, value in before.items())


def _through(call: Call, attempt: Call, sequels: dict[str, _Sequel]) -> _Sequel:
    if attempt.id not in sequels:  # its arguments were taken, whatever the tool then did
        return _Sequel(None if attempt.outcome == "unknown" else "fixed", 1, 0)
    ending, attempts, repeats = sequels[attempt.id]
    return _Sequel(ending, attempts + 1, repeats + _is_repeat(call, attempt))


def _is_repeat(call: Call, attempt: Call) -> bool:
    if call.tool != attempt.tool or call.arguments is None:
        return False
    parsed = call.evidence.arguments
    return call.arguments == attempt.arguments or (parsed is not None and parsed == attempt.evidence.arguments)
