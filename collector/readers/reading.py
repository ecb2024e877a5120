"""A span or a log record, read into a fact by whichever conventions it follows."""

import math
import re
from collections.abc import Callable
from functools import lru_cache
from itertools import takewhile
from typing import Any

from msgspec.structs import replace
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from ...core.jsontext import dump, parse_or_text
from ..clocks import stored_interval, stored_time
from ..facts import UNNAMED_TOOL, AnyFact, Exchange, Execution, Labels, Line, Scope, Tools
from ..scrubbing import name as stored_name
from ..shapes.envelopes import bare_arguments, bare_result
from ..shapes.refusals import REFUSING_FINISH_REASONS, refused_calls
from ..shapes.written_calls import with_written_calls, with_written_reply
from .coding_agents import TOOL_EVENTS, read_tool_event
from .convention import Convention, Kind
from .events import DETAIL_EVENTS, HISTORY_EVENTS, REPLY_EVENT, event_lines
from .genai import GENAI
from .labels import record_labels
from .langchain import malformed_calls
from .record import Record, plain
from .registry import convention_of, recorder_of
from .sources import LONGEST_HISTORY, find_definitions, find_lines, find_text

_WINDOW_STRIDE = 50  # the window moves in strides, so that successive requests still share a prefix
_ERROR_STATUS = 2  # OTLP's STATUS_CODE_ERROR
_SERVER_KIND = 2  # OTLP's SPAN_KIND_SERVER
_RUN_KEYS = frozenset({"gen_ai.input.messages", "pydantic_ai.all_messages"})
_TRACEBACK = re.compile(r"\s*Traceback \(most recent call last\)")
_FINISH_KEYS = ("gen_ai.response.finish_reasons", "gen_ai.response.finish_reason", "llm.finish_reason")

# Stores a service's definitions, given as JSON texts, and says how a fact refers to them.
Catalogue = Callable[[str, tuple[str, ...], bool], Tools | None]


def read_span(span: Any, resource: Labels, catalogue: Catalogue, library: str = "") -> AnyFact | None:
    """None for a span that has nothing to do with models or tools. `library` is its instrumentation scope's name."""
    record = Record(span)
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
        for event in span.events:
            if event.name in DETAIL_EVENTS:
                record.adopt(event.attributes)
        fact = _exchange(record, convention, where, catalogue)
    elif kind == "tool":
        fact = _execution(record, convention, where, catalogue)
    else:
        return _scope(record, convention, where, catalogue)
    fact.recorder = recorder_of(convention, library, span.name, span.kind)
    return fact


def read_log(log: Any, order: int, resource: Labels, catalogue: Catalogue) -> Exchange | Execution | None:
    """None for a record of anything but a model's request or a tool's run. `order` is its place in the export."""
    record = Record(log)
    name = log.event_name or record.text("event.name") or ""
    if name not in HISTORY_EVENTS and name not in DETAIL_EVENTS and name != REPLY_EVENT:
        return _logged_run(record, order, resource)
    time = _log_time(log)
    where = log.span_id.hex(), "", time, time, record_labels(record, resource)
    if name in DETAIL_EVENTS:
        record.source = _WithoutEvents(log.dropped_attributes_count)
        exchange = _exchange(record, GENAI, where, catalogue)
    else:
        body = plain(log.body)
        lines = event_lines(name, parse_or_text(body) if isinstance(body, str) else body)
        exchange = Exchange(*where, None, *(([], lines) if name == REPLY_EVENT else (lines, [])))
    exchange.log_order = order
    return exchange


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


Where = tuple[str, str, int, int, Labels]


def _kind(record: Record, convention: Convention) -> Kind:
    for kind_of in convention.kind:
        if kind := kind_of(record):
            return kind
    return "scope"


def _offered(record: Record, convention: Convention, labels: Labels, catalogue: Catalogue) -> Tools | None:
    """The tools on offer. Afterwards `record.cut` says whether their attribute was cut."""
    record.cut = False
    texts = find_definitions(record, convention.tools)
    whole = not (record.cut or record.source.dropped_attributes_count)
    return catalogue(labels.service, texts, whole) if texts else None


def _exchange(record: Record, convention: Convention, where: Where, catalogue: Catalogue) -> Exchange:
    reply = find_lines(record, convention.reply, "assistant")
    history = find_lines(record, convention.history, "user")
    cut = record.cut or bool(record.source.dropped_attributes_count or record.source.dropped_events_count)
    tools = _offered(record, convention, where[-1], catalogue)
    tools_are_cut = record.cut
    if not reply:
        reply = _refused_calls(record, convention)
    elif reply[-1].role != "call":
        reply = with_written_reply(reply, history)
    if not any(line.role == "call" for line in history):
        history = with_written_calls(history, only_answered=True)
        if not cut and _is_mere_talk(history, reply) and not (tools and _may_run_tools_itself(record)):
            history, reply = [], []  # if it matters later, the history will repeat it
    if history and history[0].role != "system":
        history[:0] = find_lines(record, convention.instructions, "system")
    whole = len(history) <= LONGEST_HISTORY and not record.shortened
    if len(history) > LONGEST_HISTORY:
        _drop_middle(history)
    return Exchange(*where, tools, history, reply, whole, cut or tools_are_cut, choice_starts=record.choice_starts)


def _is_mere_talk(history: list[Line], reply: list[Line]) -> bool:
    return bool(reply) and not any(line.role in ("call", "result") for line in (*reply, *history))


def _may_run_tools_itself(record: Record) -> bool:
    """Gemini's client can run the whole loop within one request's span, which then shows none of the calls."""
    return record.text("gen_ai.operation.name") == "generate_content"


def _refused_calls(record: Record, convention: Convention) -> list[Line]:
    """For a request with no reply: what the provider refused, by its error or by its reason to finish."""
    if record.source.status.code == _ERROR_STATUS:
        error = _exception(record)[0]
    else:
        reasons = " ".join(filter(None, map(record.text, _FINISH_KEYS))).lower()
        error = next((reason for reason in REFUSING_FINISH_REASONS if reason in reasons), "")
    return refused_calls(error, list(find_definitions(record, convention.tools))) if error else []


def _drop_middle(history: list[Line]) -> None:
    """Shorten a long history to its opening and its latest lines."""
    opening = next((index + 1 for index, line in enumerate(history[:_WINDOW_STRIDE]) if line.role == "user"), 0)
    strides = math.ceil((len(history) - LONGEST_HISTORY) / _WINDOW_STRIDE)
    del history[opening : opening + strides * _WINDOW_STRIDE]


def _scope(record: Record, convention: Convention, where: Where, catalogue: Catalogue) -> Scope:
    span = record.source
    if conversation := find_lines(record, convention.conversation, "assistant"):
        if len(conversation) > LONGEST_HISTORY:
            _drop_middle(conversation)
        return Scope(*where, _offered(record, convention, where[-1], catalogue), conversation)
    is_run = not span.parent_span_id or not record.attributes.keys().isdisjoint(_RUN_KEYS)
    asked = _user_lines(record, convention) if is_run else []
    exception = _exception(record)[0] if span.status.code == _ERROR_STATUS else ""
    state = find_text(record, convention.state)
    tools = _offered(record, GENAI, where[-1], catalogue) if "gen_ai.tool.definitions" in record.attributes else None
    ending = find_lines(record, convention.outcome if is_run else convention.answers, "assistant")
    answers = list(takewhile(lambda line: line.role == "result", reversed(ending)))
    return Scope(*where, tools, asked, exception, malformed_calls(state) if state else [], answers)


def _user_lines(record: Record, convention: Convention) -> list[Line]:
    """For traces that have tool spans but no model requests."""
    return [line for line in find_lines(record, convention.task, "user") if line.role == "user"][-_WINDOW_STRIDE:]


def _exception(record: Record) -> tuple[str, str]:
    """The text and the class of the span's exception, or else its status message."""
    event = next((Record(event) for event in record.source.events if event.name == "exception"), None)
    text = (event and event.text("exception.message")) or record.source.status.message
    return _TRACEBACK.split(text, 1)[0] or text, (event and event.text("exception.type")) or ""


def _execution(record: Record, convention: Convention, where: Where, catalogue: Catalogue) -> Execution:
    span = record.source
    tool = find_text(record, convention.tool) or UNNAMED_TOOL
    asked = _user_lines(record, GENAI) if "gen_ai.input.messages" in record.attributes else []
    execution = Execution(*where, _own_definition(record, convention, tool, where[-1], catalogue), asked, tool)
    execution.call_id = find_text(record, convention.call_id) or ""
    if (arguments := find_text(record, convention.arguments)) is not None:
        execution.cut = record.is_cut_json(arguments)
        execution.arguments = arguments if execution.cut else bare_arguments(arguments)
    if (result := find_text(record, convention.result)) is not None:
        execution.result, execution.failed = bare_result(result)
    failure = find_text(record, convention.failure)
    if failure is not None or span.status.code == _ERROR_STATUS:
        text, exception_class = _exception(record)
        execution.failed, execution.exception = True, text or failure or ""
        execution.error_type = find_text(record, convention.error_type) or exception_class
    if "mcp.method.name" in record.attributes:
        execution.layer = 2 if span.kind == _SERVER_KIND else 1
    return execution


def _own_definition(
    record: Record, convention: Convention, tool: str, labels: Labels, catalogue: Catalogue
) -> Tools | None:
    """The definition that a tool span carries of its own tool."""
    if texts := find_definitions(record, GENAI.tools):
        return catalogue(labels.service, texts, False)
    if not (schema := find_text(record, convention.schema)):
        return None
    definition = _as_definition(tool, find_text(record, convention.description) or "", schema)
    return catalogue(labels.service, (definition,), False) if definition else None


@lru_cache(maxsize=256)
def _as_definition(tool: str, description: str, text: str) -> str | None:
    schema = parse_or_text(text)
    # Several instrumentations put the arguments, or bare properties, where the schema belongs.
    if not isinstance(schema, dict) or schema.get("type") not in ("object", "function"):
        return None
    if schema["type"] == "function":
        return text
    return dump({"name": tool, "description": description, "parameters": schema})
