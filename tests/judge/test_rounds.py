"""How the job spends the budget."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from benchmarks.stand_in_model import Response
from tests.judge.traffic import answer, rows
from tests.review.traffic import booking
from tests.support.calls import make_trace, store
from toolwatch.core.filters import Filter
from toolwatch.core.judge import jobs, selection
from toolwatch.core.judge.rounds import due_round
from toolwatch.core.judge.tables import rounds
from toolwatch.core.review.sampling import send_to_review

EVENING = datetime.now(UTC).replace(hour=23, minute=30)  # the whole day's budget is open
EARLIER = EVENING - timedelta(hours=2)


def run_job(actor, now=EVENING):
    jobs.judge_new_calls(actor.engine, actor.settings, now)


def reads(engine, count, time=EARLIER):
    return store(engine, (make_trace(time=time) for _ in range(count)))


def assert_the_sample_is_every_call_whose_lot_is_below_the_chance(actor):
    with actor.engine.connect() as connection:
        chance = connection.execute(select(rounds.c.chance)).scalar_one()
        lots = selection.lowest_lots(connection, actor.settings, Filter(), 1000)
    members = {row.call: row.chance for row in rows(actor.engine) if row.chance}
    assert members == {lot.call: chance for lot in lots if lot.number < chance}
    assert 0 < len(members) < len(lots)


def test_it_is_off_by_default(engine, actor, model):
    reads(engine, 2)
    run_job(actor(judge_model=None))
    assert (model.requests, rows(engine)) == ([], [])


def test_with_budget_to_spare_every_settled_call_is_judged_once(engine, actor, model):
    reads(engine, 5)
    reads(engine, 2, EVENING - timedelta(minutes=5))
    run_job(actor())
    assert [row.chance for row in rows(engine)] == [1] * 5
    run_job(actor(), EVENING + timedelta(minutes=20))
    assert ([row.chance for row in rows(engine)], len(model.requests)) == ([1] * 7, 7)


def test_a_tight_budget_goes_to_reviewed_flagged_and_changing_calls_and_to_a_sample(engine, actor, model):
    reviewed, *_ = store(engine, [booking(time=EARLIER - timedelta(days=5), arguments="{}")])
    send_to_review(engine, reviewed.id)
    reads(engine, 100)
    store(engine, (booking(flagged=True, time=EARLIER, tool="search") for _ in range(3)))
    store(engine, (make_trace(time=EARLIER, tool="cancel_order") for _ in range(4)))
    run_job(actor(judge_daily_calls=24))
    chosen = Counter(row.chosen for row in rows(engine))
    assert (chosen["review"], chosen["flagged"], chosen["change"]) == (1, 3, 4)
    assert sum(bool(row.chance) for row in rows(engine)) == 16
    assert len(model.requests) <= 24
    with engine.connect() as connection:
        chance = connection.execute(select(rounds.c.chance)).scalar_one()
    assert {row.chance for row in rows(engine)} == {chance, None}


@pytest.mark.parametrize("limit", [{"judge_daily_calls": 10}, {"judge_daily_tokens": 15_000}])
def test_the_chance_holds_when_the_budget_runs_out(engine, actor, limit):
    reads(engine, 40)
    run_job(actor(**limit))
    assert_the_sample_is_every_call_whose_lot_is_below_the_chance(actor())


def test_the_chance_holds_when_a_bad_key_stops_it_which_is_logged_once(engine, actor, model, caplog):
    reads(engine, 20)
    model.reply = lambda request: answer() if len(model.requests) <= 6 else Response(401, {})
    run_job(actor(judge_concurrency=1))
    assert_the_sample_is_every_call_whose_lot_is_below_the_chance(actor())
    reads(engine, 3, datetime.now(UTC) - timedelta(minutes=30))
    run_job(actor(), datetime.now(UTC))
    assert len(model.requests) == 7
    assert ["TOOLWATCH_JUDGE_KEY" in line.message for line in caplog.records if line.levelname == "ERROR"] == [True]


def test_a_period_without_a_sample_is_left_to_the_next_round(engine, actor, model):
    reads(engine, 3)
    run_job(actor(judge_daily_tokens=100))
    assert model.requests == []
    run_job(actor())
    assert [row.chance for row in rows(engine)] == [1] * 3


def test_the_budget_is_spread_over_the_day(engine, settings):
    with engine.connect() as connection:
        allowed = [due_round(connection, settings, EVENING.replace(hour=hour, minute=0, second=0)) for hour in (5, 23)]
    assert [due.allowance.calls for due in allowed] == [250, 1000]


def test_one_replica_plays_a_round_at_a_time(engine, actor, model):
    reads(engine, 1)
    model.reply = lambda request: run_job(actor()) or answer()
    run_job(actor())
    with engine.connect() as connection:
        assert (len(connection.execute(select(rounds)).all()), len(model.requests)) == (1, 1)
