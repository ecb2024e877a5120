"""Whatever a sender's clock says, a call is not dated in the future, nor in some other year."""

import time
from datetime import UTC, datetime, timedelta

import pytest
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from sqlalchemy import func, select

from tests.collector.offline import analysed, any_value, catalogue, read_facts
from tests.support.telemetry import SECOND, START, answers, asks, chat, execution, new_trace, says, user
from toolwatch.collector.files.transcripts import read_transcript
from toolwatch.core.calls.queue import enqueue
from toolwatch.core.calls.tables import facts

MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86_400 * SECOND
NEXT_YEAR = time.time_ns() + 365 * DAY
WRONG_CLOCKS = {
    "two hours ahead": time.time_ns() + 2 * HOUR,
    "next year": NEXT_YEAR,
    "1970 and two seconds": 2 * SECOND,
    "1970 and twenty minutes": 20 * MINUTE,
    "1970 and an hour": HOUR,
    "1970 and fifteen days": 15 * DAY,
    "1970 and forty days": 40 * DAY,
}


def at(start, length=SECOND // 10):
    return {"start_time_unix_nano": start, "end_time_unix_nano": start + length}


def is_now(moment):
    return timedelta() <= datetime.now(UTC) - moment < timedelta(minutes=1)


def loop(trace, starts):
    history, spans = [user("Poll")], []
    for step, start in enumerate(starts[:-1]):
        reply = asks(("call_0", "poll", {"step": step}))
        spans.append(chat(trace, history, reply, **at(start)))
        history = [*history, reply, answers(("call_0", f"r{step}"))]
    return [*spans, chat(trace, history, says("Done"), **at(starts[-1]))]


def test_a_wrong_clock_is_replaced_by_the_arrival_once_and_for_all(pipeline):
    spans = [execution(new_trace(), name, {}, **at(start)) for name, start in WRONG_CLOCKS.items()]
    pipeline.send(*spans)
    calls = pipeline.calls()
    assert {call.tool: (is_now(call.time), call.duration_ms) for call in calls} == dict.fromkeys(
        WRONG_CLOCKS, (True, 100)
    )
    pipeline.send(*spans)
    with pipeline.engine.begin() as connection:
        assert connection.scalar(select(func.count()).select_from(facts)) == len(spans)
        enqueue(connection, [call.trace_id for call in calls])
    assert pipeline.calls() == calls


@pytest.mark.parametrize("start", [HOUR, NEXT_YEAR], ids=["1970", "next year"])
def test_a_wrong_clock_still_gives_order_and_intervals(start):
    calls = analysed(read_facts(loop(new_trace(), [start + n * SECOND for n in range(3)]))).calls
    assert [call.evidence.answer for call in calls] == ["r0", "r1"]
    assert calls[1].time - calls[0].time == timedelta(seconds=1)


@pytest.mark.parametrize("wrong", range(3))
def test_one_request_with_a_wrong_clock_keeps_its_place(wrong):
    starts = [NEXT_YEAR if n == wrong else START + n * SECOND for n in range(3)]
    calls = analysed(read_facts(loop(new_trace(), starts))).calls
    assert [call.evidence.answer for call in calls] == ["r0", "r1"]
    assert all(abs(call.time.timestamp() - START / SECOND) < 5 for call in calls)


def test_an_end_in_the_future_is_no_end():
    (call,) = analysed(read_facts(loop(new_trace(), [START, 0])[:1])).calls
    (endless,) = analysed(read_facts([chat(new_trace(), [], asks(("1", "poll", {})), **at(START, 365 * DAY))])).calls
    assert endless.time <= call.time


def test_a_future_time_that_an_older_release_stored_is_replaced():
    (fact,) = read_facts([execution(new_trace(), "poll", {})])
    fact.start = fact.end = NEXT_YEAR
    assert analysed([fact]).calls[0].time.timestamp() == START / SECOND


@pytest.mark.parametrize("observed", [START - HOUR, NEXT_YEAR, 0], ids=["past", "future", "absent"])
def test_a_log_record_from_the_future_is_dated_when_it_was_observed_or_received(observed):
    reply = {"message": {"tool_calls": [{"id": "1", "function": {"name": "poll", "arguments": "{}"}}]}}
    times = {"time_unix_nano": NEXT_YEAR, "observed_time_unix_nano": observed}
    (call,) = analysed(read_facts([], [LogRecord(event_name="gen_ai.choice", body=any_value(reply), **times)])).calls
    assert call.time.timestamp() * SECOND == (observed if observed == START - HOUR else START)


@pytest.mark.parametrize("written", ["2150-01-01T00:00:00Z", NEXT_YEAR // SECOND], ids=["text", "seconds"])
def test_a_transcript_from_the_future_is_dated_by_its_import(pipeline, written):
    document = {"time": written, "messages": [user("Poll"), asks(("1", "poll", {}))]}
    pipeline.receiver.store([read_transcript(document, "shop", pipeline.settings, catalogue)])
    (call,) = pipeline.calls()
    assert is_now(call.time)
    assert not pipeline.find(call.id)[1].dated


def test_a_wrong_clocks_dates_stay_when_a_long_traces_rows_are_merged(pipeline):
    trace = new_trace()
    for step in range(12):
        pipeline.send(execution(trace, "poll", {"step": step}, **at(HOUR + step * SECOND, SECOND // 2)))
    before = pipeline.calls()
    with pipeline.engine.begin() as connection:
        enqueue(connection, [trace.hex()])
    assert [call.time for call in pipeline.calls()] == [call.time for call in before]
