import pytest
from sqlalchemy import func, select

from tests.support.bookings import booking, expire, let_pass, review_all
from tests.support.stored import assert_rollups_equal_a_recount, places_holding, tables_holding
from tests.support.telemetry import Pipeline, answers, asks, chat, execution, new_trace, says, tool, user
from toolwatch.collector import stored_traces
from toolwatch.core.calls.queue import enqueue
from toolwatch.core.calls.tables import facts, queue
from toolwatch.core.db.locks import lock_traces
from toolwatch.core.filters import Filter
from toolwatch.core.privacy import retention
from toolwatch.core.review.store import export_labels


def figures(calls):
    return [
        (call.id, call.outcome, call.recovery, [(e.parameter, e.rule) for e in call.errors], call.suspect_parameters)
        for call in calls
    ]


def test_nothing_is_deleted_by_default(pipeline):
    pipeline.send(*booking("quince"))
    pipeline.calls()
    let_pass(pipeline.engine, days=10_000)
    assert expire(pipeline) == 0
    assert tables_holding(pipeline.engine, "quince") == {"facts", "traces", "calls"}


def test_old_content_goes_and_figures_and_labels_stay(pipeline):
    engine = pipeline.engine
    pipeline.send(*booking("quince"))
    pipeline.calls()
    review_all(engine, pipeline.settings)
    let_pass(engine, days=31)
    pipeline.send(*booking("medlar"))
    before, labels = figures(pipeline.calls()), len(list(export_labels(engine, Filter())))
    assert labels > 0
    assert ["duration_minutes"] in [row[-1] for row in before]

    assert [expire(pipeline, retention_days=30) for _ in range(2)] == [1, 0]
    assert tables_holding(engine, "quince") == {"review_items"}
    assert tables_holding(engine, "medlar") == {"facts", "traces", "calls"}
    assert expire(pipeline, review_retention_days=30) > 0
    assert tables_holding(engine, "quince") == set()

    assert figures(pipeline.calls()) == before
    assert len(list(export_labels(engine, Filter()))) == labels
    assert_rollups_equal_a_recount(engine)


def test_a_late_span_or_a_reanalysis_leaves_an_expired_trace_as_it_is(pipeline):
    spans = booking("quince")
    pipeline.send(*spans)
    pipeline.calls()
    let_pass(pipeline.engine, days=2)
    expire(pipeline, retention_days=1)
    expired = pipeline.calls()
    with pipeline.engine.begin() as connection:
        enqueue(connection, [spans[0].trace_id.hex()])
    assert pipeline.calls() == expired
    pipeline.send(spans[2])
    assert pipeline.calls() == expired
    assert tables_holding(pipeline.engine, "quince") == set()


def test_batches_are_bounded_and_pass_over_traces_that_are_in_work(pipeline, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 4)
    spans = [execution(new_trace(), "note", {"n": n}) for n in range(9)]
    pipeline.send(*spans)
    pipeline.calls()
    let_pass(pipeline.engine, days=2)
    pipeline.send(execution(spans[0].trace_id, "note", {"n": "late"}))
    with pipeline.engine.begin() as worker:
        lock_traces(worker, [spans[1].trace_id.hex()])
        batches = list(iter(lambda: expire(pipeline, retention_days=1), 0))
    assert max(batches) <= 4
    kept = {call.arguments for call in pipeline.calls()}
    assert {'{"n": 0}', '{"n": 1}', '{"n": "late"}'} <= kept
    assert expire(pipeline, retention_days=1) + sum(batches) == 8


def test_without_keep_content_a_trace_is_analysed_whole_and_then_emptied(pipeline):
    spans = booking("quince")
    pipeline.send(*spans[:2])
    pipeline.calls()
    assert expire(pipeline, keep_content=False) == 0
    pipeline.send(*spans[2:])
    pipeline.calls()
    review_all(pipeline.engine, pipeline.settings)
    let_pass(pipeline.engine, minutes=11)
    expire(pipeline, keep_content=False)
    assert [(call.outcome, call.suspect_parameters) for call in pipeline.calls()] == [
        ("invalid", []),
        ("ok", ["duration_minutes"]),
    ]
    assert tables_holding(pipeline.engine, "quince") == set()


def test_a_trace_that_could_not_be_analysed_expires_too(pipeline):
    pipeline.send(*booking("quince"))
    with pipeline.engine.begin() as connection:
        connection.execute(queue.delete())
    let_pass(pipeline.engine, days=2)
    retention.enlist_unanalysed(pipeline.engine, pipeline.settings.model_copy(update={"retention_days": 1}))
    assert expire(pipeline, retention_days=1) == 1
    with pipeline.engine.connect() as connection:
        assert connection.scalar(select(func.count()).select_from(facts)) == 0


def test_without_keep_content_calls_never_hold_any(engine, settings):
    pipeline = Pipeline(engine, settings.model_copy(update={"keep_content": False}))
    pipeline.send(*booking("quince"))
    assert [call.suspect_parameters for call in pipeline.calls()] == [[], ["duration_minutes"]]
    assert tables_holding(engine, "quince") == {"facts"}


def test_an_endless_trace_goes_on_after_its_beginning_has_expired(pipeline, monkeypatch):
    monkeypatch.setattr(stored_traces, "MOST_FACTS", 2)
    trace = new_trace()
    pipeline.send(*(execution(trace, "poll", {"n": n}) for n in range(3)))
    pipeline.calls()
    let_pass(pipeline.engine, days=2)
    assert expire(pipeline, retention_days=1) == 1
    pipeline.send(execution(trace, "poll", {"n": 3}))
    assert [call.arguments for call in pipeline.calls()] == [None, None, None, '{"n": 3}']


def pause(pipeline):
    """Let more than ten quiet minutes pass, and return the calls as they then are."""
    pipeline.calls()
    let_pass(pipeline.engine, hours=3)
    expire(pipeline, keep_content=False)
    assert places_holding(pipeline.engine, "quince") == set()
    return pipeline.calls()


@pytest.mark.parametrize("call_id", [lambda n: f"call_{n}a81f3c09be47d5", lambda n: "call_0", lambda n: None])
@pytest.mark.parametrize("tool_spans", [True, False])
@pytest.mark.parametrize("keep_content", [True, False])
def test_pauses_lose_no_call_and_count_none_twice(engine, settings, call_id, tool_spans, keep_content):
    pipeline = Pipeline(engine, settings.model_copy(update={"keep_content": keep_content}))
    trace, history, sent, ids = new_trace(), [user("Pay for the quince")], [], []
    for n in range(3):
        reply = asks((call_id(n), "pay", {"for": f"quince {n}"}))
        sent.append(chat(trace, history, reply, more={"user.id": "ann"}))
        pipeline.send(*sent)
        ids.append(pause(pipeline)[-1].id)
        if tool_spans:
            sent.append(execution(trace, "pay", {"for": f"quince {n}"}, "paid", call_id(n)))
            pipeline.send(sent[-1])
            pipeline.calls()
        history = [*history, reply, answers((call_id(n), "paid"))]
    pipeline.send(chat(trace, history, says("The quince is paid")))
    assert [(call.id, call.tool, call.outcome, call.user_id) for call in pause(pipeline)] == [
        (each, "pay", "ok", "ann") for each in ids
    ]
    assert pipeline.counted("calls") == {("shop", "pay", "ok"): 3}
    assert_rollups_equal_a_recount(engine)


def test_a_call_that_is_run_in_another_trace_after_a_pause_is_one_call(pipeline):
    call_id, arguments = f"call_{new_trace().hex()}", {"for": "quince"}
    pipeline.send(chat(new_trace(), [user("Pay")], asks((call_id, "pay", arguments)), [tool("pay")]))
    (waiting,) = pause(pipeline)
    pipeline.send(execution(new_trace(), "pay", arguments, "paid", call_id))
    pipeline.calls()
    assert [(call.id, call.outcome) for call in pause(pipeline)] == [(waiting.id, "ok")]


def test_spans_resent_after_a_trace_outgrew_the_limit_count_once(pipeline, monkeypatch):
    monkeypatch.setattr(stored_traces, "MOST_FACTS", 3)
    trace, sent = new_trace(), []
    for n in range(14):
        sent.append(execution(trace, "poll", {"n": n}))
        pipeline.send(*sent)
        calls = pipeline.calls()
    assert [call.arguments for call in calls] == [f'{{"n": {n}}}' for n in range(14)]
    assert pipeline.counted("calls") == {("shop", "poll", "ok"): 14}


def test_links_go_with_their_traces(pipeline, monkeypatch):
    monkeypatch.setattr(retention, "_LINKS_AT_ONCE", 2)
    old, new = booking("quince")[0], booking("medlar")[0]
    pipeline.send(old)
    pipeline.calls()
    let_pass(pipeline.engine, days=31)
    pipeline.send(new)
    pipeline.calls()
    expire(pipeline, retention_days=30)
    assert "links" in tables_holding(pipeline.engine, old.trace_id.hex())
    retention.prune_links(pipeline.engine, pipeline.settings.model_copy(update={"retention_days": 30}))
    assert "links" not in tables_holding(pipeline.engine, old.trace_id.hex())
    assert "links" in tables_holding(pipeline.engine, new.trace_id.hex())
