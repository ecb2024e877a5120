"""Resolved issues under steady traffic, looked at as often as the job looks. Run it for the figures in the docs."""

import sys
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from toolwatch.core.issues.evidence import FEWEST_EPISODES, WINDOWS, Window, calls_per_episode, sign_of_regression
from toolwatch.core.issues.model import Watch
from toolwatch.core.statistics import Share

LOOKS_A_MINUTE = 2
WEEK = 7 * 24 * 60
LOOPING_SHARE = 0.05  # of the conversations that meet the problem, in bursty traffic


class Scenario(NamedTuple):
    calls_a_minute: float
    rate_before: float
    rate_after: float


class Calls(NamedTuple):
    """Oldest first."""

    minutes: np.ndarray
    is_hit: np.ndarray
    conversations: np.ndarray


def steady_scenario(chance, busiest):
    """From a call in ten minutes up. The fix leaves between a fiftieth and two fifths of the errors."""
    rate_before = np.exp(chance.uniform(np.log(0.01), np.log(0.6)))
    calls_a_minute = np.exp(chance.uniform(np.log(0.1), np.log(busiest)))
    return Scenario(calls_a_minute, rate_before, rate_before * chance.uniform(0.02, 0.4))


def made_calls(chance, scenario, minutes, returns_at, bursty):
    """One conversation each, except that a loop repeats its bad call 5 to 60 times, 2 to 60 seconds apart."""
    times = np.sort(chance.uniform(0, minutes, chance.poisson(scenario.calls_a_minute * minutes)))
    rates = np.where(times >= returns_at, scenario.rate_before, scenario.rate_after)
    calls = Calls(times, chance.random(len(times)) < rates, np.arange(len(times)))
    if not bursty:
        return calls
    # The loops' calls take the place of single ones, so that the average rate stays.
    mean_repeats = 32
    is_hit = calls.is_hit & (chance.random(len(times)) < 1 / (1 + LOOPING_SHARE * mean_repeats))
    looping = np.flatnonzero(is_hit & (chance.random(len(times)) < LOOPING_SHARE))
    loops = [times[first] + chance.uniform(2, 60) / 60 * np.arange(1, chance.integers(5, 61)) for first in looping]
    conversations = np.concatenate([calls.conversations, np.repeat(looping, [len(loop) for loop in loops])])
    times = np.concatenate([times, *loops])
    is_hit = np.concatenate([is_hit, np.ones(len(times) - len(is_hit), dtype=bool)])
    order = np.argsort(times, kind="stable")
    return Calls(times[order], is_hit[order], conversations[order])


def episode_size(calls, start, end):
    hits = start + np.flatnonzero(calls.is_hit[start:end])
    return calls_per_episode(zip(calls.conversations[hits].tolist(), (calls.minutes[hits] * 60).tolist(), strict=True))


def minutes_until_regression(chance, scenario, minutes, returns_at=np.inf, bursty=False):
    """None if it never regresses. From the minute `returns_at` the rate is what it was before the fix."""
    calls_before = max(100, round(scenario.calls_a_minute * 24 * 60))
    before = Share(max(3, chance.binomial(calls_before, scenario.rate_before)), calls_before)
    watch = Watch(datetime.now(UTC), before, before.rate)
    calls = made_calls(chance, scenario, minutes, returns_at, bursty)
    calls_by_look = np.searchsorted(calls.minutes, np.arange(1, minutes * LOOKS_A_MINUTE + 1) / LOOKS_A_MINUTE)
    hits_by_call = np.concatenate([[0], calls.is_hit.cumsum()])

    def has_regressed(since_fix, newest):
        return sign_of_regression(watch, Window(since_fix, newest[-1].calls_per_episode), newest, watch.since)

    # As in the job, calls are judged only when more of them have the problem.
    hits_by_look = hits_by_call[calls_by_look]
    for look in np.flatnonzero((np.diff(hits_by_look, prepend=0) > 0) & (hits_by_look >= FEWEST_EPISODES)):
        made, hits = int(calls_by_look[look]), int(hits_by_look[look])
        sizes = sorted({min(size, made) for size in WINDOWS})
        shares = [Share(hits - int(hits_by_call[made - size]), size) for size in sizes]
        # Finding loops is slow and only weakens evidence, so it is done second.
        if has_regressed(Share(hits, made), [Window(share) for share in shares]):
            newest = [Window(share, episode_size(calls, made - share.total, made)) for share in shares]
            if has_regressed(Share(hits, made), newest):
                return (look + 1) / LOOKS_A_MINUTE
    return None


def false_regressions(issues, busiest, seed=1, bursty=False):
    chance = np.random.default_rng(seed)
    scenarios = (steady_scenario(chance, busiest) for _ in range(issues))
    return sum(minutes_until_regression(chance, one, WEEK, bursty=bursty) is not None for one in scenarios)


def minutes_to_catch(scenario, runs, seed=1):
    """How long a return takes to be noticed, six hours after the fix."""
    chance, returns_at = np.random.default_rng(seed), 360
    found = (minutes_until_regression(chance, scenario, 2 * returns_at, returns_at) for _ in range(runs))
    return sorted(np.inf if minutes is None else minutes - returns_at for minutes in found)


if __name__ == "__main__":
    issues = int(sys.argv[1])
    print(f"{false_regressions(issues, busiest=100, seed=2)} of {issues} steady issues regressed in a week")
    print(f"{false_regressions(issues, busiest=10, seed=2, bursty=True)} of {issues} bursty ones did")
    for one in (Scenario(20, 0.3, 0.01), Scenario(100, 0.05, 0.005), Scenario(2, 0.3, 0.01)):
        delays = minutes_to_catch(one, 200)
        print(f"{one}: median {delays[100]} minutes, 95% within {delays[189]}")
