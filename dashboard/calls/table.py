"""Calls as rows, each of which opens the drawer."""

from collections.abc import Sequence

from dash import html

from ...core import jsontext
from ...core.figures.failures import gist_of
from ...core.filters import Filter
from ...core.model import SUSPECT_VERDICTS, Call
from ..components import Column, Row, badge, call_link, duration, moment, name, outcome_badge, shown, table
from ..shell.view import Children, View
from ..web.redaction import visible

_LONGEST = 220


def _gist(call: Call, wanted: Filter) -> tuple[str, str]:
    """A name and some words about a call: on what the list was asked for, or else on what went wrong."""
    for_retries = wanted.replaced or wanted.replacement is not None
    suspects = [value for value in call.values if value.verdict in SUSPECT_VERDICTS]
    if suspects and (
        wanted.suspect or wanted.suspect_parameter is not None or (call.outcome == "ok" and not for_retries)
    ):
        value = min(suspects, key=lambda value: value.parameter != wanted.suspect_parameter)
        stored = f" = {jsontext.dump(value.stored)[:60]}" if value.stored is not None else ""
        return value.parameter + stored, value.reason or value.verdict
    if call.replacement and (for_retries or call.outcome == "ok"):
        return ("", call.retry_reason) if call.retry_reason else (f"→ {call.replacement}", "")
    if call.errors:
        error = min(call.errors, key=lambda error: (error.parameter != wanted.parameter, error.rule != wanted.rule))
        return error.parameter, error.message or error.rule
    return "", gist_of(call.message) if call.message else call.arguments or ""


def _row(call: Call, wanted: Filter, view: View) -> Row:
    subject, words = _gist(call, wanted)
    flags = [
        outcome_badge(call) if call.outcome != "ok" or not (call.replaced_by or call.suspect_parameters) else None,
        call.replaced_by and badge("Retry", "replaced"),
        badge("Suspect", "suspect") if call.suspect_parameters else None,
    ]
    gist = [
        subject and html.Bdi(shown(subject, 100), className="mono clip"),
        html.Bdi(shown(words, _LONGEST), className="muted clip"),
    ]
    cells = [
        call_link(moment(call.time, view.zone, seconds=True), call.id, className="when"),
        name(call.tool),
        html.Div(flags, className="flags"),
        html.Div(gist, className="gist", title=shown(words, 2 * _LONGEST)),
        html.Div(call.service, className="clip muted", title=call.service),
        html.Div(call.model, className="clip muted", title=call.model),
        None if call.duration_ms is None else duration(call.duration_ms),
    ]
    return Row(cells, call=call.id)


def call_table(view: View, wanted: Filter, calls: Sequence[Call]) -> Children:
    this_year = all(call.time.year == view.now.year for call in calls)
    columns = [
        Column("Time", width="134px" if this_year else "168px"),
        Column("Tool", width="184px"),
        Column("Outcome", width="168px"),
        Column("Details"),
        Column("Service", width="10%", optional=True),
        Column("Model", width="10%", optional=True),
        Column("Took", True, "80px", optional=True),
    ]
    return table(columns, [_row(visible(call), wanted, view) for call in calls], sortable=False)
