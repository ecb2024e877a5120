"""The calls of an export that has only each trace's root. An agent's output often repeats its whole conversation."""

from collections.abc import Iterable, Mapping

from ...bundles import Bundle
from ...facts import Line, Scope
from ...readers.common import drop_middle
from ...readers.sources import LONGEST_HISTORY
from ...shapes.messages import read_messages
from .rows import ExportedSpan


def conversation_of(span: ExportedSpan) -> list[Line]:
    """The run's messages, if it made calls that have ids. By those, assembly knows any that other rows record too."""
    if span.run_content is None:
        return []
    given, returned = span.run_content
    lines = read_messages(returned, "assistant")
    calls = [line for line in lines if line.role == "call"]
    if not calls or not all(call.call_id for call in calls):
        return []
    if not any(line.role == "user" for line in lines):
        lines = read_messages(given) + lines
    if len(lines) > LONGEST_HISTORY:
        drop_middle(lines)
    return lines


def add_conversations(bundles: Iterable[tuple[str, Bundle]], by_span: Mapping[tuple[str, str], list[Line]]) -> None:
    """Give each run its messages, which are keyed by the ids of its trace and its span."""
    for trace_id, bundle in bundles:
        for fact in bundle.facts:
            if isinstance(fact, Scope) and (lines := by_span.get((trace_id, fact.span))):
                fact.history = lines
