"""Runs of which the model requests alone do not tell the whole."""

from tests.collector.offline import analysed, read_facts
from tests.support.telemetry import answers, asks, chat, execution, new_trace, says, span, tool, user
from toolwatch.collector.otlp.decoding import decode, records_of
from toolwatch.core.jsontext import dump

TRACE = new_trace()
WATER = [tool("water", minutes={"type": "integer"})]


def calls_of(*spans):
    return analysed(read_facts(spans)).calls


def test_a_history_cut_before_the_latest_turn_blames_nobody():
    history = dump([user("Water for 5 minutes"), says("Done. " * 60), user("Now for 9 minutes")])[:300]
    (call,) = calls_of(
        chat(TRACE, history, asks(("c1", "water", {"minutes": 9})), WATER),
        execution(TRACE, "water", {"minutes": 9}, call_id="c1"),
    )
    assert call.values[0].verdict == "unchecked"


def test_a_history_that_the_provider_keeps_is_not_whole():
    first = chat(TRACE, [user("Do the same again")], asks(("c1", "water", {"minutes": 15})), WATER)
    assert not analysed(read_facts([first, chat(TRACE, [answers(("c1", "ok"))], says("Done"))])).whole


def test_a_response_id_is_no_session():
    turn = span(TRACE, {"gen_ai.conversation.id": "chat-7"})
    step = chat(
        TRACE,
        [user("Go")],
        asks(("c1", "water", {})),
        more={"gen_ai.conversation.id": "resp_ae512059546d47af"},
        parent=turn,
    )
    assert calls_of(turn, step)[0].conversation == "chat-7"


def test_otlp_json_with_a_quoted_status_or_a_null():
    def read(**fields):
        body = {"resourceSpans": [{"scopeSpans": [{"spans": [{"traceId": "ab" * 16, "spanId": "ab" * 8, **fields}]}]}]}
        request = decode("traces", dump(body).encode(), is_json=True)
        return next(record for *_, records in records_of("traces", request) for record in records)

    assert (read(status={"code": "2"}).status.code, isinstance(read(name=None, kind=None), Exception)) == (2, False)


def test_an_accepted_structured_output_is_ok():
    asked = asks(("c1", "final_result", {"ok": True}))
    root = span(
        TRACE,
        {
            "gen_ai.operation.name": "invoke_agent",
            "pydantic_ai.all_messages": [user("Go"), asked, answers(("c1", "Final result processed."))],
        },
    )
    assert calls_of(root, chat(TRACE, [user("Go")], asked, parent=root))[0].outcome == "ok"


def test_langgraphs_agent_name_under_openinference_and_mlflow():
    assert (
        calls_of(
            span(
                TRACE,
                {"openinference.span.kind": "TOOL", "tool.name": "water", "metadata": {"lc_agent_name": "keeper"}},
            )
        )[0].agent
        == "keeper"
    )


def test_a_graphs_structured_response_is_answered():
    answer = {"type": "tool", "data": {"content": "Returning it", "tool_call_id": "c1"}}
    state = {"messages": [answer], "structured_response": {"ok": True}}
    root = span(TRACE, {"openinference.span.kind": "CHAIN", "output.value": state})
    assert (
        calls_of(root, chat(TRACE, [user("Go")], asks(("c1", "Verdict", {"ok": True})), parent=root))[0].outcome == "ok"
    )
