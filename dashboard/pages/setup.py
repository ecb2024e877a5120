"""How to connect an agent, and what each service's telemetry lacks."""

from dash import html

from ...core.coverage import LACKS
from ...core.store.arrivals import Arrivals, Refused, arrivals, refusals
from ..components import Cell, Column, card, code_block, count, heading, moment, name, percent, plural, table
from ..context import current
from ..view import PERIOD, Children, Page, View

_MOST_SERVICES = 50


def _service(service: Arrivals) -> Children:
    facts = [plural(service.calls, "call") + " in this period"]
    if service.last_received_at:
        facts += (
            f"{count(service.records_read)} spans and logs read, {count(service.records_ignored)} passed over",
            f"last heard {moment(service.last_received_at)}",
        )
    about = " · ".join([*facts, *filter(None, service.instrumentations[:3])])
    return card(name(service.service), _lacks(service), about=about)


def _lacks(service: Arrivals) -> Children:
    if not service.calls:
        unread = "Its spans follow no convention for models or tools. Add an instrumentation for its framework."
        return html.P("No tool call in this period." if service.records_read else unread, className="muted")
    lacking = {each.gap for each in service.missing}
    whole = [lack.what.lower() for gap, lack in LACKS.items() if gap not in lacking]
    arrives = whole and html.P(f"Arrives with every call: {', '.join(whole)}.", className="muted")
    rows = [
        [
            LACKS[each.gap].what,
            f"{percent(each.calls / service.calls)} ({count(each.calls)})",
            each.cost,
            code_block(each.fix),
        ]
        for each in sorted(service.missing, key=lambda each: -each.calls)
    ]
    columns = [
        Column("Missing", width="150px"),
        Column("Of calls", numeric=True, width="130px"),
        Column("What it costs", width="30%"),
        "What brings it",
    ]
    return [arrives or None, table(columns, rows, sortable=False) if rows else None]


def _refused(refused: list[Refused]) -> Children:
    rows = [
        [
            each.reason[0].upper() + each.reason[1:],
            name(each.service, "(not known)"),
            Cell(count(each.count), each.count),
            Cell(moment(each.last_at), each.last_at.timestamp()),
            each.advice,
        ]
        for each in refused
    ]
    columns = [
        "Reason",
        "Service",
        Column("Count", numeric=True, width="90px"),
        Column("Last", width="130px"),
        Column("What to do", width="42%"),
    ]
    body = table(columns, rows, fold_after=8) if rows else html.P("Nothing has been refused.", className="muted")
    return card("Refused", body, about="Requests and records that were not stored, since the database was made.")


def layout(view: View) -> Children:
    with current().engine.connect() as connection:
        services, refused = arrivals(connection, view.where), refusals(connection)
    more = len(services) - _MOST_SERVICES
    return [
        heading("Setup", "What each service sends, what is missing, and the setting that brings it."),
        *map(_service, services[:_MOST_SERVICES]),
        html.P(f"And {plural(more, 'quieter service')}: choose one above.", className="muted") if more > 0 else None,
        _refused(refused),
    ]


PAGE = Page("/setup", "Setup", layout, filters=(*PERIOD, "service"), refresh=True)
