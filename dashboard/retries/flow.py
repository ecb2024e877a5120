"""Confused pairs as a flow picture: first tools on the left, their replacements on the right."""

from collections.abc import Mapping, Sequence

from dash import html

from ...core.figures.model import ToolKey
from ...core.figures.retries import Pair
from ..components import count, element, link, name, plural
from ..shell.view import Children
from ..tools.listing import ToolLinks

_MOST_PAIRS = 8
_BAND = "M0 {0:.1f}C50 {0:.1f} 50 {1:.1f} 100 {1:.1f}V{3:.1f}C50 {3:.1f} 50 {2:.1f} 0 {2:.1f}z"
_HEIGHT, _LABEL = 240, 22  # pixels: of the picture, and the least that a tool's name needs


def _side(tools: Sequence[ToolKey], widths: Sequence[float]) -> tuple[dict[ToolKey, tuple[float, float]], list[float]]:
    """Each tool's top and height, and where each pair's band meets it."""
    heights = {tool: sum(width for other, width in zip(tools, widths, strict=True) if other == tool) for tool in tools}
    gap = (_HEIGHT - sum(heights.values())) / len(heights)
    nodes, top = {}, gap / 2
    for tool, height in heights.items():
        nodes[tool], top = (top, height), top + height + gap
    filled = {tool: top for tool, (top, _) in nodes.items()}
    meetings = []
    for tool, width in zip(tools, widths, strict=True):
        meetings.append(filled[tool])
        filled[tool] += width
    return nodes, meetings


def _names(
    nodes: Mapping[ToolKey, tuple[float, float]], pairs: Sequence[Pair], side: str, tool_link: ToolLinks
) -> Children:
    names = []
    for (service, tool), (top, height) in nodes.items():
        retries = sum(pair.calls for pair in pairs if (pair.service, getattr(pair, side)) == (service, tool))
        names.append(
            link(
                [name(tool), html.Small(count(retries))], tool_link(service, tool), style={"top": top, "height": height}
            )
        )
    return html.Div(names)


def flow(pairs: Sequence[Pair], tool_link: ToolLinks) -> Children:
    pairs = pairs[:_MOST_PAIRS]
    scale = (_HEIGHT - _LABEL * len(pairs)) / sum(pair.calls for pair in pairs)
    widths = [max(2, pair.calls * scale) for pair in pairs]
    left, starts = _side([ToolKey(pair.service, pair.tool) for pair in pairs], widths)
    right, ends = _side([ToolKey(pair.service, pair.replacement) for pair in pairs], widths)
    bands = []
    for pair, width, start, end in zip(pairs, widths, starts, ends, strict=True):
        path = _BAND.format(start, end, start + width, end + width)
        to = tool_link(pair.service, pair.tool, "/retries", replacement=pair.replacement)
        about = element("title", {}, f"{pair.tool} → {pair.replacement}: {plural(pair.calls, 'retry', 'retries')}")
        bands.append(element("a", {"href": to, "data-to": to}, element("path", {"d": path}, about)))
    first, then = _names(left, pairs, "tool", tool_link), _names(right, pairs, "replacement", tool_link)
    picture = element("svg", {"viewBox": f"0 0 100 {_HEIGHT}", "preserveAspectRatio": "none"}, bands)
    return html.Div([first, picture, then], className="flow", style={"height": _HEIGHT})
