"""Two values that the user did give, each in the other's place."""

import re
from datetime import date

from .arguments import Argument
from .findings import Finding, Quote, shown
from .parameters import Side
from .scene import Scene
from .trail import find_literal

_LEADS = re.compile(
    r"\b(?:(?P<from>from|leaving|leave|departing|depart|out of)"
    r"|(?P<to>to|into|towards?|arriv\w+ (?:in|at)|visit|visiting|reach|destination is|(?:head\w*|bound|leaving) for))"
    r" (?:the |my |our |account )?\W?$"
)
_ASKS = {
    "from": re.compile(r"\b(?:from|leav\w+|depart\w*|origin\w*)\b"),
    "to": re.compile(
        r"\b(?:destination|arriv\w+|where (?:\w+ ){0,4}(?:go|going|to|headed|heading) ?(?:to ?)?(?:\?|$|and))"
    ),
}
_BOTH_WAYS = re.compile(r"\b(?:back|return\w*|round.?trip|reverse|other way|vice versa|opposite|undo|refund|revert)\b")


def _side_at(quote: Quote, scene: Scene) -> Side | None:
    line = quote.line
    if lead := _LEADS.search(line.before(quote.start)):
        return "from" if lead["from"] else "to"
    if line.folded.startswith((" to ", " -> ", " → "), quote.end):
        return "from"
    asked: list[Side] = [side for side in ("from", "to") if _ASKS[side].search(scene.question_before(line))]
    return asked[0] if len(asked) == 1 and len(line.text) < 60 else None


def _side_said(source: Quote, scene: Scene) -> tuple[Side, Quote] | None:
    """Which end the value was last called."""
    phrase = source.line.folded[source.start : source.end]
    for line in scene.lines:
        if line.role in ("user", "assistant") and line.index <= scene.asked_at and phrase in line.folded:
            if (quote := find_literal(line, phrase)) and (side := _side_at(quote, scene)):
                return side, quote
    return None


def _swapped(start: Argument, end: Argument, quotes: tuple[Quote, Quote], scene: Scene) -> bool:
    days = [getattr(argument.meaning, "day", None) for argument in (start, end)]
    if isinstance(days[0], date) and isinstance(days[1], date):
        return days[0] > days[1] and not start.parameter.words & {"old"}
    said = [_side_said(quote, scene) for quote in quotes]
    sides = [found and found[0] for found in said]
    if sides[0] == "from" or sides[1] == "to" or not any(sides):
        return False
    since = min(found[1].line.index for found in said if found)
    if any(_BOTH_WAYS.search(line.folded) for line in scene.user_lines if line.index >= since) and not (
        all(sides) and since == scene.asked_at and _only_call(start, scene)
    ):
        return False
    return scene.english


def _only_call(start: Argument, scene: Scene) -> bool:
    return sum(peer.parameter.path == start.parameter.path for peer in scene.peers) == 1


def mark_swaps(scene: Scene, findings: list[Finding]) -> None:
    ends = [
        (number, argument, quote)
        for number, argument in enumerate(scene.arguments)
        if argument.parameter.side and findings[number].verdict == "match" and (quote := findings[number].quote)
    ]
    for first, start, start_quote in ends:
        for second, end, end_quote in ends:
            paired = (start.parameter.side, end.parameter.side) == ("from", "to") and start.kind is end.kind
            if not paired or start.steps[:-2] != end.steps[:-2] or start.value == end.value:
                continue
            if _positions(start) == _positions(end) and _swapped(start, end, (start_quote, end_quote), scene):
                reason = (
                    f"{start.parameter.path} and {end.parameter.path} are swapped: "
                    f"it should be from {shown(end.value)} to {shown(start.value)}."
                )
                findings[first] = Finding("mismatch", reason, start_quote)
                findings[second] = Finding("mismatch", reason, end_quote)


def _positions(argument: Argument) -> list[int]:
    """The legs of a journey are items of an array, and each has its own two ends."""
    return [step for step in argument.steps if isinstance(step, int)]
