"""Wrong-tool retries: which tools the model confuses, how often, and at what cost."""

from collections.abc import Mapping, Sequence

from dash import html
from msgspec.structs import replace
from sqlalchemy import Connection

from ...core.calls.extent import axis_for
from ...core.calls.listing import list_calls
from ...core.figures.counts import calls_by_tool
from ...core.figures.history import current_definition
from ...core.figures.retries import Pair, pair_trends, pairs_of, retries_over_time
from ...core.filters import Filter
from ...core.model import UNKNOWN_TOOL
from ..calls.table import call_table
from ..components import (
    COLOURS,
    Cell,
    Column,
    Row,
    Series,
    button_link,
    card,
    count,
    duration,
    empty,
    grid,
    heading,
    link,
    name,
    percent,
    plural,
    shown,
    sparkline,
    table,
    tile,
    tiles,
    time_chart,
)
from ..setup.no_calls import no_calls
from ..shell.view import SCOPE, Children, Page, View
from ..tools.listing import ToolLinks, rate_cell
from ..web.context import current
from .flow import flow

_MOST_PAIRS, _EXAMPLES = 100, 8
_ABOUT = "The model called one tool, then gave it up for a similar one."


def _tiles(view: View, pairs: Sequence[Pair], calls: int) -> Children:
    retries, wasted = sum(pair.calls for pair in pairs), sum(pair.wasted_ms for pair in pairs)
    return tiles(
        tile(
            "Wrong-tool retries",
            count(retries),
            f"{percent(retries / max(calls, retries))} of {plural(calls, 'call')}",
            meaning="replaced",
            to=view.calls(replaced=True),
        ),
        tile(
            "Time wasted",
            duration(wasted) if wasted else "Unknown",
            f"{duration(wasted / retries)} for each retry" if wasted else "These calls have no timings",
        ),
        tile("Confused pairs", count(len(pairs)), f"in {plural(len({pair.service for pair in pairs}), 'service')}"),
    )


def _pair_table(
    pairs: Sequence[Pair], trends: Mapping[tuple[str, ...], Sequence[int]], tool_link: ToolLinks
) -> Children:
    columns = [
        "First called",
        "Then called",
        Column("Service", width="14%", optional=True),
        Column("Retries", True, "80px"),
        Column("Share", True, "140px", "Of the first tool’s calls"),
        Column("Time wasted", True, "110px"),
        Column("Trend", width="150px", optional=True),
    ]
    rows = []
    for pair in pairs:
        page, calls = (
            tool_link(pair.service, pair.tool, path, replacement=pair.replacement) for path in ("/retries", "/calls")
        )
        share = [percent(pair.calls / pair.tool_calls), html.Small(f" of {count(pair.tool_calls)}")]
        cells = [
            link(name(pair.tool), page),
            link(name(pair.replacement), page),
            html.Div(pair.service, className="clip muted", title=pair.service),
            Cell(link(count(pair.calls), calls), pair.calls),
            rate_cell(pair.calls, pair.tool_calls)._replace(content=link(share, calls)),
            Cell(duration(pair.wasted_ms) if pair.wasted_ms else "–", pair.wasted_ms),
            Cell(sparkline(trends.get(pair.names, ()), COLOURS["replaced"], least_top=5), pair.calls),
        ]
        rows.append(Row(cells, page))
    return table(columns, rows, fold_after=10)


def _pair_card(connection: Connection, view: View, pair: Pair, tool_link: ToolLinks, about: str | None) -> Children:
    def described(role: str, tool: str) -> Children:
        own = Filter(start=view.where.start, end=view.where.end, service=pair.service, tool=tool)
        definition = current_definition(connection, own)
        text = (
            shown(definition.description, 1500) or "It has no description." if definition else "No definition was seen."
        )
        if tool == UNKNOWN_TOOL:
            text = "The model made up the name of a tool."
        title = html.Div([html.Small(role), link(name(tool), tool_link(pair.service, tool))], className="row")
        return html.Div([title, html.P(text, dir="auto")], className="description")

    where = replace(view.where, service=pair.service, tool=pair.tool, replacement=pair.replacement)
    every = tool_link(pair.service, pair.tool, "/calls", replacement=pair.replacement)
    return card(
        [name(pair.tool), " → ", name(pair.replacement)],
        html.Div(
            [described("First called", pair.tool), described("Then called", pair.replacement)], className="descriptions"
        ),
        call_table(view, where, list_calls(connection, where, limit=_EXAMPLES).calls),
        about=about,
        actions=button_link(f"All {plural(pair.calls, 'call')}" if pair.calls > 1 else "See the call", every),
    )


def layout(view: View) -> Children:
    where, asked_for_pair = view.where, view.where.replacement is not None
    top = heading("Wrong-tool retries", _ABOUT, button_link("CSV", view.api("/retries", format="csv"), download=True))
    with current().engine.connect() as connection:
        totals = calls_by_tool(connection, replace(where, replacement=None))
        if not totals:
            return [top, no_calls(connection, view)]
        found = pairs_of(connection, where, totals)
        pairs = [pair for pair in found if asked_for_pair or not pair.expected]
        note = None
        if expected := [pair for pair in found if pair.expected]:
            retries = plural(sum(pair.calls for pair in expected), "retry", "retries")
            words = f"{retries} of pairs that a reviewer marked as expected"
            note = html.P(
                [
                    f"{'Includes' if asked_for_pair else 'Leaves out'} {words}. ",
                    link("Review", view.link("/review/results")),
                ],
                className="muted",
            )
        if not pairs:
            return [
                top,
                card(
                    None,
                    empty(
                        "No wrong-tool retries in this period",
                        f"None was found among {plural(sum(totals.values()), 'call')}.",
                    ),
                ),
                note,
            ]
        axis = axis_for(connection, where)
        listed, tool_link = pairs[:_MOST_PAIRS], ToolLinks(view, totals)
        over_time = retries_over_time(connection, where, axis, without=[] if asked_for_pair else expected)
        about = (
            "The worst pair. Do the descriptions say when to use which?"
            if len(pairs) > 1
            else "Do the descriptions say when to use which?"
        )
        detail = _pair_card(connection, view, pairs[0], tool_link, about)
        trends = pair_trends(connection, where, axis, listed) if len(pairs) > 1 else {}

    series = Series("Retries", COLOURS["replaced"], over_time, view.calls(replaced=True))
    trend = card("Retries over time", time_chart(view, "retries", axis, [series], legend=False, height=240))
    summary = _tiles(view, pairs, sum(totals.values()))
    if len(pairs) == 1:
        return [top, summary, detail, trend, note]
    ranking = card(
        "Confused pairs",
        _pair_table(listed, trends, tool_link),
        about="Ranked by count and share together. Sort by either.",
    )
    return [
        top,
        summary,
        grid(card("From the first tool to the next", flow(pairs, tool_link)), trend),
        ranking,
        detail,
        note,
    ]


PAGE = Page("/retries", "Retries", layout, filters=(*SCOPE, "tool", "replacement"), refresh=True)
