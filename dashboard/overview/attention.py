"""What needs attention, in plain sentences."""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta, tzinfo
from string import Formatter

from dash import html

from ...core.figures.attention import Finding
from ...core.filters import range_length
from ...core.model import UNDECLARED
from ..components import COLOURS, card, element, empty, link, moment, name, percent, plural, shown
from ..shell.view import Children, View
from ..tools.listing import ToolLinks
from .headline import change_words

_SENTENCES = {
    "invalid": "{tool} gets an invalid {parameter} in {rate} of calls",
    "error": "{tool} fails in {rate} of calls",
    "unknown_tool": "The model asks {service} for a tool that does not exist in {rate} of calls",
    "replaced": "{tool} is given up for {replacement} in {rate} of calls",
    "suspect": "{tool} runs with a suspect {parameter} in {rate} of calls",
}
_WHOLE_CALL = "{tool} gets invalid arguments in {rate} of calls"
_INVENTED = "{tool} is sent a parameter that it does not have in {rate} of calls"
_MISSING = "{tool} is called without {parameter} in {rate} of calls"


def _template(finding: Finding) -> str:
    if finding.kind != "invalid":
        return _SENTENCES[finding.kind]
    special = {"": _WHOLE_CALL, UNDECLARED: _INVENTED}.get(finding.parameter or "")
    return special or (_MISSING if finding.rule == "required" else _SENTENCES["invalid"])


def _words(
    finding: Finding, zone: tzinfo, named: Callable[[str], Children], stressed: Callable[[str], Children]
) -> Iterator[Children]:
    for text, field, _, _ in Formatter().parse(_template(finding)):
        yield text
        if field:
            yield (
                stressed(percent(finding.calls / finding.tool_calls))
                if field == "rate"
                else named(getattr(finding, field))
            )
    before = percent(finding.rate_before or 0)
    if finding.change:
        yield f" since {change_words(finding.change)}, up from {before}"
    elif finding.since:
        yield f" since {moment(finding.since, zone)}, against {before} earlier in the period"
    yield "."


def sentence_of(finding: Finding, zone: tzinfo) -> str:
    return "".join(_words(finding, zone, str, str))


def _closer(view: View, finding: Finding) -> dict[str, str]:
    """A shorter period, in which a rise and the calm before it can both be seen."""
    if not (finding.since and view.range):
        return {}
    longest = range_length(view.range) or timedelta.max
    lengths = {text: range_length(text) or timedelta.max for text in ("6h", "24h", "7d")}
    return next(
        ({"range": text} for text, length in lengths.items() if 3 * (view.now - finding.since) <= length < longest), {}
    )


def _item(view: View, finding: Finding, tool_link: ToolLinks) -> Children:
    if finding.kind == "replaced":
        to = tool_link(finding.service, finding.tool, "/retries", replacement=finding.replacement)
    elif finding.kind == "suspect":
        to = tool_link(finding.service, finding.tool, "/calls", suspect_parameter=finding.parameter)
    else:
        focus = {"parameter": finding.parameter, "rule": finding.rule}
        to = tool_link(finding.service, finding.tool, **focus, **_closer(view, finding))
    facts = [
        shown(finding.service, 32),
        finding.rule,
        f"{finding.calls:,} of {plural(finding.tool_calls, 'call')}",
        finding.change and f"from {moment(finding.change.time, view.zone)}",
    ]
    rising = html.Span("Rising", className="rising") if finding.since else None
    parts = [
        html.Div(list(_words(finding, view.zone, name, html.Strong))),
        html.Small([rising, " · ".join(fact for fact in facts if fact)], className="clip"),
    ]
    return element("li", {"key": to + finding.kind}, link(parts, to, style={"--tone": COLOURS[finding.kind]}))


def attention_card(view: View, findings: Sequence[Finding], tool_link: ToolLinks) -> Children:
    if not findings:
        return card("Needs attention", empty("Nothing does", "No call failed or was flagged in this period."))
    return card(
        "Needs attention", html.Ol([_item(view, finding, tool_link) for finding in findings], className="findings")
    )
