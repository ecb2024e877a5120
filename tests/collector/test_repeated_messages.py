"""The spans of one request share the reading of the messages that they repeat."""

import pytest
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from tests.collector.offline import any_value, key_values, read_facts
from tests.support.telemetry import answers, asks, chat, new_trace, says, span, tool, user
from toolwatch.collector.facts import Line
from toolwatch.collector.otlp.decoding import decode, records_of
from toolwatch.collector.readers.histories import HistoryReader
from toolwatch.core.jsontext import dump

TRACE = new_trace()
CALL = asks(("c1", "water", {"minutes": 9}))


def test_spans_read_together_get_what_each_gets_alone():
    history = [user("Water for 5 minutes"), says("Done. " * 60), user("Now for 9 minutes")]
    histories = [history[:1], dump(history)[:300], history, history[1:], history[::-1]]
    spans = [chat(TRACE, each, CALL, more={"gen_ai.system_instructions": '["Be brief"]'}) for each in histories]
    assert read_facts(spans) == [fact for span in spans for fact in read_facts([span])]


def test_a_repeated_message_is_read_once():
    first, second = read_facts([chat(TRACE, [user("Go"), *more], CALL) for more in ([], [says("How long?")])])
    assert first.history[0] is second.history[0]


def test_the_same_bare_text_takes_the_sender_of_each_place():
    (fact,) = read_facts([chat(TRACE, ["Hello"], CALL, more={"gen_ai.system_instructions": '["Hello"]'})])
    assert fact.history == [Line("system", "Hello"), Line("user", "Hello")]


LONG = dump([user("Water the beds. " * 200)])


@pytest.mark.parametrize("ending", [',"More"]', ", 1, [2]] ", ",]", ',"Cut', ',"More"]]', "]", "1]"])
def test_a_list_that_goes_on_from_an_earlier_one_is_split_as_it_would_be_alone(ending):
    def split(reader):
        try:
            return reader.split(LONG[:-1] + ending)
        except ValueError:
            return "not a list"

    reader = HistoryReader()
    reader.split(LONG)
    assert split(reader) == split(HistoryReader())


def structured_chat(history):
    values = {"gen_ai.operation.name": "chat", "gen_ai.input.messages": history, "gen_ai.output.messages": [CALL]}
    return Span(trace_id=TRACE, span_id=b"a" * 8, attributes=key_values(values))


def logged(name, body):
    return LogRecord(trace_id=TRACE, span_id=b"a" * 8, event_name=f"gen_ai.{name}.message", body=any_value(body))


def test_a_repeated_structured_message_is_read_once_and_as_its_text_would_be():
    history = [user("Go"), CALL, answers(("c1", {"litres": 4})), "And again"]
    first, second, as_text = read_facts(
        [structured_chat(history[:1]), structured_chat(history), chat(TRACE, history, CALL)]
    )
    assert first.history[0] is second.history[0]
    assert second.history == as_text.history and len(as_text.history) == 4


def test_a_logged_message_is_read_once_for_each_sender():
    body = {"content": "Hello"}
    first, second, third = read_facts([], [logged("user", body), logged("assistant", body), logged("user", body)])
    assert (first.history, second.history) == ([Line("user", "Hello")], [Line("assistant", "Hello")])
    assert third.history[0] is first.history[0] and third.history is not first.history


def test_a_structured_value_in_json_may_hold_an_integer_beyond_64_bits():
    def structured(**fields):
        return {"kvlistValue": {"values": [{"key": key, "value": value} for key, value in fields.items()]}}

    largest = {"intValue": 10**20}  # as JavaScript writes a whole number
    result = structured(role={"stringValue": "tool"}, content=structured(wei=largest))
    definition = structured(name={"stringValue": "pay"}, parameters=structured(maximum=largest))
    attributes = [
        {"key": "gen_ai.input.messages", "value": {"arrayValue": {"values": [result]}}},
        {"key": "gen_ai.tool.definitions", "value": {"arrayValue": {"values": [definition]}}},
        {"key": "gen_ai.operation.name", "value": {"stringValue": "chat"}},
    ]
    body = dump({"resourceSpans": [{"scopeSpans": [{"spans": [{"attributes": attributes}]}]}]}).encode()
    [(_, _, spans)] = records_of("traces", decode("traces", body, is_json=True))
    (fact,) = read_facts(spans)
    assert fact.history == [Line("result", '{"wei":100000000000000000000}')]
    assert fact.tools.varying == ('{"name":"pay","parameters":{"maximum":100000000000000000000}}',)


def test_a_request_that_is_cut_among_its_tools_does_not_show_all_that_were_offered():
    whole = dump({"messages": [user("Go")], "tools": [tool("water"), tool("prune"), tool("weed")]})

    def offers_all(sent):
        values = {"langfuse.observation.type": "generation", "langfuse.observation.input": sent}
        (fact,) = read_facts([span(TRACE, values | {"langfuse.observation.output": [CALL]})])
        return fact.tools is not None and fact.tools.whole

    assert offers_all(whole) and not offers_all(whole[: whole.index("weed")])
