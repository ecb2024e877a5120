"""Wrong-tool retries: which tools the model confuses, how often, and at what cost."""

from collections.abc import Sequence

from dash import html

from ...core.figures import service
from ...core.figures.retries import Pair
from ...core.figures.service import PairInFull
from ...core.figures.trends import Trends
from ...core.model import UNKNOWN_TOOL, Definition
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

_MOST_PAIRS = 100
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


def _pair_table(pairs: Sequence[Pair], trends: Trends, tool_link: ToolLinks) -> Children:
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
            Cell(sparkline(trends.get(pair.key, ()), COLOURS["replaced"], least_top=5), pair.calls),
        ]
        rows.append(Row(cells, page))
    return table(columns, rows, fold_after=10)


def _description(tool: str, definition: Definition | None) -> str:
    if tool == UNKNOWN_TOOL:
        return "The model made up the name of a tool."
    if definition is None:
        return "No definition was seen."
    return shown(definition.description, 1500) or "It has no description."


def _pair_card(view: View, found: PairInFull, tool_link: ToolLinks, about: str) -> Children:
    pair = found.pair

    def described(role: str, tool: str, definition: Definition | None) -> Children:
        title = html.Div([html.Small(role), link(name(tool), tool_link(pair.service, tool))], className="row")
        return html.Div([title, html.P(_description(tool, definition), dir="auto")], className="description")

    both = [described("First called", pair.tool, found.first), described("Then called", pair.replacement, found.second)]
    every = tool_link(pair.service, pair.tool, "/calls", replacement=pair.replacement)
    return card(
        [name(pair.tool), " → ", name(pair.replacement)],
        html.Div(both, className="descriptions"),
        call_table(view, found.where, found.examples),
        about=about,
        actions=button_link(f"All {plural(pair.calls, 'call')}" if pair.calls > 1 else "See the call", every),
    )


def _fallback_notes(view: View, fallbacks: Sequence[Pair], tool_link: ToolLinks) -> list[Children]:
    """Say which retries are not counted as confusion, and why."""
    verb = "Leaves out" if view.where.replacement is None else "Includes"

    def retries_of(pairs: Sequence[Pair]) -> str:
        return plural(sum(pair.calls for pair in pairs), "retry", "retries")

    notes = []
    if expected := [pair for pair in fallbacks if pair.expected]:
        words = f"{verb} {retries_of(expected)} of pairs that a reviewer marked as expected. "
        notes.append(html.P([words, link("Review", view.link("/review/results"))], className="muted"))
    if routine := [pair for pair in fallbacks if pair.routine]:
        links = [
            link(
                [name(pair.tool), " → ", name(pair.replacement)],
                tool_link(pair.service, pair.tool, "/retries", replacement=pair.replacement),
            )
            for pair in routine[:_MOST_PAIRS]
        ]
        words = f"{verb} {retries_of(routine)} of pairs that the traffic shows to be routine fallbacks:"
        notes.append(html.P([html.Span(words), *links], className="muted row"))
    return notes


def layout(view: View) -> Children:
    top = heading("Wrong-tool retries", _ABOUT, button_link("CSV", view.api("/retries", format="csv"), download=True))
    found = service.retries(current(), view.where, _MOST_PAIRS)
    if found is None:
        return [top, no_calls(view)]
    pairs, calls, tool_link = found.pairs, sum(found.calls_by_tool.values()), ToolLinks(view, found.calls_by_tool)
    notes = _fallback_notes(view, found.fallbacks, tool_link)
    if found.worst is None:
        nothing = empty("No wrong-tool retries in this period", f"None was found among {plural(calls, 'call')}.")
        return [top, card(None, nothing), notes]

    summary = _tiles(view, pairs, calls)
    series = Series("Retries", COLOURS["replaced"], found.over_time, view.calls(replaced=True))
    trend = card("Retries over time", time_chart(view, "retries", found.axis, [series], legend=False, height=240))
    question = "Do the descriptions say when to use which?"
    if len(pairs) == 1:
        return [top, summary, _pair_card(view, found.worst, tool_link, question), trend, notes]
    ranking = card(
        "Confused pairs",
        _pair_table(pairs[:_MOST_PAIRS], found.trends, tool_link),
        about="Ranked by count and share together. Sort by either.",
    )
    return [
        top,
        summary,
        grid(card("From the first tool to the next", flow(pairs, tool_link)), trend),
        ranking,
        _pair_card(view, found.worst, tool_link, f"The worst pair. {question}"),
        notes,
    ]


PAGE = Page("/retries", "Retries", layout, filters=(*SCOPE, "tool", "replacement"), refresh=True)
