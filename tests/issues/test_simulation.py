from tests.issues import simulation
from tests.issues.simulation import Scenario, false_regressions, minutes_to_catch
from toolwatch.core.issues import evidence
from toolwatch.core.statistics import ASKED_ONCE


def test_steady_traffic_regresses_under_one_in_a_hundred_resolved_issues_a_week():
    assert false_regressions(150, busiest=3) < 2


def test_a_test_meant_for_one_look_would_not_do(monkeypatch):
    monkeypatch.setattr(evidence, "ASKED_FOR_WEEKS", ASKED_ONCE)
    assert false_regressions(30, busiest=10) > 10


def test_conversations_that_loop_regress_nothing_although_their_calls_alone_would(monkeypatch):
    assert false_regressions(20, busiest=1, bursty=True) == 0
    monkeypatch.setattr(simulation, "calls_per_episode", lambda _: 1)
    assert false_regressions(20, busiest=1, bursty=True) > 5


def test_a_real_return_is_caught_in_minutes():
    delays = minutes_to_catch(Scenario(calls_a_minute=20, rate_before=0.3, rate_after=0.01), runs=100)
    assert delays[0] > 0
    assert delays[94] <= 10
