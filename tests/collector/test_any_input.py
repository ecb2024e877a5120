"""Whatever a record holds, it is read, stored, assembled and checked without an exception."""

import io

from hypothesis import example, given, settings
from hypothesis import strategies as st
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord

from tests.collector.offline import analysed, any_value, key_values, read_facts
from tests.support.telemetry import new_trace, span
from toolwatch.collector.facts import Line
from toolwatch.collector.files.documents import documents_in
from toolwatch.collector.readers.events import DETAIL_EVENTS, HISTORY_EVENTS, REPLY_EVENT
from toolwatch.collector.readers.registry import CONVENTIONS
from toolwatch.collector.shapes.envelopes import bare_arguments, bare_result
from toolwatch.collector.shapes.messages import ROLES, read_messages
from toolwatch.core.jsontext import dump

# Random keys would never get past the first test in a reader, so they are drawn from those that readers look for.
FIELDS = """role type content parts text name id arguments args input output result response value tool_calls
    invalid_tool_calls tool_call_id function custom function_call functionResponse toolResult toolCallId toolName lc
    kwargs data messages message choices generations config system tools parameters json raw_output is_error status
    input_str tags inputs index error_message""".split()  # noqa: SIM905
WORDS = [*ROLES, "tool_call", "tool_call_response", "tool-result", "text", "json", "chat", "llm", "execute_tool", "c1"]
FLATTENED = [
    f"{prefix}.{field}"
    for prefix in ("llm.input_messages.0.message", "llm.output_messages.0.message", "gen_ai.prompt.0", "llm.tools.0")
    for field in ("role", "content", "contents", "contents.0.text", "tool_calls", "tool_calls.0.name", "json_schema")
]
LISTED = {
    key
    for convention in CONVENTIONS
    for sources in vars(convention).values()
    if isinstance(sources, tuple)
    for key in sources
    if isinstance(key, str)
}
KEYS = sorted({*LISTED, *FLATTENED, "content", "message", "metadata", "ai.response.toolCalls", "exception.message"})
KINDS = [
    *({"gen_ai.operation.name": kind} for kind in ("chat", "execute_tool", "invoke_agent")),
    *({marker: kind} for each in CONVENTIONS for marker in each.markers[:1] for kind in ("llm", "tool", "chain")),
]
STATE = dump({"invalid_tool_calls": [{"invalid_tool_calls": 1}]})
EVENTS = sorted({*DETAIL_EVENTS, *HISTORY_EVENTS, REPLY_EVENT, "exception"})

leaves = st.sampled_from([*WORDS, None, True, 0, 1.5, "", "{", "{'a': 1}", [], {}]) | st.text(max_size=3)
values = st.recursive(
    leaves,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(FIELDS), inner, max_size=5),
    max_leaves=10,
)
encoded = values | values.map(dump) | values.map(lambda value: dump(value)[:-2])
attribute_sets = st.dictionaries(st.sampled_from(KEYS), encoded, max_size=6)
records = st.tuples(st.sampled_from(KINDS), attribute_sets, st.sampled_from(EVENTS), values)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=120)


@seeded
@given(values)
@example({"lc": 1, "id": [], "kwargs": {}})
def test_any_value_reads_as_lines_of_text(value):
    for line in read_messages(value):
        assert isinstance(line, Line)
        assert [type(line.text or ""), type(line.tool), type(line.call_id)] == [str] * 3
    assert isinstance(bare_arguments(dump(value)) or "", str)
    assert isinstance(bare_result(dump(value))[0] or "", str)


@seeded
@given(st.lists(records, min_size=1, max_size=3))
@example([({"llm.request.type": "chat"}, dict.fromkeys(FLATTENED, "x"), REPLY_EVENT, None)])
@example([({"traceloop.span.kind": "task"}, {"traceloop.entity.output": STATE}, REPLY_EVENT, None)])
def test_any_attributes_are_read_and_assembled(drawn):
    trace, spans, logs = new_trace(), [], []
    for kind, attributes, event, body in drawn:
        listed = key_values(attributes | kind)
        spans.append(span(trace, {}, events=[{"name": event, "attributes": listed}]))
        spans[-1].attributes.extend(listed)
        logs.append(LogRecord(span_id=spans[-1].span_id, event_name=event, attributes=listed, body=any_value(body)))
    calls = analysed(read_facts(spans, logs)).calls
    assert len({call.id for call in calls}) == len(calls)


@seeded
@given(st.lists(st.sampled_from([b"{", b"}", b"[", b"]", b'"', b"\n", b"\r", b" ", b"a", b"\0", b"\xff\xfe"])))
def test_any_bytes_split_into_documents_and_leave_the_file_open(pieces):
    file = io.BufferedReader(io.BytesIO(b"".join(pieces)))
    assert len(list(documents_in(file, 16))) <= len(pieces)
    assert not file.closed
