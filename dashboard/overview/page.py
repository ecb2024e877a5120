"""The overview: what is going wrong, where, and since when."""

from ...core.calls.extent import axis_for
from ...core.figures.attention import needs_attention
from ...core.figures.counts import (
    Counts,
    counts_by_tool,
    counts_over_time,
    faults_of,
    previous_counts,
    summed,
    totals_of,
)
from ..components import button_link, card, grid, heading
from ..setup.no_calls import no_calls
from ..shell.view import Children, Page, View
from ..tools.listing import ToolLinks, heat_map_card, tool_table
from ..web.context import current
from .attention import attention_card
from .headline import headline_tiles, outcomes_card

_FINDINGS, _TOOLS = 6, 10


def layout(view: View) -> Children:
    where = view.where
    with current().engine.connect() as connection:
        tools = counts_by_tool(connection, where)
        if not tools:
            return [heading("Overview"), no_calls(connection, view)]
        totals = totals_of(tools)
        axis = axis_for(connection, where)
        buckets = counts_over_time(connection, where, axis)
        before = previous_counts(connection, where, view.now)
        faults = faults_of(connection, where, totals)
        findings = needs_attention(connection, where, axis, tools, faults, _FINDINGS)
    tool_link = ToolLinks(view, totals)
    causes = [finding.change for finding in findings if finding.change]
    all_tools = button_link(f"All {len(tools):,} tools" if len(tools) > 1 else "All tools", view.link("/tools"))
    return [
        heading("Overview", actions=button_link("CSV", view.api("/timeseries", format="csv"), download=True)),
        headline_tiles(view, Counts(**summed(map(vars, tools))), before, buckets),
        grid(
            attention_card(view, findings, tool_link),
            outcomes_card(view, axis, buckets, causes, height=330),
            widths="5fr 6fr",
        ),
        heat_map_card(faults, tool_link),
        card("Tools", tool_table(tools[:_TOOLS], tool_link), about="The worst first.", actions=all_tools),
    ]


PAGE = Page("/", "Overview", layout, refresh=True)
