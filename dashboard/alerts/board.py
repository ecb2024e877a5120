"""The list of alerts, with the rules, silences and channels behind it."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from dash import html
from sqlalchemy import Connection

from ...core.addresses import href
from ...core.alerts import wording
from ...core.alerts.channels import Channel, channels_of
from ...core.alerts.model import Alert, Rule, Scope, Silence
from ...core.alerts.store import deliveries
from ...core.alerts.store.alerts import LONGEST_PAUSE, last_check, list_alerts
from ...core.alerts.store.rules import load_rules, load_silences
from ...core.alerts.store.traffic import Traffic
from ..components import (
    COLOURS,
    Column,
    Row,
    badge,
    button_link,
    card,
    element,
    empty,
    grid,
    heading,
    link,
    moment,
    percent,
    plural,
    shown,
    sparkline,
    table,
)
from ..shell.view import Children, View
from ..web.by_id import cursor_of, paging_buttons
from ..web.context import current
from .editing import action_button

_TREND, _TREND_STEP = timedelta(hours=6), timedelta(minutes=15)
_MOST_TRENDS = 12  # each costs a query or two
_PAGE = 25


def _severity(severity: str) -> Children:
    return html.Span(severity.capitalize(), className=f"severity {severity}")


def _scope(scope: Scope, everything: str) -> str:
    return " · ".join(shown(name, 60) for name in (scope.service, scope.environment, scope.tool) if name) or everything


def _trend(traffic: Traffic, alert: Alert) -> Children:
    """The failure rate, or for a silent service its calls."""
    start = traffic.end - _TREND
    failures, calls = ([0] * (_TREND // _TREND_STEP) for _ in range(2))
    for bucket in traffic.series(alert.place, alert.lead.subject, start):
        step = (bucket.start - start) // _TREND_STEP
        failures[step] += bucket.own.failures
        calls[step] += bucket.own.calls
    if alert.is_silence:
        return sparkline(calls, COLOURS["neutral"])
    rates = [failed / total if total else 0 for failed, total in zip(failures, calls, strict=True)]
    return sparkline(rates, COLOURS["invalid" if alert.cause.rule else "error"])


def _latest(alert: Alert) -> Children:
    if alert.latest is None or not alert.latest.calls:
        return [html.Strong("No calls"), html.Small("in the last 15 minutes")]
    counted = f"{alert.latest.failures:,} of {plural(alert.latest.calls, 'call')}, last 15 minutes"
    return [html.Strong(percent(alert.latest.rate)), html.Small(counted)]


def _firing(view: View, alert: Alert, silences: Sequence[Silence], trend: Children) -> Children:
    silence = next((silence for silence in silences if silence.covers(alert.place)), None)
    to = wording.link(alert)
    facts = [
        _severity(alert.severity),
        silence and badge(f"Silenced until {moment(silence.until)}"),
        html.Small(f"Firing for {wording.span(view.now - alert.started_at)}", title=moment(alert.started_at)),
    ]
    buttons = [link("Investigate", to, className="button primary")]
    if current().has("admin") and not silence:
        scope = {f"of_{field}": value or None for field, value in alert.place._asdict().items()}
        buttons.append(button_link("Silence…", href("/alerts/silence", **scope)))
    rules = [shown(signal.rule_name) for signal in alert.signals]
    words = [
        html.Div(facts, className="row"),
        html.H2(link(wording.headline(alert), to)),
        html.P(wording.details(alert, view.zone)),
        html.Div([*buttons, html.Small(" · ".join(rules), className="faint rules")], className="row"),
    ]
    figures = [*_latest(alert), trend]
    style = f"card firing {'silenced' if silence else alert.severity}"
    return html.Article([html.Div(words, className="words"), html.Div(figures, className="figures")], className=style)


def _channel_row(connection: Connection, channel: Channel) -> list[Children]:
    last_sent_at, waiting, error = deliveries.health(connection, channel.id)
    if error:
        retry = f" {plural(waiting, 'notification')} will be tried again." if waiting else ""
        state = html.Span([html.Span(error, className="worse"), retry])
    else:
        state = html.Span(
            f"Last delivered {moment(last_sent_at)}" if last_sent_at else "No alert yet", className="muted"
        )
    return [channel.name, state, current().has("admin") and action_button("Send test", "test", channel.id)]


def _channels(connection: Connection) -> Children:
    rows = [_channel_row(connection, channel) for channel in channels_of(current().settings)]
    if not rows:
        advice = [
            "Set ", html.Code("TOOLWATCH_NOTIFY_URLS"), " for Slack, e-mail, PagerDuty or a webhook, or ",
            html.Code("TOOLWATCH_ALERTMANAGER_URLS"), ".",
        ]  # fmt: skip
        return card("Channels", empty("Alerts show only on this page", advice))
    return card(
        "Channels", table([Column("Channel", width="34%"), "State", Column("", True, "112px")], rows, sortable=False)
    )


def _silences(silences: Sequence[Silence]) -> Children:
    is_admin = current().has("admin")
    rows = [
        [
            [
                html.Div(_scope(silence, "Everything")),
                html.Small(": ".join(filter(None, [silence.created_by, silence.reason]))),
            ],
            moment(silence.until),
            is_admin and action_button("End", "end silence", silence.id),
        ]
        for silence in silences
    ]
    columns = ["Covers", Column("Until", width="140px"), Column("", True, "80px")]
    body = table(columns, rows, sortable=False) if rows else empty("Nothing is silenced")
    return card("Silences", body, actions=is_admin and button_link("New silence", "/alerts/silence"))


def _rules(rules: dict[str, Rule]) -> Children:
    is_admin = current().has("admin")
    rows = [
        [
            shown(rule.name),
            html.Span(wording.condition(rule), className="muted" if rule.enabled else "faint"),
            _scope(rule, "All services"),
            _severity(rule.severity if rule.enabled else "off"),
            is_admin and link("Edit", f"/alerts/rules/{rule_id}", **{"aria-label": f"Edit {rule.name}"}),
        ]
        for rule_id, rule in rules.items()
    ]
    columns = [Column("Rule", width="20%"), "Fires when", Column("Applies to", width="14%")]
    return card(
        "Rules",
        table([*columns, Column("Severity", width="90px"), Column("", width="56px")], rows, sortable=False),
        about="Rules that trip for the same tool share one alert. Imported calls never count.",
        actions=is_admin and button_link("New rule", "/alerts/rules/new"),
    )


def _resolved(view: View, connection: Connection) -> Children:
    found = list_alerts(connection, firing=False, before=cursor_of(view), limit=_PAGE + 1)
    rows = [
        Row(
            [
                link(wording.headline(alert), wording.link(alert)),
                _severity(alert.severity),
                moment(alert.started_at),
                wording.span((alert.resolved_at or view.now) - alert.started_at),
            ],
            to=wording.link(alert),
        )
        for alert in found[:_PAGE]
    ]
    columns = [
        "Alert",
        Column("Severity", width="90px"),
        Column("Fired", width="150px"),
        Column("Lasted", True, "110px"),
    ]
    paging = paging_buttons(view, found, _PAGE)
    return card("Resolved", table(columns, rows, sortable=False), actions=paging) if rows else None


def _checked(now: datetime, checked_at: datetime | None) -> Children:
    if checked_at is None:
        return "The rules have not been checked yet."
    if now - checked_at > LONGEST_PAUSE:
        return html.Span(
            f"The rules were last checked {moment(checked_at)}. The server's log says why.", className="worse"
        )
    return f"Last checked {moment(checked_at, seconds=True)}."


def board(view: View) -> Children:
    with current().engine.connect() as connection:
        silences, traffic = load_silences(connection, view.now), Traffic(connection, view.now)
        firing = list_alerts(connection, firing=True)
        firing.sort(key=lambda alert: (alert.severity != "critical", -alert.lead.count.failures))
        caption = html.Small("Last 6 hours", className="faint")
        cards = [
            _firing(view, alert, silences, [_trend(traffic, alert), caption] if rank < _MOST_TRENDS else None)
            for rank, alert in enumerate(firing)
        ]
        return [
            heading("Alerts", _checked(view.now, last_check(connection))),
            cards
            or card(None, empty("Nothing is firing", "The rules below are checked against live calls twice a minute.")),
            _resolved(view, connection),
            grid(_channels(connection), _silences(silences)),
            _rules(load_rules(connection)),
            element("span", {"data-refresh": 10, "hidden": True}),  # only here: a refresh would empty the forms
        ]
