"""What the model did after a call was rejected: fixed it, gave up, or looped."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

from ..masks import has_short_mask
from ..model import Call, Recovery, Trace
from .handover import Talk, steps_of

_REPEATS_IN_A_LOOP = 2  # repeats of the very same failing call; one repeat may be a fair second try
_MOST_PARALLEL = 50


class _Sequel(NamedTuple):
    """What followed a rejected call."""

    ending: Recovery | None
    attempts: int
    repeats: int


def follow_recovery(trace: Trace) -> None:
    """Set `recovery` and `attempts` on each rejected call. They stay None where the trace does not show the end."""
    rejected = [call for call in trace.calls if _was_rejected(call)]
    if not rejected:
        return
    attempts = _next_attempts(trace)
    last_reply = _last_reply(trace)
    sequels: dict[str, _Sequel] = {}
    for call in reversed(rejected):
        if attempt := attempts.get(call.id):
            sequels[call.id] = _sequel_after(call, attempt, sequels)
        else:
            ending = "gave_up" if last_reply > call.position else None
            sequels[call.id] = _Sequel(ending, attempts=0, repeats=0)
    in_loop: set[str] = set()
    for call in rejected:
        ending, count, repeats = sequels[call.id]
        if ending != "fixed" and (repeats >= _REPEATS_IN_A_LOOP or call.id in in_loop):
            ending = "looped"
            in_loop.add(attempts.get(call.id, call).id)
        call.recovery = ending
        call.attempts = count if ending else None


def _was_rejected(call: Call) -> bool:
    return call.outcome == "unknown_tool" or (call.outcome == "invalid" and not call.accepted)


def _last_reply(trace: Trace) -> int:
    """Return the position at which the model last ended a turn, or -1."""
    # Words on the way to a call that was not recorded do not end a turn.
    roles = [message.role for message in trace.messages] + ["user"]
    return max((at for at, pair in enumerate(pairwise(roles)) if pair == ("assistant", "user")), default=-1)


def _next_attempts(trace: Trace) -> dict[str, Call]:
    """Map each rejected call's id to the next try at the same thing. The user may speak once in between."""
    talk = Talk(trace)
    attempts: dict[str, Call] = {}
    upcoming: dict[str, list[Call]] = {}  # for each tool, its calls in the nearest later step
    following: list[Call] = []
    for step in reversed(steps_of(trace)):
        for call in filter(_was_rejected, step):
            candidates = (
                [later for later in following if later.id == call.replaced_by]
                or upcoming.get(call.tool)
                or upcoming.get(call.suggestion or "")
                or (following if call.outcome == "unknown_tool" else [])
            )
            if candidates and talk.turn_of(candidates[0]) - talk.turn_of(call) <= 1:
                attempts[call.id] = max(candidates, key=partial(_shared_arguments, call))
        following = step[:_MOST_PARALLEL]
        upcoming |= {call.tool: [] for call in following}
        for call in following:
            upcoming[call.tool].append(call)
    return attempts


def _shared_arguments(call: Call, later: Call) -> int:
    """Count the top-level arguments that have the same value in both calls."""
    before, after = call.evidence.arguments, later.evidence.arguments
    if not isinstance(before, dict) or not isinstance(after, dict):
        return 0
    equal = (value for name, value in before.items() if name in after and after[name] == value)
    return sum(not has_short_mask(str(value)) for value in equal)


def _sequel_after(call: Call, attempt: Call, sequels: dict[str, _Sequel]) -> _Sequel:
    """Work out a call's sequel from that of its next attempt."""
    if attempt.id not in sequels:  # its arguments were taken, whatever the tool then did
        return _Sequel(None if attempt.outcome == "unknown" else "fixed", attempts=1, repeats=0)
    ending, attempts, repeats = sequels[attempt.id]
    if _is_repeat(call, attempt):
        repeats += 1
    return _Sequel(ending, attempts + 1, repeats)


def _is_repeat(call: Call, attempt: Call) -> bool:
    if call.tool != attempt.tool or call.arguments is None or has_short_mask(call.arguments):
        return False
    parsed = call.evidence.arguments
    return call.arguments == attempt.arguments or (parsed is not None and parsed == attempt.evidence.arguments)
