"""The bar above a page: service, environment, model, any further filters, and the period."""

from datetime import datetime

from dash import html

from ...core.calls.service import names_in
from ...core.filters import FIELD_TYPES, range_length
from ...core.phrases import plural
from ..shell.view import SCOPE, Children, View
from ..web.context import current
from .controls import url_select
from .elements import element, icon
from .text import link, moment, name

_PRESETS = ("15m", "1h", "6h", "24h", "3d", "7d", "30d", "90d", "all")
_UNITS = {"m": "minute", "h": "hour", "d": "day", "w": "week"}
_SELECTS = {"service": ("All services", 160), "environment": ("All environments", 160), "model": ("All models", 170)}


def _range_label(text: str) -> str:
    if range_length(text) is None:
        return "All time"
    return "Last " + plural(int(text[:-1]), _UNITS[text[-1]]).removeprefix("1 ")


def period_label(view: View) -> str:
    if view.range:
        return _range_label(view.range)
    start, end = (time and moment(time, view.zone) for time in (view.where.start, view.where.end))
    if start and end:
        return f"{start} – {end}"
    return f"Since {start}" if start else f"Before {end}"


def _time_field(view: View, title: str, parameter: str, time: datetime | None) -> Children:
    value = time.astimezone(view.zone).strftime("%Y-%m-%dT%H:%M") if time else ""
    field = {"type": "datetime-local", "name": parameter, "defaultValue": value, "key": value}
    return html.Label([title, element("input", field)])


def _period_picker(view: View) -> Children:
    presets = [
        link(_range_label(text), view.here(range=text), className="current" if text == view.range else None)
        for text in _PRESETS
    ]
    custom = element(
        "form",
        {"data-action": "period"},
        _time_field(view, "From", "start", view.where.start),
        _time_field(view, "To", "end", view.where.end),
        element("button", {"className": "button primary"}, "Apply"),
        html.P(f"Times are in {view.zone}.", className="muted"),
        element(
            "button",
            {"type": "button", "className": "plain", "data-action": "zone"},
            "Switch between local time and UTC",
        ),
    )
    summary = [icon("clock"), period_label(view), html.Small(view.now.astimezone(view.zone).tzname()), icon("down")]
    panel = html.Div([html.Div(presets, className="presets"), custom], className="panel")
    return html.Details([html.Summary(summary, className="button"), panel], className="menu period")


def _chip(view: View, parameter: str) -> Children:
    remove = link("×", view.here(**{parameter: None}), **{"aria-label": f"Remove {parameter}"})
    title = html.Span(parameter.replace("_", " "), className="muted")
    return html.Span([title, name(view.query[parameter]), remove], className="chip")


def filter_bar(view: View) -> Children:
    where, parts = view.where, []
    if selects := [parameter for parameter in _SELECTS if parameter in view.filters]:
        names = names_in(current(), where)
        for parameter in selects:
            choices = {found: found or "(not recorded)" for found in names[parameter]}
            parts.append(url_select(view, parameter, choices, *_SELECTS[parameter]))
    further = [field for field in FIELD_TYPES if field in view.filters and field not in SCOPE]
    parts += [_chip(view, field) for field in further if getattr(where, field) is not None]
    period = _period_picker(view) if "range" in view.filters else None
    return html.Div([html.Div(parts, className="row"), period], className="bar")
