import random
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from tests.support.actors import actor_of
from tests.support.calls import make_trace, store
from toolwatch.core.figures import service
from toolwatch.core.figures.failures import failures_of, gist_of, shape_of
from toolwatch.core.figures.rollouts import Rollout, rollouts_of
from toolwatch.core.filters import Filter
from toolwatch.core.model import ArgumentError
from toolwatch.core.review.store.pairs import set_expected

END = datetime(2027, 3, 8, 12, tzinfo=UTC)
WEEK = Filter(start=END - timedelta(7), end=END)


def bad_date(value="03/04", **fields):
    error = ArgumentError("date", "format", "not a date", f'"{value}"')
    return make_trace(outcome="invalid", errors=[error], arguments=f'{{"date": "{value}"}}', **fields)


def attention(engine, where=WEEK):
    return service.attention(actor_of(engine), where, 9)


@pytest.mark.parametrize(
    "alike, shape",
    [
        (['"03/04"', '"12/11"', '"3/4"'], '"##/##"'),
        (['"2027-1-5"', '"1999-12-31"'], '"####-##-##"'),
        (['"next friday at noon"', '"as soon as you can"'], '"abc abc …"'),
        (['"Zürich"', '"Oslo"'], '"Abc"'),
        (["-1", "-2.5"], "a negative number"),
        (['{"a":1}'], "an object"),
        ([None], "missing"),
    ],
)
def test_values_are_grouped_by_shape(alike, shape):
    assert {shape_of(value) for value in alike} == {shape}


def test_a_message_in_an_envelope_is_read_for_its_sentences():
    assert (
        gist_of('{"ok":false,"error":{"code":"bad","message":"Use \\"ISO\\" dates","hint":"Try aga')
        == 'Use "ISO" dates'
    )
    assert gist_of('{"error":"bad"}') == '{"error":"bad"}'


def test_failures_that_differ_only_in_their_values_are_one_row(engine):
    endings = {"03/04": "fixed", "12/11": "fixed", "soon": "gave_up"}
    store(
        engine,
        [bad_date(value, message=f"'{value}' is no date", recovery=end, attempts=2) for value, end in endings.items()],
    )
    with engine.connect() as connection:
        failures = failures_of(connection, Filter(tool="search"))
    assert [(shape.shape, shape.calls) for shape in failures.shapes] == [('"##/##"', 2), ('"abc"', 1)]
    assert [(one.message, one.fixed, one.gave_up, one.mean_attempts) for one in failures.messages] == [
        ("'…' is no date", 2, 1, 2)
    ]


def test_a_handful_of_calls_and_an_expected_pair_do_not_top_the_list(engine):
    time = END - timedelta(3)
    traces = [bad_date(tool="rare", time=time) for _ in range(9)]
    traces += [(bad_date if index < 12 else make_trace)(tool="busy", time=time) for index in range(400)]
    traces += [make_trace(tool="cached", time=time, replaced_by="x", replacement="fresh") for _ in range(3)]
    traces += [make_trace(tool="cached", time=time) for _ in range(50)] + [bad_date(tool="once", time=time)]
    store(engine, traces)
    assert [entry.problem.tool for entry in attention(engine)] == ["busy", "rare", "cached", "once"]
    assert service.tools(actor_of(engine), WEEK)[0].tool == "busy"
    with engine.begin() as connection:
        set_expected(connection, ("shop", "cached", "fresh"), True)
    assert [entry.problem.tool for entry in attention(engine)] == ["busy", "rare", "once"]


def test_a_rise_comes_first_and_is_counted_from_the_change_that_it_followed(engine):
    chance, released = random.Random(1), END - timedelta(minutes=97, seconds=5)
    ages = [timedelta(hours=chance.uniform(0, 200)) for _ in range(400)]
    traces = [(bad_date if chance.random() < 0.5 else make_trace)(tool="steady", time=END - age) for age in ages]
    traces += [make_trace(time=released - age, release="1", version="a") for age in ages[:200]]
    for index in range(40):
        traces.append(
            (bad_date if index % 2 else make_trace)(time=released + timedelta(minutes=index), release="2", version="b")
        )
    store(engine, traces)

    rising, steady = attention(engine)
    rise = rising.rise
    assert (rising.problem.tool, *rise.share, rise.rate_before) == ("search", 20, 40, 0)
    assert rise.rollout == Rollout(released, "2", "b", "a")
    assert (steady.problem.tool, steady.rise) == ("steady", None)
    with engine.connect() as connection:
        assert rollouts_of(connection, Filter(tool="search")) == [rise.rollout]
        assert rollouts_of(connection, Filter(tool="search", start=released + timedelta(seconds=1))) == []


@pytest.mark.parametrize("traces, rises", [(2, False), (24, True)])
def test_a_model_that_loops_is_no_rise(engine, traces, rises):
    store(engine, [make_trace(time=END - timedelta(3)) for _ in range(100)])
    failing = [bad_date(time=END - timedelta(hours=1)) for _ in range(traces)]
    for trace in failing:
        [call] = trace.calls
        trace.calls += [replace(call, id=f"{trace.id}{again:08}") for again in range(1, 24 // traces)]
    store(engine, failing)
    [entry] = attention(engine)
    assert (entry.share.hits, bool(entry.rise)) == (24, rises)


def test_a_rollback_is_a_change(engine):
    times = [END - timedelta(minutes=minutes) for minutes in (3000, 200, 173, 100)]
    store(
        engine,
        [
            make_trace(time=time + timedelta(seconds=30 * index), release=release, version=version)
            for time, release, version in zip(times, "1213", "abac", strict=True)
            for index in range(54)
        ],
    )
    with engine.connect() as connection:
        assert rollouts_of(connection, replace(WEEK, tool="search")) == [
            Rollout(times[1], "2", "b", "a"),
            Rollout(times[2], "1", "a", "b", release_restored=True, version_restored=True),
            Rollout(times[3], "3", "c", "a"),
        ]


def test_releases_that_run_side_by_side_are_no_rollback(engine):
    chance, times = random.Random(1), [END - timedelta(minutes=7 * index) for index in range(1, 200)]
    store(engine, [make_trace(tool="canary", time=time, release=chance.choice("112")) for time in times])
    places = [{"environment": "production", "release": "1"}, {"environment": "staging", "release": "2"}]
    store(engine, [make_trace(tool="staged", time=time, **places[at // 40 % 2]) for at, time in enumerate(times)])
    with engine.connect() as connection:
        for tool in ("canary", "staged"):
            assert [change.release_restored for change in rollouts_of(connection, Filter(tool=tool))] == [False]
