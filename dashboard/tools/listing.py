"""Tools side by side: as a table, and as a heat map of their parameters."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from math import sqrt

from dash import html

from ...core.addresses import narrowed
from ...core.figures.counts import HANDFUL, Counts, Fault, Tool, ToolCounts
from ..components import COLOURS, Cell, Column, Row, card, count, empty, link, name, percent, rate, sparkline, table
from ..overview.headline import PROBLEMS
from ..shell.view import Children, View

_HEAT_ROWS, _HEAT_CELLS = 8, 5
_SHORT_TITLES = {
    "invalid": "Invalid",
    "accepted": "Accepted",
    "error": "Errors",
    "replaced": "Retries",
    "suspect": "Suspect",
}


class ToolLinks:
    """Links that name the service only where the tool's name needs it, so that it does not stay on as a filter."""

    def __init__(self, view: View, tools: Iterable[Tool]) -> None:
        self._view = view
        self._services = Counter(tool for _, tool in set(tools))

    def __call__(self, service: str, tool: str, path: str = "/tools", **more: object) -> str:
        named = {} if self._services[tool] == 1 else {"service": service}
        return self._view.link(path, **named, tool=tool, **more)


def parameter_name(parameter: str) -> Children:
    return name(parameter, "(whole call)")


def rate_cell(hits: int, total: int, to: str | None = None) -> Cell:
    """Sorts by rate, with those from a handful of calls after the rest."""
    return Cell(rate(hits, total, to), hits and (total >= 2 * HANDFUL) + hits / max(1, total))


def problem_columns(measures: Sequence[str], width: str = "116px") -> list[Column]:
    about = {measure: f"{problem.title}. {problem.about}." for measure, problem in PROBLEMS.items()}
    rates = [Column(_SHORT_TITLES[one], True, width, about[one], optional=one == "accepted") for one in measures]
    return [Column("Calls", True, "76px"), *rates]


def problem_cells(counts: Counts, measures: Sequence[str], calls: str) -> list[Cell]:
    """`calls` is the address of all of these calls."""
    rates = [rate_cell(getattr(counts, one), counts.calls, narrowed(calls, **PROBLEMS[one].filter)) for one in measures]
    return [Cell(link(count(counts.calls), calls), counts.calls), *rates]


def tool_table(
    tools: Sequence[ToolCounts],
    tool_link: ToolLinks,
    trends: Mapping[tuple[str, ...], Sequence[int]] | None = None,
    fold_after: int | None = None,
) -> Children:
    columns = [Column("Tool"), Column("Service", width="12%", optional=True), *problem_columns(list(PROBLEMS))]
    if trends is not None:
        columns.append(
            Column("Failures over time", width="140px", about="Invalid calls and other errors", optional=True)
        )
    rows = []
    for tool in tools:
        page = tool_link(tool.service, tool.tool)
        cells = [
            Cell([link(name(tool.tool), page), html.Small(tool.service, className="narrow-only clip")], tool.tool),
            html.Div(tool.service, className="clip muted", title=tool.service),
            *problem_cells(tool, list(PROBLEMS), tool_link(tool.service, tool.tool, "/calls")),
        ]
        if trends is not None:
            trend = trends.get((tool.service, tool.tool), ())
            cells.append(
                Cell(sparkline(trend, COLOURS["neutral"], least_top=HANDFUL) if any(trend) else None, sum(trend))
            )
        rows.append(Row(cells, page))
    return table(columns, rows, fold_after=fold_after)


def _heat(fault: Fault) -> float:
    """From 0 to 1. A quarter of calls is as hot as it gets, and a handful of calls stays pale."""
    return min(1, sqrt(4 * fault.calls / fault.tool_calls)) * min(1, fault.calls / HANDFUL)


def _heat_cell(fault: Fault, tool_link: ToolLinks) -> Children:
    figures = [html.Strong(percent(fault.calls / fault.tool_calls)), f" ({count(fault.calls)}) {fault.rule}"]
    return link(
        [parameter_name(fault.parameter), html.Span(figures, className="clip")],
        tool_link(fault.service, fault.tool, parameter=fault.parameter),
        className="cell",
        style={"--heat": f"{6 + 56 * _heat(fault):.0f}%"},
        title=f"{fault.calls:,} of {fault.tool_calls:,} calls break {fault.rule}",
    )


def heat_map_card(faults: Sequence[Fault], tool_link: ToolLinks) -> Children:
    """Tools share few parameters, so each row has columns of its own."""
    title = "Invalid arguments by tool and parameter"
    if not faults:
        return card(title, empty("No invalid arguments in this period"))
    worst: dict[Tool, dict[str, Fault]] = {}
    for fault in faults:
        worst.setdefault((fault.service, fault.tool), {}).setdefault(fault.parameter, fault)
    rows = []
    for (service, tool), parameters in list(worst.items())[:_HEAT_ROWS]:
        head = link([name(tool), html.Small(service, className="clip")], tool_link(service, tool), className="head")
        cells = [_heat_cell(fault, tool_link) for fault in list(parameters.values())[:_HEAT_CELLS]]
        rows.append(html.Div([head, *cells, *[html.Div(className="blank")] * (_HEAT_CELLS - len(cells))]))
    scale = html.Small(["0%", html.Span(className="heat-scale"), "25% of calls"], className="row")
    about = "Each tool’s worst parameters, with the rule that each breaks most."
    return card(title, html.Div(rows, className="heat-map"), about=about, actions=scale)
