"""How traces that belong together find each other. One waits at a key, and another offers itself there."""

from collections.abc import Iterator
from hashlib import blake2b
from typing import NamedTuple

from .draft import Draft
from .entries import Entry, is_distinctive

STEPS_AHEAD = 4  # how many later traces a call can see: enough for a chain of retries, and a bound on the work
_PROCESS_WINDOW = 60 * 10**9  # calls on one connection that lie further apart are taken to be unrelated
_TURN_WINDOW = 600 * 10**9


class Link(NamedTuple):
    key: int
    offered: bool
    time_ns: int


def _key(*parts: object) -> int:
    return int.from_bytes(blake2b(repr(parts).encode(), digest_size=8).digest(), signed=True)


def _windowed(parts: tuple[object, ...], time: int, window: int, *, offered: bool) -> Iterator[Link]:
    """A key that many traces may share has the time in it, so that no lookup reads them all."""
    for ahead in (0,) if offered else (0, 1):
        yield Link(_key(*parts, time // window + ahead), offered, time)


def _id_link(call: Entry, time: int, *, offered: bool) -> Link:
    return Link(_key("call", call.fact.labels.service, call.line.call_id), offered, time)


def claim_key(call: Entry) -> int:
    """Where the trace that requested a call tells the trace that ran it."""
    return _key("claim", call.fact.labels.service, call.line.call_id)


def _history_links(call: Entry, conversation: str, time: int, *, offered: bool) -> Iterator[Link]:
    parts = "history", call.fact.labels.service, call.line.call_id, call.line.tool, call.words
    if is_distinctive(call.line.call_id, call.line.tool):
        yield Link(_key(*parts), offered, time)
    else:
        yield from _windowed((*parts, conversation), time, _TURN_WINDOW, offered=offered)


def links_of(draft: Draft) -> set[Link]:
    if draft.own.transcripts:
        return set()
    return {*_for_requests(draft), *_for_history(draft), *_for_executions(draft)}


def _for_requests(draft: Draft) -> Iterator[Link]:
    for call in draft.timeline.calls:
        # A run that failed and was never reported to the model may have been paused, to be run again elsewhere.
        unsettled = call.execution is None or (call.execution.failed and call.answer is None)
        if unsettled and is_distinctive(call.line.call_id, call.line.tool):
            yield Link(claim_key(call), True, 0)
            yield _id_link(call, call.time, offered=False)
        if call.answer is None:
            yield from _history_links(call, draft.own.labels.conversation, call.time, offered=False)


def _for_history(draft: Draft) -> Iterator[Link]:
    """Offer the answers to the last calls of a turn that another trace began."""
    calls: list[Entry] = []
    said_last = False
    for entry in draft.timeline.entries:
        line = entry.line
        if line.role == "result" and is_distinctive(line.call_id, line.tool):
            yield _id_link(entry, entry.time, offered=True)
        elif line.role == "user" and said_last:
            calls.clear()
        elif line.role == "call" and not entry.owner:
            calls.append(entry)
        said_last = line.role == "assistant"
    steps = sorted({call.step for call in calls})[-STEPS_AHEAD:]
    for call in calls:
        if call.step in steps:
            yield from _history_links(call, draft.own.labels.conversation, call.time, offered=True)


def _for_executions(draft: Draft) -> Iterator[Link]:
    for call in draft.unrequested:
        if call.execution and is_distinctive(call.line.call_id, call.line.tool):
            yield Link(claim_key(call), False, 0)
            yield _id_link(call, call.execution.start, offered=True)
    if draft.is_bare:
        labels = draft.own.labels
        parts = "process", labels.service, labels.conversation or labels.process
        for offered in (True, False):
            yield from _windowed(parts, draft.unrequested[0].time, _PROCESS_WINDOW, offered=offered)
