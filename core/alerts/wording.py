"""Alerts and rules in words. They are made of names and counts: no argument, value or error message is at hand here."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo

from ..addresses import href
from ..model import UNDECLARED, UNKNOWN_TOOL
from ..phrases import percent, plural, shown, time_in
from ..settings import Settings
from .channels import Notice, inert
from .model import Alert, Change, Rule
from .store.deliveries import Event

_MOST_LISTED = 8  # in one message
_FAILURES = {
    "timeout": "timed out",
    "rate_limit": "hit a rate limit",
    "not_found": "found nothing",
    "permission": "were denied permission",
    "other": "had valid arguments and failed in the tool",
}
_RULES = {
    "json": "sent arguments that are not JSON",
    "semantic": "were rejected for a reason that is not in the schema",
}
_PREFIXES = {"resolved": "Resolved", "worse": "Now critical"}
_LINK_MARKUP = re.compile(r"(?<=\])(?=\()|(?<=:)(?=//)")


def quoted(name: str) -> str:
    """A name from telemetry, on one line, that makes neither a mention nor a link."""
    return _LINK_MARKUP.sub("\N{ZERO WIDTH SPACE}", inert(shown(" ".join(name.split()), 100)))


def span(length: timedelta) -> str:
    minutes = max(1, round(length / timedelta(minutes=1)))
    if minutes >= 48 * 60:
        return plural(round(minutes / 1440), "day")
    if minutes >= 120 or 60 <= minutes <= 65:
        return plural(round(minutes / 60), "hour")
    return plural(minutes, "minute")


def _service(alert: Alert) -> str:
    service, environment, _ = alert.place
    return quoted(f"{service} ({environment})" if environment else service)


def subject(alert: Alert) -> str:
    if alert.is_silence:
        return _service(alert)
    tool = "unknown tools" if alert.place.tool == UNKNOWN_TOOL else quoted(alert.place.tool)
    return f"{tool} in {_service(alert)}"


def _parameter(name: str) -> str:
    return "an undeclared parameter" if name == UNDECLARED else quoted(name)


def _on(share: float) -> str:
    """Return the words before a parameter that has this share of the failures."""
    if share >= 1:
        return " on "
    return ", mostly on " if share > 0.5 else ", many on "


def headline(alert: Alert) -> str:
    if alert.is_silence:
        return f"{subject(alert)} has gone silent"
    lead, cause = alert.lead, alert.cause
    rate = percent(lead.count.rate)
    if alert.place.tool == UNKNOWN_TOOL:
        return f"{_service(alert)}: {rate} of calls name a tool that does not exist"
    calls = f"calls by {quoted(lead.subject.model)}" if lead.subject.model else "calls"
    calls = "calls to its new schema" if lead.subject.version else calls
    share = cause.failures / lead.count.failures
    blame = _on(share) + _parameter(cause.parameter) if cause.parameter else ""
    return f"{subject(alert)}: {rate} of {calls} fail{blame}"


def _change(change: Change) -> str:
    return "a schema change" if change.kind == "version" else f"{change.kind} {quoted(change.value)}"


def _on_clock(time: datetime, zone: tzinfo) -> str:
    return f"{time_in(time, zone)} {time.astimezone(zone).tzname()}"


def _in_common(alert: Alert) -> str | None:
    cause = alert.cause
    if cause.rule is None:
        return cause.failure and _FAILURES[cause.failure]
    if cause.parameter:
        rule = "were rejected over" if cause.rule == "semantic" else f'broke the "{quoted(cause.rule)}" rule of'
        return f"{rule} {_parameter(cause.parameter)}"
    return _RULES.get(cause.rule, f'broke the schema\'s "{quoted(cause.rule)}" rule')


def details(alert: Alert, zone: tzinfo) -> str:
    lead, cause = alert.lead, alert.cause
    window = span(lead.at - lead.since)
    if alert.is_silence:
        return f"No calls for {window}, at an hour when it usually makes {lead.usual.calls if lead.usual else 0:,}."
    usually = f"; usually {percent(lead.usual.rate) if lead.usual.failures else 'none'} do" if lead.usual else ""
    counted = f"{lead.count.failures:,} of {plural(lead.count.calls, 'call')}"
    common = _in_common(alert)
    if lead.subject.rule is not None:
        sentences = [f"{counted} {common} in {window}{usually}."]
    else:
        how_many = "All" if cause.failures >= lead.count.failures else f"{cause.failures:,} of them"
        sentences = [f"{counted} failed in {window}{usually}.", common and f"{how_many} {common}."]
    if lead.recent.rate > 1.25 * lead.count.rate:  # a long window understates what has only just begun
        sentences.append(f"Of the latest {plural(lead.recent.calls, 'call')}, {percent(lead.recent.rate)} failed.")
    if cause.changes:
        when = _on_clock(max(change.at for change in cause.changes), zone)
        sentences.append(f"This follows {' and '.join(map(_change, cause.changes))} at about {when}.")
    return " ".join(filter(None, sentences))


def link(alert: Alert) -> str:
    """Link to the tool and its parameter, from a while before the trouble until after it."""
    lead = alert.lead
    began = min(lead.since, alert.started_at, *(change.at for change in alert.cause.changes))
    start = (began - max(lead.at - began, timedelta(hours=1))).replace(second=0, microsecond=0)
    end = alert.resolved_at and (alert.resolved_at + timedelta(minutes=30)).replace(second=0, microsecond=0)
    service, environment, tool = alert.place
    path = "/calls" if tool == UNKNOWN_TOOL else "/tools"
    if alert.is_silence:
        path = "/"
    place = {"service": service, "environment": environment or None, "tool": tool or None}
    return href(path, **place, parameter=alert.cause.parameter or None, start=start, end=end)


def _ending(alert: Alert) -> str:
    return (
        f"Resolved after {span((alert.resolved_at or alert.started_at) - alert.started_at)}. It was: {headline(alert)}."
    )


def notice(alerts: Sequence[Alert], event: Event, settings: Settings) -> Notice:
    """One message for alerts of one service, or for services that fell silent together."""
    first, over = alerts[0], event == "resolved"
    critical = any(alert.severity == "critical" for alert in alerts)
    prefix = _PREFIXES.get(event, "Critical" if critical else "Warning")
    if len(alerts) == 1:
        title = subject(first) if over else headline(first)
    elif first.is_silence:
        title = f"{len(alerts)} services{'' if over else ' have gone silent'}"
    else:
        title = f"{len(alerts)} tools in {_service(first)}{'' if over else ' are failing'}"
    paragraphs = []
    for alert in sorted(alerts, key=lambda alert: -alert.lead.count.failures)[:_MOST_LISTED]:
        heading = [headline(alert)] if len(alerts) > 1 and not over else []
        text = _ending(alert) if over else details(alert, settings.time_zone)
        paragraphs.append("\n".join([*heading, text, settings.url + link(alert)]))
    if len(alerts) > _MOST_LISTED:
        paragraphs.append(f"And {len(alerts) - _MOST_LISTED} more: {settings.url}/alerts")
    tone = "failure" if critical else "warning"
    if over:
        tone = "success"
    return Notice(f"{prefix}: {title}", "\n\n".join(paragraphs), tone, link=f"{settings.url}/alerts")


def condition(rule: Rule) -> str:
    """Say when a rule fires."""
    window = span(rule.window)
    if rule.kind == "silence":
        return f"No calls for {window}, when there are usually {rule.min_count:,} or more."
    what = {
        "burn": f"of a tool's calls fail ({rule.burn_rate:g}× the budget of a {rule.objective_percent:g}% objective)",
        "parameter": "of a tool's calls fail on one parameter",
        "change": "of calls fail under a new schema or model",
    }[rule.kind]
    windows = window if rule.window == rule.short_window else f"both {window} and {span(rule.short_window)}"
    usual = f" and {rule.times_usual:g}× the usual odds" if rule.times_usual else ""
    return f"{rule.threshold * 100:g}% {what} over {windows}, with {plural(rule.min_count, 'failure')} or more{usual}."
