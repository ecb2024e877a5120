"""Go on with a trace whose facts have expired, as after a long wait for a person's approval.

Its calls are settled: they stay as they are. Those that had no outcome yet are put before assembly again, as requests
without content, so that a late span or history can answer them.
"""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from operator import attrgetter

from msgspec.structs import replace

from ..core.model import Call, Trace
from .assembly.draft import Draft
from .assembly.sameness import is_distinctive
from .bundles import Bundle
from .facts import AnyFact, Exchange, Execution, Labels, Line

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def _is_waiting(call: Call) -> bool:
    """Whether a later span may still say how the call ended."""
    return call.outcome == "unknown" and not call.imported


def _tool_of(call: Call, late_facts: list[AnyFact]) -> str:
    """The tool's name. One that was content has gone, but the late facts repeat it."""
    if not call.rare_tool:
        return call.tool
    for fact in late_facts:
        mentions = [fact] if isinstance(fact, Execution) else reversed(fact.history)
        for mention in mentions:
            if mention.tool and call.call_id in (None, mention.call_id or call.call_id):
                return mention.tool
    return call.tool


def _stand_ins(settled: list[Call], late_facts: list[AnyFact]) -> list[AnyFact]:
    """A model request for each step that still has calls waiting."""
    requests: dict[tuple[int, datetime], Exchange] = {}
    for call in filter(_is_waiting, settled):
        step = call.step, call.time
        if step not in requests:
            time = (call.time - _EPOCH) // timedelta(microseconds=1) * 1000
            labels = Labels(
                service=call.service,
                environment=call.environment,
                release=call.release,
                conversation=call.conversation or "",
                user=call.user_id or "",
                agent=call.agent,
                model=call.model or "",
            )
            span = f"{call.span_id}.waiting{len(requests)}"
            requests[step] = Exchange(span, "", time, time, labels, None, [], [], whole=False)
        requests[step].reply.append(Line("call", None, _tool_of(call, late_facts), call.call_id or ""))
    return list(requests.values())


def with_stand_ins(trace_id: str, settled: list[Call], late: Bundle | None) -> Bundle | None:
    """The late facts, and requests for the calls that are waiting. None if there are neither."""
    late = late or Bundle(trace_id, False, [])
    facts = sorted([*_stand_ins(settled, late.facts), *late.facts], key=attrgetter("start"))
    return replace(late, facts=facts) if facts else None


def _is_same(new: Call, old: Call, has_request: bool) -> bool:
    """Whether a call that was made of the late facts is one that the trace already had."""
    if new.call_id and new.call_id == old.call_id and is_distinctive(new.call_id, new.tool):
        return True
    ids_differ = new.call_id and old.call_id and new.call_id != old.call_id
    if ids_differ or not (old.rare_tool or new.tool == old.tool):
        return False
    if new.span_id == old.span_id:
        return True
    if _is_waiting(old):
        return has_request and new.time <= old.time  # the request is its stand-in
    if has_request:  # a late request, for a run that came without one
        return new.outcome == "unknown" and new.time <= old.time and "user_text" in old.gaps
    return old.duration_ms is None and ("result" in old.gaps or bool(old.call_id and new.call_id))


def _earlier_selves(calls: list[Call], settled: list[Call], draft: Draft) -> dict[str, Call]:
    """For the id of each new call that is a settled one, that call."""
    unrequested = {entry.execution.span for entry in draft.unrequested if entry.execution}
    unclaimed: defaultdict[str | None, list[Call]] = defaultdict(list)
    for old in settled:
        unclaimed[old.call_id].append(old)
    found: dict[str, Call] = {}
    for new in calls:
        candidates = unclaimed[new.call_id]
        if new.call_id:
            candidates = candidates + unclaimed[None]
        has_request = new.span_id not in unrequested
        if old := next((old for old in candidates if _is_same(new, old, has_request)), None):
            found[new.id] = old
            unclaimed[old.call_id].remove(old)
    return found


def merge(trace: Trace, settled: list[Call], draft: Draft) -> None:
    """Give a trace that was assembled from late facts its settled calls back, each call once and under its old id."""
    earlier = _earlier_selves(trace.calls, settled, draft)
    kept = {call.id: replace(call, position=0) for call in settled}  # their messages are gone
    ids = {new_id: old.id for new_id, old in earlier.items()}
    for call in trace.calls:
        if call.id in kept and call.id not in earlier:  # "call_0" again
            ids[call.id] = trace.id + blake2b(f"{call.id} {len(settled)}".encode(), digest_size=6).hexdigest()
    next_step = max((call.step for call in settled), default=-1) + 1
    for call in trace.calls:
        old = earlier.get(call.id)
        if old and (old.outcome != "unknown" or call.outcome == "unknown"):
            continue
        call.id = ids.get(call.id, call.id)
        call.replaced_by = call.replaced_by and ids.get(call.replaced_by, call.replaced_by)
        call.step = old.step if old else call.step + next_step
        call.version = call.version or (old.version if old else "")
        kept[call.id] = call
    for message in trace.messages:
        message.call = ids.get(message.call, message.call)
    trace.aliases = {former: ids.get(now, now) for former, now in trace.aliases.items() if former not in kept}
    trace.calls = list(kept.values())
