"""One tool's page."""

from dash import html
from msgspec.structs import replace

from ...core.addresses import narrowed
from ...core.figures import service
from ...core.figures.model import Dimension, ToolFigures
from ...core.figures.service import ToolInFull
from ...core.filters import Filter, filter_from
from ...core.model import UNKNOWN_TOOL
from ..components import button_link, card, grid, heading, name, plural, shown
from ..overview.attention import problem_list
from ..overview.headline import headline_tiles, outcomes_card
from ..shell.view import Children, View
from ..web.context import current
from .details import (
    COMPARED,
    comparison_card,
    latency_card,
    other_errors_card,
    rollouts_line,
    schema_card,
    schema_rollout_card,
)
from .errors import (
    error_messages_card,
    error_rates_card,
    invalid_card,
    invented_names_card,
    recovery_card,
    values_card,
)
from .listing import ToolLinks
from .set_aside import set_aside_card

_PROBLEMS_IN_SIGHT = 4


def _focus(view: View) -> dict[str, str]:
    """The parameter and rule that the URL picks out. They narrow the chart and the values, not the whole page."""
    return {field: view.query[field] for field in ("parameter", "rule") if field in view.query}


def _heading(view: View, tool: ToolFigures, found: ToolInFull) -> Children:
    about: list[Children] = [html.Strong(shown(tool.service, 80))]
    if (definition := found.facts.definition) and definition.description:
        about += [" · ", html.Bdi(shown(definition.description, 240))]
    focus = _focus(view)
    actions = [
        button_link("See the calls", narrowed(view.calls(), **focus) if focus else view.calls()),
        button_link("CSV", view.api("/errors", format="csv", **focus), download=True),
    ]
    return heading(name(tool.tool), about, actions)


def _problems_card(view: View, tool: ToolFigures, found: ToolInFull) -> Children:
    if not found.problems:
        return None
    tool_link = ToolLinks(view, [tool.key])
    first, rest = found.problems[:_PROBLEMS_IN_SIGHT], found.problems[_PROBLEMS_IN_SIGHT:]
    body = [problem_list(view, first, tool_link)]
    if rest:
        more = html.Summary(plural(len(rest), "more problem"))
        body.append(html.Details([more, problem_list(view, rest, tool_link)], className="more-findings"))
    return card("Problems", html.Div(body, className="two-abreast"), about="Rising ones first, then the worst.")


def _invalid_arguments(view: View, focus: Filter, found: ToolInFull, beside: Children) -> Children:
    """Two rows of cards, with room for one more `beside` the table."""
    invalid = [entry.problem for entry in found.problems if entry.problem.kind == "invalid"]
    chosen = [one for one in invalid if focus.parameter in (None, one.parameter) and focus.rule in (None, one.rule)]
    chart = error_rates_card(view, found.headline, chosen, found.invalid_trends, found.facts.rollouts)
    return [grid(chart, values_card(view, found.failures)), grid(invalid_card(view, invalid), beside)]


def tool_page(view: View, tool: ToolFigures) -> Children:
    picked = filter_from(_focus(view))
    focus = replace(view.where, parameter=picked.parameter, rule=picked.rule)
    asked = view.query.get("by")
    dimension: Dimension = asked if asked in COMPARED else "model"
    found = service.tool_in_full(current(), focus, tool, dimension)
    facts = found.facts

    title, problems = _heading(view, tool, found), _problems_card(view, tool, found)
    outcomes = outcomes_card(view, found.headline, facts.rollouts, height=220)
    comparison = comparison_card(view, dimension, found.groups)
    if tool.tool == UNKNOWN_TOOL:
        return [
            title,
            problems,
            set_aside_card(tool.key),
            grid(invented_names_card(found.failures), outcomes),
            comparison,
        ]

    changed = schema_rollout_card(view, found.schema_rollout) if found.schema_rollout else None
    if not tool.invalid:
        charts = [outcomes, changed]
    elif changed:
        charts = [_invalid_arguments(view, focus, found, beside=changed), outcomes]
    else:
        charts = _invalid_arguments(view, focus, found, beside=outcomes)
    return [
        title,
        rollouts_line(view, facts.rollouts),
        headline_tiles(view, found.headline),
        problems,
        set_aside_card(tool.key),
        charts,
        recovery_card(found.failures),
        error_messages_card(found.failures),
        comparison,
        grid(other_errors_card(view, tool.calls, facts), latency_card(facts.latencies)),
        schema_card(view, tool.service, facts.definition),
    ]
