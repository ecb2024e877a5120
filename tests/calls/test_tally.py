import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import func, select

from tests.support.calls import make_trace, store
from toolwatch.core.calls.conditions import conditions
from toolwatch.core.calls.rollup_tables import call_counts, error_counts
from toolwatch.core.calls.tables import calls
from toolwatch.core.calls.tally import tally
from toolwatch.core.filters import Filter, floor_time
from toolwatch.core.model import ArgumentError

START = datetime(2026, 3, 2, tzinfo=UTC)


@pytest.fixture
def stored(engine):
    chance = random.Random(1)

    def trace():
        faults = chance.sample([("date", "format"), ("date", "type"), ("room", "type")], chance.randrange(3))
        return make_trace(
            time=START + timedelta(seconds=chance.uniform(0, 4 * 86400)),
            tool=chance.choice("ab"),
            outcome="invalid" if faults else "ok",
            errors=[ArgumentError(*fault, "no") for fault in faults],
        )

    return store(engine, (trace() for _ in range(1500)))


def test_any_period_and_step_is_counted_exactly(engine, stored):
    chance = random.Random(2)
    with engine.connect() as connection:
        for step in (60, 300, 900, 3600, 21600, 86400) * 3:
            start, end = sorted(START + timedelta(seconds=chance.uniform(0, 4 * 86400)) for _ in range(2))
            rows = tally(connection, call_counts, Filter(start=start, end=end, tool="a"), step=step)
            wanted = Counter(floor_time(c.time, step) for c in stored if start <= c.time < end and c.tool == "a")
            assert {row["bucket"]: row["calls"] for row in rows} == wanted


def test_a_count_of_errors_agrees_with_the_calls_behind_it(engine, stored):
    where = Filter(start=START + timedelta(seconds=777), parameter="date", rule="type")
    wanted = sum(
        call.time >= where.start and any((e.parameter, e.rule) == ("date", "type") for e in call.errors)
        for call in stored
    )
    with engine.connect() as connection:
        assert tally(connection, error_counts, where)[0]["calls"] == wanted
        assert tally(connection, call_counts, where)[0]["calls"] == wanted
        assert connection.scalar(select(func.count()).select_from(calls).where(*conditions(where))) == wanted


def test_skipping_zeros_leaves_out_nothing_else(engine, stored):
    where = Filter(start=START + timedelta(seconds=777), end=START + timedelta(days=3, seconds=777))
    asked = {"by": ["tool"], "step": 300, "measures": ["invalid", "error"]}
    with engine.connect() as connection:
        whole = tally(connection, call_counts, where, **asked)
        skipping = tally(connection, call_counts, where, **asked, skip_zeros=True)
    assert skipping == [row for row in whole if row["invalid"]]
    assert 0 < len(skipping) < len(whole)
