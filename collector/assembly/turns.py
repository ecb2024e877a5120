"""Recover the model requests of a run that only the span around it recorded, as one conversation."""

from collections.abc import Iterator
from operator import attrgetter

from ..facts import Exchange, Line, Scope
from .doubles import Ancestors

_RECORDER = 1  # differs from that of any span of a request, so a double in another trace is recognised


def with_retold_requests(exchanges: list[Exchange], scopes: list[Scope], ancestors: Ancestors) -> list[Exchange]:
    """The exchanges, and one for each step of the runs whose calls no request recorded."""
    runs = [scope for scope in scopes if any(line.role == "call" for line in scope.history)]
    if not runs:
        return exchanges
    recorded: set[str] = set()  # spans with a record of some call at or under them
    call_ids: set[str] = set()
    for exchange in exchanges:
        if calls := [line for line in (*exchange.history, *exchange.reply) if line.role == "call"]:
            recorded.add(exchange.span)
            recorded.update(ancestor.span for ancestor in ancestors(exchange))
            call_ids.update(call.call_id for call in calls if call.call_id)
    retold: list[Exchange] = []
    for run in sorted(runs, key=lambda run: run.end - run.start):  # an inner run comes before the one around it
        requests = list(_requests_of(run))
        is_known = any(line.call_id in call_ids for request in requests for line in request.reply)
        if run.span not in recorded and not is_known:
            retold += requests
            recorded.update(ancestor.span for ancestor in ancestors(run))
    return sorted([*exchanges, *retold], key=attrgetter("start"))


def _requests_of(run: Scope) -> Iterator[Exchange]:
    """One request for each reply since the user last spoke. Earlier calls belong to earlier runs."""
    lines = run.history
    start = max((index + 1 for index, line in enumerate(lines) if line.role == "user"), default=0)
    while start < len(lines):
        while start < len(lines) and not _is_from_model(lines[start]):
            start += 1
        end = start
        while end < len(lines) and _is_from_model(lines[end]):
            end += 1
        span = f"{run.span}.{start:03}"
        history, reply = lines[:start], lines[start:end]
        yield Exchange(span, run.span, run.start, run.end, run.labels, run.tools, history, reply, recorder=_RECORDER)
        start = end


def _is_from_model(line: Line) -> bool:
    return line.role in ("assistant", "call")
