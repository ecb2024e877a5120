import json
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import func, select

from tests.support.telemetry import SECOND, START, answers, asks, chat, execution, new_trace, says, span, tool, user
from toolwatch.core.calls.definitions import MOST_VERSIONS
from toolwatch.core.calls.export import encode, record_of
from toolwatch.core.calls.rollup_tables import call_counts, error_counts
from toolwatch.core.calls.tables import definitions, toolsets
from toolwatch.core.model import UNDECLARED, VARYING_VERSION

BOOK = tool("book", ["city"], city={"type": "string"}, seats={"type": "integer"})


def count(pipeline, column):
    with pipeline.engine.connect() as connection:
        return connection.scalar(select(func.count(column.distinct())))


def test_nul_is_replaced_wherever_it_is(pipeline):
    more = {"session.id": "s\0", "k\0": "v", "gen_ai.request.model": "m\0"}
    arguments = '{"a\\u0000": "b\\u0000\\ud83d", "c": "\0"}'
    pipeline.send(execution(new_trace(), "t\0", arguments, None, "i\0", more, error="no\0"), service="x\0")
    trace = new_trace()
    pipeline.send(
        chat(trace, [user("a\0")], asks(("1", "book", {"city": "O\0", "z\0": 1}))),
        execution(trace, "book", None, call_id="1"),
    )
    first, second = pipeline.calls()
    assert [first.service, first.tool, first.conversation, first.call_id] == [f"{each}\ufffd" for each in "xtsi"]
    assert "no\ufffd" in first.message
    assert (second.outcome, json.loads(second.arguments)) == ("ok", {"city": "O\ufffd", "z\ufffd": 1})


@pytest.mark.parametrize(
    "number", ["NaN", "-Infinity", "1e999", "9007199254740993", "18446744073709551617", "7" * 5000], ids=lambda n: n[:9]
)
def test_numbers_keep_their_digits_as_text_and_inside_messages(pipeline, number):
    trace, arguments = new_trace(), f'{{"seats":{number},"city":"Oslo"}}'
    reply = json.dumps([asks(("1", "book", "ARGUMENTS"))]).replace('"ARGUMENTS"', arguments)
    pipeline.send(chat(trace, [user("Oslo")], reply, [BOOK]), execution(trace, "book", None, call_id="1"))
    pipeline.send(execution(new_trace(), "book", arguments))
    calls = pipeline.calls()
    assert [call.arguments for call in calls] == [arguments] * 2
    assert all(number.encode() in encode(record_of(call)) for call in calls)
    assert pipeline.counted("refusals") == {}


def limited(spans, length):
    for each in spans:
        for attribute in each.attributes:
            attribute.value.string_value = attribute.value.string_value[:length]
    return spans


@pytest.mark.parametrize("length", [64, 128, 200])
def test_attributes_cut_by_a_length_limit_blame_nobody(pipeline, length):
    trace, arguments = new_trace(), {"city": "Llanfair" * 40, "seats": 2}
    call_id = "call_0123456789abcdef"
    spans = [
        chat(
            trace, [user("Two seats for " + "Llanfair" * 40)], asks((call_id, "book", arguments)), [BOOK, tool("other")]
        ),
        execution(trace, "book", arguments, call_id=call_id),
    ]
    pipeline.send(*limited(spans, length))
    (call,) = pipeline.calls()
    assert (call.outcome, call.errors, call.suspect_parameters) == ("ok", [], [])
    assert "cut" in call.gaps
    assert count(pipeline, definitions.c.version) == 0


def test_broken_json_beside_a_longer_value_was_not_cut(pipeline):
    pipeline.send(execution(new_trace(), "book", '{"city": "Oslo", "seats', "A long result. " * 9))
    (call,) = pipeline.calls()
    assert (call.outcome, [error.rule for error in call.errors]) == ("invalid", ["json"])


def test_flattened_messages_are_read_as_far_as_they_go(pipeline):
    call = "llm.output_messages.0.message.tool_calls.0.tool_call"
    values = {
        "openinference.span.kind": "LLM",
        "llm.input_messages.3.message.content": "its role was dropped",
        "llm.input_messages.4.message.role": "user",
        "llm.input_messages.4.message.content": "As I said before",
        "llm.tools.1.tool.json_schema": tool("other"),
        f"{call}.id": "1",
        f"{call}.function.name": "book",
        f"{call}.function.arguments": {"city": "Oslo"},
    }
    trace = new_trace()
    pipeline.send(
        span(trace, values, dropped_attributes_count=9), span(new_trace(), values, dropped_attributes_count=9)
    )
    pipeline.send(execution(trace, "book", None, call_id="1"))
    assert [(call.outcome, call.suspect_parameters) for call in pipeline.calls()] == [("ok", []), ("unknown", [])]


def test_redacted_content_is_counted_and_not_judged(pipeline):
    trace, hidden = new_trace(), {"input.value": "__REDACTED__", "output.value": "__REDACTED__"}
    pipeline.send(span(trace, {"openinference.span.kind": "TOOL", "tool.name": "book", **hidden}))
    trace = new_trace()
    pipeline.send(chat(trace, [user("__REDACTED__")], asks(("1", "book", {"city": "Oslo"})), [BOOK]))
    pipeline.send(execution(trace, "book", None, call_id="1"))
    first, second = pipeline.calls()
    assert (first.outcome, first.arguments) == ("ok", None)
    assert [value.verdict for value in second.values] == ["unchecked"]


def test_one_span_id_in_two_traces_is_two_spans(pipeline):
    pipeline.send(*(execution(new_trace(), "book", {}, span_id=b"12345678") for _ in range(2)))
    assert len(pipeline.calls()) == 2


def test_a_call_gets_the_best_time_there_is(pipeline):
    times = {
        "no start": (0, START),
        "backwards": (START, START - SECOND),
        "no end": (START, 2**64 - 1),
        "ms": (START // 10**6, 0),
    }
    times |= {"neither": (0, 0), "both huge": (2**64 - 1, 2**64 - 1)}
    spans = [
        execution(new_trace(), name, {}, start_time_unix_nano=start, end_time_unix_nano=end)
        for name, (start, end) in times.items()
    ]
    pipeline.send(*spans)
    calls = {call.tool: call for call in pipeline.calls()}
    for name in ("no start", "backwards", "no end", "ms"):
        assert (calls[name].time.timestamp(), calls[name].duration_ms) == (START / SECOND, None)
    for name in ("neither", "both huge"):
        assert abs(calls[name].time - datetime.now(UTC)) < timedelta(minutes=5)
    pipeline.send(*spans[::-1], *spans)
    assert {call.tool: call for call in pipeline.calls()} == calls


def test_a_schema_for_every_user_and_endless_invented_names_stay_bounded(pipeline):
    spans = []
    for number in range(MOST_VERSIONS + 30):
        pick = tool("pick", ["item"], item={"enum": [f"item-{number}"]})
        pick["parameters"]["additionalProperties"] = False
        calls = [
            ("1", "pick", {"item": f"item-{number}"}),
            ("2", "pick", {"item": "x", f"made_up_{number}": 1}),
            ("3", f"pick{number}", {}),
        ]
        history = [user("Go"), asks(*calls), answers(("1", "fine"), ("2", "fine"), ("3", "Error"))]
        trace = new_trace()
        spans += chat(trace, history[:1], history[1], [pick, BOOK]), chat(trace, history, says("Done"), [pick, BOOK])
    pipeline.send(*spans)
    calls = pipeline.calls()
    assert [call.outcome for call in calls] == ["ok", "invalid", "unknown_tool"] * (MOST_VERSIONS + 30)
    assert calls[-2].version == VARYING_VERSION
    assert count(pipeline, definitions.c.version) == count(pipeline, toolsets.c.id) == MOST_VERSIONS + 1
    assert count(pipeline, call_counts.table.c.version) == MOST_VERSIONS + 2
    assert count(pipeline, error_counts.table.c.parameter) == 2
    assert {labels[2] for labels in pipeline.counted("validation_errors")} == {"item", UNDECLARED}
    assert len(pipeline.counted("calls")) == 3


def test_absurd_sizes_and_nesting_cost_only_themselves(pipeline):
    deep = "[" * 5000 + "]" * 5000
    pipeline.send(
        execution(new_trace(), "before", {}),
        execution(new_trace(), "n" * 100_000, f'{{"a": {deep}}}', deep, "i" * 100_000, {"session.id": "s" * 100_000}),
        execution(new_trace(), "nested", '{"a":' * 300 + "1" + "}" * 300, "x" * 9000),
        chat(new_trace(), deep, deep, deep),
        execution(new_trace(), "after", {"text": "x" * 2_000_000}),
    )
    assert [(call.tool[:6], call.outcome) for call in pipeline.calls()] == [
        (name, "ok") for name in ("before", "nnnnnn", "nested", "after")
    ]
