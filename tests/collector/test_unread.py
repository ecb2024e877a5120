import gzip
from pathlib import Path

import pytest
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from tests.collector.offline import key_values
from tests.support.recordings import STACKS, requests_of
from tests.support.telemetry import new_trace, span
from toolwatch.collector.otlp.decoding import decode
from toolwatch.collector.unread import MOST_NAMES, folded_name, looks_like_call


@pytest.mark.parametrize(
    ("title", "attributes"),
    [
        ("lookup", {"tool.name": "lookup"}),
        ("step", {"acme.toolName": "lookup", "acme.toolArgs": "{}"}),
        ("step", {"llm.function.name": "lookup", "llm.function.arguments": "{}"}),
        ("lookup", {"acme.span.kind": "TOOL", "acme.input": "{}"}),
        ("execute_tool lookup", {"input": "{}", "output": "1"}),
        ("tool:lookup", {"args": "{}"}),
        ("POST /run", {"http.route": "/run", "tool_name": "lookup", "tool_input": "{}"}),
        ("step", {"gen_ai.system": "acme", "acme.tool.name": "lookup", "acme.tool.input": "{}"}),
    ],
)
def test_a_span_of_an_unknown_convention_looks_like_a_call(title, attributes):
    assert looks_like_call("traces", Span(name=title, attributes=key_values(attributes)))


@pytest.mark.parametrize(
    ("title", "attributes"),
    [
        ("GET /tool", {"http.route": "/tool", "http.response.status_code": 200, "url.query.params": "a"}),
        ("GET /catalogue", {"http.route": "/catalogue", "shop.tool.name": "hammer"}),
        ("SELECT tool_call", {"db.system.name": "postgresql", "db.query.parameters": "1"}),
        ("handler", {"code.function.name": "handler", "code.function.args": "1"}),
        ("resize", {"faas.name": "resize", "aws.lambda.function_name": "resize", "payload": "{}"}),
        ("compile", {"build.tool.name": "gradle", "toolchain.name": "jdk"}),
        ("agent", {"agent.tools": "[]", "tool_choice": "auto", "input": "hello"}),
        ("render toolbar", {"tooltip.name": "save", "input": "x"}),
        ("load tool", {}),
    ],
)
def test_an_ordinary_span_does_not(title, attributes):
    assert not looks_like_call("traces", Span(name=title, attributes=key_values(attributes)))


@pytest.mark.parametrize(
    ("attributes", "is_call"),
    [
        ({"event.name": "acme.tool_result", "tool_name": "lookup"}, True),
        ({"tool": "lookup", "arguments": "{}"}, True),
        ({"tool_name": "lookup", "code.function.name": "load"}, False),
    ],
)
def test_a_log_record_must_do_more_than_mention_a_tool(attributes, is_call):
    assert looks_like_call("logs", LogRecord(attributes=key_values(attributes))) == is_call


@pytest.mark.parametrize(
    ("key", "shown"),
    [
        ("acme.tool.input", "acme.tool.input"),
        ("input.mime_type", "input.mime_type"),
        ("acme.steps.12.toolName", "acme.steps.N.toolName"),
        ("tool.args.annlee", "tool.args.(folded)"),
        ("tool_input.ann.lee@example.com", "tool_input.(folded)"),
        ("users.annlee.role", "users.(folded)"),
        ("seen.ann.lee@example.com", "(folded)"),
        ("seen.Ann", "(folded)"),
        ("seen.4155550123", "(folded)"),
        ("<b>name</b>", "(folded)"),
        ("a." * 80 + "a", "(folded)"),
    ],
)
def test_names_that_could_be_data_are_folded(key, shown):
    assert folded_name(key) == shown


def test_every_record_is_counted_and_the_names_are_bounded(pipeline):
    letters = "abcdefghij"
    keys = [f"acme.{first}{second}" for first in letters for second in letters]
    pipeline.send(*[span(new_trace(), {"tool.name": "lookup", "session.id": "s", key: "x"}) for key in keys])
    counted = pipeline.counted("unread")
    assert counted["shop", ""] == counted["shop", "tool.name"] == len(keys)
    assert len(counted) == MOST_NAMES + 1


def test_the_coding_agents_other_events_get_no_notice(pipeline):
    files = sorted((Path(__file__).parent / "coding_agents").glob("*.gz"))
    assert files
    for file in files:
        body, is_json = gzip.decompress(file.read_bytes()), ".jsonl" in file.suffixes
        signal = file.name.split(".")[1]
        for each in body.splitlines() if is_json else [body]:
            pipeline.receiver.receive(signal, decode(signal, each, is_json=is_json))
    assert pipeline.counted("unread") == {}


def test_no_recorded_stack_gets_a_notice(pipeline):
    for stack in STACKS:
        for signal, request in requests_of(stack):
            assert [key for key in pipeline.receiver.read(signal, request).counts if key[0] == "unread"] == []
