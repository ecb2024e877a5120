"""The calls: filtered, searched or looked up by id, a page at a time."""

from dash import html
from msgspec.structs import replace
from sqlalchemy import Connection

from ...core.addresses import href
from ...core.calls.extent import axis_for, tools_in
from ...core.calls.listing import Listing, filter_for_id, list_calls
from ...core.figures.trends import matching_over_time
from ...core.filters import FIELD_TYPES, Filter, checked_text
from ..components import (
    COLOURS,
    Series,
    button_link,
    card,
    empty,
    heading,
    moment,
    plural,
    tabs,
    time_chart,
    url_input,
    url_select,
)
from ..overview.headline import HEADLINE_RATES
from ..setup.no_calls import no_calls
from ..shell.view import Children, Page, View
from ..web.context import current
from ..web.redaction import check_filter
from .table import call_table

_KINDS = {
    "All": ("neutral", {}),
    **{kind.title: (meaning, kind.filter) for meaning, kind in HEADLINE_RATES.items()},
    "Unknown tools": ("unknown_tool", {"outcome": "unknown_tool"}),
}
_KIND_FIELDS = (
    "outcome",
    "accepted",
    "replaced",
    "flagged",
    "flag",
    "suspect",
    "parameter",
    "rule",
    "suspect_parameter",
    "replacement",
    "failure",
    "recovery",
)
_IMPLIED = {
    "parameter": "Invalid",
    "rule": "Invalid",
    "flag": "Flagged",
    "suspect": "Flagged",
    "suspect_parameter": "Flagged",
    "replacement": "Wrong-tool retries",
    "failure": "Other errors",
}
_ID_NAMES = {
    "id": "call",
    "trace": "trace",
    "call_id": "model’s call id",
    "conversation": "conversation",
    "user": "user",
}


def _kind(where: Filter) -> str:
    for title, (_, wanted) in reversed(_KINDS.items()):
        if wanted and all(getattr(where, field) == value for field, value in wanted.items()):
            return title
    return next(
        (title for field, title in _IMPLIED.items() if getattr(where, field) is not None),
        "" if where.outcome else "All",
    )


def _search(connection: Connection, view: View) -> tuple[Filter, str | None]:
    """The filter with what is in the search box, and the kind of id if that is one."""
    text = checked_text("The search", view.query.get("q", "").strip())
    if not text:
        return view.where, None
    if found := filter_for_id(connection, text, users=current().sees_content):
        return found, next(title for field, title in _ID_NAMES.items() if getattr(found, field))
    return check_filter(replace(view.where, text=text)), None


def _pager(view: View, listing: Listing) -> Children:
    if listing.searched_to:
        words = f"Searched back to {moment(listing.searched_to, view.zone)}. Choose a tool to reach further at a time."
    else:
        words = [html.Kbd("j"), " ", html.Kbd("k"), " move between calls"]
    buttons = [
        "cursor" in view.query and button_link("Newest", view.here()),
        listing.next
        and button_link("Search older calls" if listing.searched_to else "Older", view.here(cursor=listing.next)),
    ]
    return html.Div([html.Span(words, className="muted"), html.Div(buttons, className="row")], className="pager")


def layout(view: View) -> Children:
    with current().engine.connect() as connection:
        where, id_name = _search(connection, view)
        listing = list_calls(connection, where, view.query.get("cursor"))
        axis = axis_for(connection, where)
        counts = matching_over_time(connection, where, axis) if listing.calls else None
        tools = tools_in(connection, view.where)
        nothing = None if listing.calls or listing.next else no_calls(connection, view)

    kind = _kind(where)
    if id_name:
        about = f"Every call of this {id_name}, whatever the filters and the period."
    elif counts is not None:
        about = f"{plural(sum(counts), 'call')}, the newest first."
    else:
        about = (
            "The newest first."
            if listing.next or "cursor" in view.query
            else f"{plural(len(listing.calls), 'call')}, the newest first."
        )
    prompt = "Search the text, or paste any id" if current().sees_content else "Paste any id"
    actions = [
        url_select(view, "tool", {tool: tool for tool in tools}, "All tools", 200),
        url_input(view, "q", prompt, 250),
        button_link("CSV", href("/api/v1/calls/export", where, format="csv"), download=True),
    ]
    kinds = {title: view.here(**dict.fromkeys(_KIND_FIELDS) | wanted) for title, (_, wanted) in _KINDS.items()}
    chart = None
    if counts is not None:
        series = Series("Calls", COLOURS[_KINDS.get(kind, _KINDS["All"])[0]], counts, view.calls())
        chart = card(None, time_chart(view, "calls", axis, [series], height=110, legend=False))
    rows = call_table(view, where, listing.calls) if listing.calls else empty("Nothing so far")
    body = nothing or [chart, card(None, rows), _pager(view, listing)]
    return [heading("Calls", about, actions), None if id_name else tabs(kinds, kind), body]


PAGE = Page("/calls", "Calls", layout, filters=("range", *FIELD_TYPES), refresh=True)
