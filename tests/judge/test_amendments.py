"""Verdicts show on their calls, stay out of rates of all calls, and are content like any other."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.judge.traffic import answer, judge_all, rows
from tests.review.traffic import followed
from tests.support.bookings import booking, erase, expire, let_pass, review_all
from tests.support.calls import make_trace, store
from tests.support.stored import assert_rollups_equal_a_recount, places_holding, tables_holding
from tests.support.telemetry import Pipeline, answers, asks, chat, execution, new_trace, says, user
from toolwatch.core.calls import service as calls
from toolwatch.core.calls.export import record_of
from toolwatch.core.calls.queue import enqueue
from toolwatch.core.figures import service as figures
from toolwatch.core.filters import Filter, filter_from
from toolwatch.core.judge.amendment_jobs import follow_threshold
from toolwatch.core.model import Flag
from toolwatch.core.review.snapshots import candidates_for
from toolwatch.core.review.store.frame import stratum_counts

FORBIDDEN = answer("wrong", "against_policy", reason="The user said zqwords.")


@pytest.fixture
def judge(engine, actor, model):
    """Judges every call, with this answer or this function of the request."""

    def judge(reply=FORBIDDEN):
        model.reply = reply if callable(reply) else lambda request: reply
        judge_all(actor())

    return judge


def listed(actor, **query):
    return calls.list_calls(actor, filter_from(query)).calls


def judges_flags(call):
    return [flag for flag in call.flags if flag.basis == "judge"]


def reanalysed(pipeline):
    trace_ids = {call.trace_id for call in pipeline.calls()}
    with pipeline.engine.begin() as connection:
        enqueue(connection, trace_ids)
    return pipeline.calls()


def test_a_confident_verdict_is_a_flag_in_lists_and_exports_and_viewers_get_no_reason(engine, actor, judge):
    store(engine, [make_trace(time=datetime.now(UTC) - timedelta(days=3))])
    judge()
    store(engine, [make_trace()])
    judge(answer("wrong", "against_policy", confidence=0.6))
    (call,) = listed(actor(), flag="against_policy")
    (flag,) = record_of(call)["flags"]
    assert (flag.basis, flag.confidence, flag.reason) == ("judge", 0.9, "The user said zqwords.")
    assert listed(actor(), basis="judge") == [call]
    assert listed(actor(), flag="against_policy", basis="rule") == []
    (seen,) = listed(actor("viewer"), flag="against_policy")
    assert (seen.flags[0].confidence, "zq" in repr(seen)) == (0.9, False)
    assert_rollups_equal_a_recount(engine)


def test_rates_problems_strata_and_snapshots_are_as_without_the_judge(engine, actor, judge):
    ruled = (make_trace(flags=[Flag("duplicate", "", "model", "Twice.")]) for _ in range(3))
    stored = store(engine, [*ruled, *(make_trace() for _ in range(4))])

    def everything():
        overview = figures.overview(actor(), Filter(), 5)
        with engine.connect() as connection:
            review = stratum_counts(connection, "values", Filter()), candidates_for(connection, [stored[-1].id])
        return overview.tools, overview.problems, overview.headline.flags, repr(review)

    before = everything()
    judge(answer("wrong", "duplicate"))
    assert len(listed(actor(), flag="duplicate")) == 7
    assert everything() == before
    assert calls.chart_axis(actor(), Filter(flag="duplicate")) is None
    assert calls.chart_axis(actor(), Filter(flag="duplicate", basis="rule"))


def test_a_changed_threshold_reaches_stored_verdicts(engine, actor, judge):
    store(engine, [make_trace()])
    judge()
    for confidence, flagged in ((0.95, 0), (0.9, 1), (0.99, 0), (None, 1)):
        follow_threshold(engine, actor(judge_confidence=confidence).settings, datetime.now(UTC))
        assert len(listed(actor(), flag="against_policy")) == flagged
        assert_rollups_equal_a_recount(engine)


def test_a_flag_outlasts_a_new_analysis_and_a_new_id_and_reaches_no_counter(engine, pipeline, judge):
    trace, said, asked = new_trace(), user("Order a lamp."), asks(("c1", "buy", {"n": 1}))
    request = chat(trace, [said], asked)
    pipeline.send(execution(trace, "buy", {"n": 1}))
    (early,) = pipeline.calls()
    judge()
    pipeline.send(request, chat(trace, [said, asked, answers(("c1", "done"))], says("Done.")))
    for (late,) in (pipeline.calls(), reanalysed(pipeline)):
        assert late.id != early.id
        assert [flag.kind for flag in late.flags] == ["against_policy"]
    assert [row.call for row in rows(engine)] == [late.id]
    assert pipeline.counted("flags") == {}
    assert_rollups_equal_a_recount(engine)


@pytest.mark.parametrize(("verdict", "confidence", "counted"), [("right", 0.9, 0), ("right", 0.5, 1), ("wrong", 1, 1)])
def test_a_retry_that_the_judge_rejects_leaves_the_rankings(engine, actor, judge, verdict, confidence, counted):
    store(engine, [followed(make_trace(), "find", replaced=True)])
    with engine.connect() as connection:
        strata = stratum_counts(connection, "retries", Filter())
    judge(lambda request: answer(verdict, confidence=confidence) if "<second_call" in request.question else answer())
    assert len(figures.pairs(actor(), Filter())) == figures.totals(actor(), Filter())[0].replaced == counted
    assert len(listed(actor(), replaced="true")) == counted
    assert [call.retry_rejected for call in listed(actor()) if call.replaced_by] == [None if counted else "judge"]
    with engine.connect() as connection:
        assert stratum_counts(connection, "retries", Filter()) == strata
    assert_rollups_equal_a_recount(engine)


def test_retention_takes_the_reason_and_leaves_the_flag(engine, pipeline, judge):
    spans = booking("quince")
    pipeline.send(*spans)
    pipeline.calls()
    judge()
    review_all(engine, pipeline.settings)
    assert tables_holding(engine, "zqwords") == {"judge_verdicts", "amendments", "calls"}
    let_pass(engine, days=31)
    expire(pipeline, retention_days=30)
    assert places_holding(engine, "zqwords") == set()
    pipeline.send(execution(spans[0].trace_id, "ping", {}))
    assert [len(judges_flags(call)) for call in pipeline.calls()] == [1, 1, 0]
    assert places_holding(engine, "zqwords") == set()
    assert_rollups_equal_a_recount(engine)


def test_without_keep_content_an_analysis_brings_no_reason_back(engine, settings, pipeline, judge):
    pipeline.send(*booking("quince"))
    pipeline.calls()
    judge()
    assert all(map(judges_flags, reanalysed(Pipeline(engine, settings.model_copy(update={"keep_content": False})))))
    assert places_holding(engine, "zqwords") == set()


def test_erasure_leaves_no_verdict_and_no_amendment(engine, pipeline, judge):
    pipeline.send(*booking("quince", "ann"))
    trace_id = pipeline.calls()[0].trace_id
    judge()
    erase(pipeline, conversation="ann")
    assert places_holding(engine, "zqwords") == places_holding(engine, trace_id) == set()
    assert_rollups_equal_a_recount(engine)


def test_in_a_shared_trace_the_others_keep_their_own_flags_without_the_reasons(engine, pipeline, judge):
    trace = new_trace()
    for name in ("ann", "bob", "eve"):  # their calls have one id, and so are told apart by their order
        asked = asks(("call_0", f"tool_of_{name}", {"n": 1}))
        pipeline.send(chat(trace, [user(f"I am {name}.")], asked, more={"user.id": name, "session.id": name}))
    pipeline.calls()
    confidences = iter((0.91, 0.92, 0.93))
    judge(lambda request: answer("wrong", "against_policy", confidence=next(confidences), reason="Of zqwords."))
    before = {call.user_id: call.flags[0].confidence for call in pipeline.calls()}
    erase(pipeline, user="ann")
    assert places_holding(engine, "zqwords") == set()
    del before["ann"]
    assert {call.user_id: call.flags[0].confidence for call in pipeline.calls()} == before
    assert {row.call for row in rows(engine)} == {call.id for call in pipeline.calls()}
    assert_rollups_equal_a_recount(engine)


def test_a_secret_that_is_found_later_is_masked_in_the_reason(engine, pipeline, judge):
    trace = new_trace()
    pipeline.send(chat(trace, [user("Use Xk19!vbq please")], asks(("1", "find_user", {"name": "ann"}))))
    pipeline.calls()
    judge(answer("wrong", "against_policy", reason="The user gave Xk19!vbq for it."))
    pipeline.send(execution(trace, "login", {"password": "Xk19!vbq"}))
    assert "The user gave [masked" in judges_flags(pipeline.calls()[0])[0].reason
    assert places_holding(engine, "9!vbq") == set()
