"""When a tool's failures trip a rule, and when they are over."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from ..calls.rollup_tables import DAY, HOUR
from ..filters import floor_time
from ..statistics import ASKED_EVERY_MINUTE, Share, compare, evidence_against, wilson
from .model import Count, Place, Rule, Signal, Subject
from .store.traffic import WHOLE, Traffic, bucket_start

HISTORY = timedelta(days=7)
SETTLED = timedelta(hours=6)
LEAST_HISTORY, AMPLE_HISTORY = 20, 200  # calls
# Without history nothing is known of what is usual, so only a tool that is plainly broken stands out.
NO_HISTORY = Count(50, 100)
SURE_OF_FALL = 9  # a log-likelihood ratio
CALM = timedelta(minutes=10)  # the shortest spell that counts as a recovery
FORGOTTEN = timedelta(days=1)  # an alert ends after this long without a failure, however few the calls


def _is_sure_rise(count: Count, usual: Count, per_episode: float) -> bool:
    episodes = Share(round(count.failures / per_episode), round(count.calls / per_episode))
    return compare(Share(*usual), episodes, ASKED_EVERY_MINUTE).verdict == "worse"


def _threshold(rule: Rule, usual: Count | None) -> float:
    """The rate that trips the rule. Odds are multiplied, so that a tool that fails half the time can get worse."""
    if not rule.times_usual:
        return rule.threshold
    rate = (usual or NO_HISTORY).rate
    return max(rule.threshold, rule.times_usual * rate / (1 - rate + rule.times_usual * rate))


def _history_before(start: datetime) -> tuple[datetime, datetime]:
    return floor_time(start - HISTORY, DAY), start


def _usual(traffic: Traffic, place: Place, subject: Subject, start: datetime) -> Count | None:
    """How the tool fared in the week before `start`, or None if it had too few calls."""
    # A new version or model is compared with the tool as it was.
    part = subject if subject.rule is not None else WHOLE
    # The last hours may already hold the trouble, so they count only where there is little else.
    usual = traffic.count(place, part, *_history_before(min(start, floor_time(traffic.now - SETTLED, HOUR))))
    if usual.calls < AMPLE_HISTORY:
        usual = traffic.count(place, part, *_history_before(start))
    return usual if usual.calls >= LEAST_HISTORY else None


def _signal(
    traffic: Traffic, rule_id: str, rule: Rule, place: Place, subject: Subject, start: datetime
) -> Signal | None:
    """The rule's reason to fire for one part of a tool's calls since `start`, if it has one."""
    short_start = max(start, traffic.start_of(rule.short_window))
    count, recent = (traffic.count(place, subject, since, traffic.end) for since in (start, short_start))
    if count.failures < rule.min_count or recent.failures < min(3, rule.min_count):
        return None
    if min(count.rate, recent.rate) < rule.threshold:
        return None

    usual = _usual(traffic, place, subject, start)
    if rule.kind == "change" and (usual is None or traffic.count(place, subject, *_history_before(start)).calls):
        return None  # nothing to compare with, or nothing new
    if usual is None and rule.times_usual:
        young = _usual(traffic, place, subject, short_start)  # all of its history lies inside the long window
        if young and recent.rate >= _threshold(rule, young):
            start, count, usual = short_start, recent, young
    if count.failures < rule.min_count or min(count.rate, recent.rate) < _threshold(rule, usual):
        return None

    if rule.times_usual:
        per_episode = traffic.failures_per_episode(place, subject, start)
        has_few_episodes = count.failures / per_episode < rule.min_count / 2
        if has_few_episodes or not _is_sure_rise(count, usual or NO_HISTORY, per_episode):
            return None
    share = count.calls / traffic.count(place, WHOLE, start, traffic.end).calls
    return Signal(rule_id, rule.name, rule.severity, start, traffic.now, count, usual, subject, share, recent)


def failing(
    traffic: Traffic, rule_id: str, rule: Rule, resolved: Mapping[Place, datetime]
) -> Iterator[tuple[Place, Signal]]:
    """Each tool that trips the rule, with its worst part. Failures that an earlier alert covered do not count again."""
    start = traffic.start_of(rule.window)
    counts = (traffic.errors if rule.kind == "parameter" else traffic.outcomes)(start, traffic.end)
    for place, subjects in counts.items():
        if place.tool and rule.covers(place):
            since = max(start, bucket_start(resolved.get(place, start)))
            for subject in sorted(subjects, key=lambda subject: -subjects[subject].failures):
                is_watched = subject == WHOLE if rule.kind == "burn" else subject != WHOLE
                if is_watched and (signal := _signal(traffic, rule_id, rule, place, subject, since)):
                    yield place, signal
                    break


def has_recovered(traffic: Traffic, rule: Rule, place: Place, signal: Signal) -> bool:
    """Whether the newest calls show that the trouble is over. A lull, such as a night, shows nothing."""
    threshold = _threshold(rule, signal.usual)  # against what was usual before the trouble, which history would absorb
    usual = signal.usual.rate if signal.usual and rule.times_usual else 0.0
    calm_below = (usual + threshold) / 2 if signal.usual else threshold * 2 / 3
    buckets = traffic.series(place, signal.subject, max(bucket_start(signal.at), traffic.start_of(FORGOTTEN)))
    before = Count(sum(bucket.own.failures for bucket in buckets), sum(bucket.own.calls for bucket in buckets))

    failures, calls = 0, 0.0
    for bucket in buckets:  # each spell that ends now, from the shortest
        before = Count(before.failures - bucket.own.failures, before.calls - bucket.own.calls)
        failures += bucket.own.failures
        calls += max(bucket.own.calls, bucket.tool_calls * signal.share)  # what was rolled back makes no calls
        spell = Count(failures, round(calls))
        # It must rule out the threshold, or where the trouble was far above it, trouble half as bad.
        troubled = min(0.99, max(threshold, signal.count.rate / 2, wilson(*before).low / 2))
        is_calm = spell.rate < calm_below and evidence_against(troubled, Share(*spell)) >= SURE_OF_FALL
        if is_calm and traffic.now - bucket.start >= CALM:
            return True
    return not failures and traffic.now - signal.at >= FORGOTTEN
