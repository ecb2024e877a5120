"""The waits that the first release stored. Many conversations could share their keys, and erasure would follow them."""

from collections.abc import Iterable, Iterator

from sqlalchemy import Engine

from ...core.calls.links import remove_waits
from ..assembly.draft import Draft
from ..facts import Exchange, Execution
from .links import TURN_WINDOW, has_distinctive_id, key_of


def remove_former_waits(engine: Engine, drafts: Iterable[Draft]) -> None:
    """Remove those of the traces that were stored before spans had a recorder. Analysis then posts them anew."""
    old = [draft for draft in drafts if not all(span.recorder for span in _spans_of(draft))]
    if keys := {key for draft in old for key in _keys(draft)}:
        with engine.begin() as connection:
            remove_waits(connection, keys, [draft.trace_id for draft in old])


def _spans_of(draft: Draft) -> list[Exchange | Execution]:
    return [*draft.own.exchanges, *draft.own.runs.executions]


def _keys(draft: Draft) -> Iterator[int]:
    for call in draft.timeline.calls:
        service, line = call.fact.labels.service, call.line
        history = "history", service, line.call_id, line.tool, call.words
        if has_distinctive_id(call):
            yield key_of(*history)
            yield key_of("call", service, line.call_id)
        else:
            window = call.fact.start // TURN_WINDOW
            yield key_of(*history, draft.own.labels.conversation, window)
            yield key_of(*history, draft.own.labels.conversation, window + 1)
    for run in draft.unrequested:
        yield key_of("claim", run.fact.labels.service, run.line.call_id)
