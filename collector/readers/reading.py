"""A span or a log record, read into a fact by whichever conventions it follows."""

from typing import Any

from msgspec.structs import replace
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from ...core.jsontext import Json, parse_or_text
from ..clocks import stored_interval, stored_time
from ..facts import AnyFact, Exchange, Execution, Labels, Line, Scope
from ..scrubbing import name as stored_name
from .coding_agents import TOOL_EVENTS, read_tool_event
from .common import Catalogue
from .convention import Convention, Kind
from .events import DETAIL_EVENTS, HISTORY_EVENTS, REPLY_EVENT, event_lines
from .exchanges import read_exchange
from .executions import read_execution
from .genai import GENAI
from .histories import HistoryReader
from .labels import record_labels
from .record import Record
from .registry import convention_of, recorder_of
from .scopes import read_scope


def read_span(
    span: Any, resource: Labels, catalogue: Catalogue, histories: HistoryReader, library: str = ""
) -> AnyFact | None:
    """None for a span that has nothing to do with models or tools. `library` is its instrumentation scope's name."""
    record = Record(span, histories)
    convention = convention_of(record)
    record.quoted = convention is not None and convention.quoted
    labels = record_labels(record, resource)
    names_somebody = labels.conversation != resource.conversation or labels.user != resource.user
    if convention is None and not names_somebody:
        return None
    start, end = stored_interval(span.start_time_unix_nano, span.end_time_unix_nano)
    where = span.span_id.hex(), span.parent_span_id.hex(), start, end, labels
    if convention is None:
        return Scope(*where, None, [])
    kind = _kind(record, convention)
    if kind == "model":
        for event in span.events[:]:
            if event.name in DETAIL_EVENTS:
                record.adopt(event.attributes)
        fact = read_exchange(record, convention, where, catalogue)
    elif kind == "tool":
        fact = read_execution(record, convention, where, catalogue)
    else:
        return read_scope(record, convention, where, catalogue)
    fact.recorder = recorder_of(convention, library, span.name, span.kind)
    return fact


def read_log(
    log: Any, order: int, resource: Labels, catalogue: Catalogue, histories: HistoryReader
) -> Exchange | Execution | None:
    """None for a record of anything but a model's request or a tool's run. `order` is its place in the export."""
    record = Record(log, histories)
    name = log.event_name or record.text("event.name") or ""
    if name not in HISTORY_EVENTS and name not in DETAIL_EVENTS and name != REPLY_EVENT:
        return _logged_run(record, order, resource)
    time = _log_time(log)
    where = log.span_id.hex(), "", time, time, record_labels(record, resource)
    if name in DETAIL_EVENTS:
        record.source = _WithoutEvents(log.dropped_attributes_count)
        exchange = read_exchange(record, GENAI, where, catalogue)
    else:
        lines = list(histories.structured(log.body, _logged_lines, name))
        exchange = Exchange(*where, None, *(([], lines) if name == REPLY_EVENT else (lines, [])))
    exchange.log_order = order
    return exchange


def _logged_lines(body: Json, event_name: str) -> list[Line]:
    return event_lines(event_name, parse_or_text(body) if isinstance(body, str) else body)


def _logged_run(record: Record, order: int, resource: Labels) -> Execution | None:
    """The run that a coding agent's event reports. Claude Code has the event's full name only in the body."""
    log = record.source
    names = (record.text("event.name"), log.event_name, log.body.string_value)
    name = next((name for name in names if name in TOOL_EVENTS), None)
    if name is None:
        return None
    labels = record_labels(record, resource)
    labels = replace(labels, model=labels.model or stored_name(record.text("model") or ""))
    run = read_tool_event(record, TOOL_EVENTS[name], _log_time(log), labels)
    if run:
        run.log_order, run.recorder = order, recorder_of(GENAI, "", name, 0)
    return run


def _log_time(log: Any) -> int:
    """When the event happened or, if only that can be believed, when it was observed."""
    happened, observed = stored_time(log.time_unix_nano), stored_time(log.observed_time_unix_nano)
    if happened <= 0 < observed:
        return observed
    return happened or observed


class _WithoutEvents:
    """Lets a log record be read as a span."""

    events = ()
    dropped_events_count = 0
    status = Status()

    def __init__(self, dropped_attributes_count: int) -> None:
        self.dropped_attributes_count = dropped_attributes_count


def _kind(record: Record, convention: Convention) -> Kind:
    for kind_of in convention.kind:
        if kind := kind_of(record):
            return kind
    return "scope"
