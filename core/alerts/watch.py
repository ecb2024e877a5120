"""One check of all rules: open an alert for each new incident, and resolve those that are over."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta

from sqlalchemy import Engine

from ..calls.queue import backlog
from ..settings import Settings
from .causes import find_cause
from .failing import failing, has_recovered
from .model import Alert, Cause, Place, Rule, Signal
from .silent import RETIRED_AFTER, is_calling, silent
from .store import alerts, deliveries
from .store.rules import load_rules
from .store.traffic import Traffic

LATEST = timedelta(minutes=15)
LONGEST_LAG_SECONDS = 300  # with analysis further behind, calls may be waiting and not missing
NEWS_AFTER = timedelta(hours=1)  # a warning that turns critical sooner is the same incident, still unfolding


def _tripped(
    traffic: Traffic, rules: Mapping[str, Rule], known: set[Place], settings: Settings
) -> dict[Place, list[Signal]]:
    """The signals of every rule that fires now, by what they are about."""
    connection, now = traffic.connection, traffic.now
    awake_for = now - alerts.note_check(connection, now)
    is_current = backlog(connection).age_seconds <= LONGEST_LAG_SECONDS
    resolved = alerts.last_resolved(connection, now - max((rule.window for rule in rules.values()), default=LATEST))
    tripped = defaultdict(list)
    for rule_id, rule in rules.items():
        if rule.kind != "silence":
            found = failing(traffic, rule_id, rule, resolved)
        elif is_current and awake_for >= rule.window:
            found = silent(traffic, rule_id, rule, known, settings.time_zone)
        else:
            continue
        for place, signal in found:
            tripped[place].append(signal)
    return tripped


def _is_over(traffic: Traffic, rules: Mapping[str, Rule], known: set[Place], place: Place, signal: Signal) -> bool:
    rule = rules.get(signal.rule_id)
    if rule is None or not rule.covers(place):
        return True
    if not place.tool:
        return place not in known or is_calling(traffic, place, rule.window)
    return has_recovered(traffic, rule, place, signal)


def _add_signals(traffic: Traffic, alert: Alert, signals: list[Signal]) -> None:
    """Add those of rules that had not fired yet. If one takes the lead, look for the cause again."""
    lead = alert.lead if alert.signals else None
    alert.signals += [signal for signal in signals if all(signal.rule_id != old.rule_id for old in alert.signals)]
    if alert.lead is not lead:
        alert.cause = Cause() if alert.is_silence else find_cause(traffic, alert.place, alert.lead)
        if traffic.now - alert.started_at >= NEWS_AFTER:
            deliveries.follow_up(traffic.connection, alert.id, "worse", traffic.now)


def check(engine: Engine, settings: Settings, now: datetime) -> None:
    with engine.begin() as connection:
        alerts.lock_alerts(connection)
        traffic = Traffic(connection, now)
        rules = {rule_id: rule for rule_id, rule in load_rules(connection).items() if rule.enabled}
        latest = traffic.start_of(LATEST), traffic.end
        alerts.note_heard(connection, [place for place in traffic.outcomes(*latest) if not place.tool], now)
        known = alerts.heard_since(connection, now - RETIRED_AFTER)
        tripped = _tripped(traffic, rules, known, settings)
        firing = {alert.place: alert for alert in alerts.list_alerts(connection, firing=True)}

        for place in sorted(tripped.keys() | firing.keys()):
            alert = firing.get(place) or Alert(place=place, started_at=now, signals=[])
            _add_signals(traffic, alert, tripped.get(place, []))
            if alert.id and all(_is_over(traffic, rules, known, place, signal) for signal in alert.signals):
                alert.resolved_at = now
                deliveries.follow_up(connection, alert.id, "resolved", now)
            alert.latest = traffic.count(place, alert.lead.subject, *latest)
            alerts.save_alert(connection, alert)
