"""Resolved issues under steady traffic, looked at as often as the job looks. Run it for the figures in the docs."""

import sys
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from toolwatch.core.issues.evidence import FEWEST_EPISODES, WINDOWS, Window, sign_of_regression
from toolwatch.core.issues.model import Watch
from toolwatch.core.statistics import Share

LOOKS_A_MINUTE = 2
WEEK = 7 * 24 * 60


class Scenario(NamedTuple):
    calls_a_minute: float
    rate_before: float
    rate_after: float


def steady_scenario(chance, busiest):
    """From a call in ten minutes up. The fix leaves between a fiftieth and two fifths of the errors."""
    rate_before = np.exp(chance.uniform(np.log(0.01), np.log(0.6)))
    calls_a_minute = np.exp(chance.uniform(np.log(0.1), np.log(busiest)))
    return Scenario(calls_a_minute, rate_before, rate_before * chance.uniform(0.02, 0.4))


def minutes_until_regression(chance, scenario, minutes, returns_at=None):
    """None if it never regresses. From the minute `returns_at` the rate is what it was before the fix."""
    calls_before = max(100, round(scenario.calls_a_minute * 24 * 60))
    before = Share(max(3, chance.binomial(calls_before, scenario.rate_before)), calls_before)
    watch = Watch(datetime.now(UTC), before, before.rate)
    calls_by_look = chance.poisson(scenario.calls_a_minute / LOOKS_A_MINUTE, minutes * LOOKS_A_MINUTE).cumsum()
    rates = np.full(calls_by_look[-1], scenario.rate_after)
    if returns_at is not None:
        rates[calls_by_look[returns_at * LOOKS_A_MINUTE] :] = scenario.rate_before
    hits_by_call = np.concatenate([[0], (chance.random(len(rates)) < rates).cumsum()])

    # As in the job, calls are judged only when more of them have the problem.
    hits_by_look = hits_by_call[calls_by_look]
    for look in np.flatnonzero((np.diff(hits_by_look, prepend=0) > 0) & (hits_by_look >= FEWEST_EPISODES)):
        calls, hits = int(calls_by_look[look]), int(hits_by_look[look])
        sizes = sorted({min(size, calls) for size in WINDOWS})
        newest = [Window(Share(hits - int(hits_by_call[calls - size]), size)) for size in sizes]
        if sign_of_regression(watch, Window(Share(hits, calls)), newest, watch.since):
            return (look + 1) / LOOKS_A_MINUTE
    return None


def false_regressions(issues, busiest, seed=1):
    chance = np.random.default_rng(seed)
    weeks = (minutes_until_regression(chance, steady_scenario(chance, busiest), WEEK) for _ in range(issues))
    return sum(minutes is not None for minutes in weeks)


def minutes_to_catch(scenario, runs, seed=1):
    """How long a return takes to be noticed, six hours after the fix."""
    chance, returns_at = np.random.default_rng(seed), 360
    found = (minutes_until_regression(chance, scenario, 2 * returns_at, returns_at) for _ in range(runs))
    return sorted(np.inf if minutes is None else minutes - returns_at for minutes in found)


if __name__ == "__main__":
    issues = int(sys.argv[1])
    print(f"{false_regressions(issues, busiest=100, seed=2)} of {issues} steady issues regressed in a week")
    for one in (Scenario(20, 0.3, 0.01), Scenario(100, 0.05, 0.005), Scenario(2, 0.3, 0.01)):
        delays = minutes_to_catch(one, 200)
        print(f"{one}: median {delays[100]} minutes, 95% within {delays[189]}")
