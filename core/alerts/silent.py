"""A service that makes no calls at an hour when it is usually busy."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from statistics import median_low
from zoneinfo import ZoneInfo

from .model import Count, Place, Rule, Signal
from .store.traffic import WHOLE, Traffic, bucket_start

RETIRED_AFTER = timedelta(days=7)
_WEEK = timedelta(weeks=1)


def is_calling(traffic: Traffic, service: Place, window: timedelta) -> bool:
    return service in traffic.outcomes(traffic.start_of(window), traffic.end)


def _usual_calls(traffic: Traffic, service: Place, window: timedelta, zone: ZoneInfo) -> int:
    """The service's calls in this window of the week: the median of up to three earlier weeks."""

    def calls_before(end: datetime, length: timedelta) -> int:
        end = bucket_start(end)
        return traffic.count(service, WHOLE, end - length, end).calls

    now = traffic.now.astimezone(zone)  # so that days are counted on the wall clock, across daylight saving
    weeks = [now - _WEEK * back for back in (1, 2, 3) if calls_before(now - _WEEK * back, _WEEK)]
    if weeks:
        return median_low(calls_before(then, window) for then in weeks)
    # In its first week, yesterday may have been a different kind of day, so the stop must be abrupt as well.
    return min(calls_before(now - timedelta(days=1), window), calls_before(traffic.now - window, window))


def silent(
    traffic: Traffic, rule_id: str, rule: Rule, known: set[Place], zone: ZoneInfo
) -> Iterator[tuple[Place, Signal]]:
    """Each known service that trips a rule for silence."""
    for service in sorted(known):
        if rule.covers(service) and not is_calling(traffic, service, rule.window):
            usual = Count(0, _usual_calls(traffic, service, rule.window, zone))
            if usual.calls >= rule.min_count:
                since = traffic.now - rule.window
                yield service, Signal(rule_id, rule.name, rule.severity, since, traffic.now, Count(), usual)
