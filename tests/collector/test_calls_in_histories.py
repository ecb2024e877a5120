"""Calls that only a history has, or that have an id in only one of their records."""

import pytest

from tests.collector.offline import analysed, read_facts
from tests.support.telemetry import answers, asks, chat, execution, new_trace, says, span, user

ID = "call_0123456789abcdef"


def told(call_id, parcel):
    call = {"id": call_id, "type": "function", "function": {"name": "track", "arguments": f'{{"parcel": "{parcel}"}}'}}
    return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": call_id, "content": "Leeds"}]


EARLIER_TURN = [user("And P-40?"), *told("call_earlier_0123456789", "P-40"), says("In Leeds.")]
RUN = [*EARLIER_TURN, user("Where is P-41?"), *told(ID, "P-41"), says("In Leeds too.")]


def agent(trace, **fields):
    return span(trace, {"openinference.span.kind": "AGENT", "output.value": {"messages": RUN}}, **fields)


def test_a_runs_conversation_gives_only_the_calls_of_its_last_turn_and_each_once():
    trace = new_trace()
    outer = agent(trace, end_time_unix_nano=0)
    inner = agent(trace, parent=outer)
    outer.end_time_unix_nano = inner.end_time_unix_nano
    request = chat(trace, RUN[:5], asks((ID, "track", {"parcel": "P-41"})), parent=inner)
    run = execution(trace, "track", {"parcel": "P-41"}, parent=inner)
    for spans in ([inner], [outer, inner], [inner, run], [outer, inner, request, run]):
        assert [(call.call_id, call.outcome) for call in analysed(read_facts(spans)).calls] == [(ID, "ok")]


def test_a_run_and_its_request_in_another_trace_are_one_call(pipeline):
    pipeline.send(agent(new_trace()), chat(new_trace(), RUN[:5], asks((ID, "track", {"parcel": "P-41"}))))
    assert [(call.call_id, call.outcome) for call in pipeline.calls()] == [(ID, "ok")]


@pytest.mark.parametrize(("in_reply", "in_history"), [(None, ID), (ID, None)])
def test_a_call_is_answered_through_its_twin_in_the_same_trace(in_reply, in_history):
    trace, question = new_trace(), user("Where is P-41?")
    history = [question, asks((in_history, "track", {"parcel": "P-41"})), answers((in_history, "Error: timed out"))]
    first = chat(trace, [question], asks((in_reply, "track", {"parcel": "P-41"})))
    result = analysed(read_facts([first, chat(trace, history, says("Sorry."))]))
    assert [call.outcome for call in result.calls] == ["error"]
    assert [message.role for message in result.messages] == ["user", "call", "result", "assistant"]


@pytest.mark.parametrize("is_one_trace", [True, False])
@pytest.mark.parametrize(
    ("words", "parcel", "session"), [("Find P-41", "P-41", "a"), ("Where?", "P-42", "a"), ("Where?", "P-41", "b")]
)
def test_a_call_without_an_id_takes_no_answer_from_another_conversation(pipeline, words, parcel, session, is_one_trace):
    trace = new_trace()
    history = [user(words), asks((ID, "track", {"parcel": parcel})), answers((ID, "Leeds"))]
    pipeline.send(
        chat(trace, [user("Where?")], asks((None, "track", {"parcel": "P-41"})), more={"session.id": "a"}),
        chat(trace if is_one_trace else new_trace(), history, says("Leeds."), more={"session.id": session}),
    )
    assert [call.outcome for call in pipeline.calls()] == ["unknown"]


def test_a_result_told_as_prose_does_not_answer_a_call_before_a_missing_request():
    trace, question = new_trace(), user("Where is P-41?")
    results = [{"role": "tool", "content": text} for text in ("Error: no such tool", "Leeds")]
    first = chat(trace, [question], asks((ID, "locate", {})))
    calls = analysed(read_facts([first, chat(trace, [question, *results], says("Leeds."))])).calls
    assert [call.outcome for call in calls] == ["unknown"]
