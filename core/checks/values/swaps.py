"""Two values that the user did give, each in the other's place."""

import re

from .arguments import Argument
from .assessments import Assessment, Quote, shown
from .parameters import Side
from .scene import Scene
from .sources import find_literal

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
    passage = quote.passage
    if lead := _LEADS.search(passage.before(quote.start)):
        return "from" if lead["from"] else "to"
    if passage.folded.startswith((" to ", " -> ", " → "), quote.end):
        return "from"
    asked: list[Side] = [side for side in ("from", "to") if _ASKS[side].search(scene.question_before(passage))]
    return asked[0] if len(asked) == 1 and len(passage.text) < 60 else None


def _side_said(source: Quote, scene: Scene) -> tuple[Side, Quote] | None:
    """Which end the value was last called."""
    phrase = source.passage.folded[source.start : source.end]
    for passage in scene.spoken:
        if (quote := find_literal(passage, phrase)) and (side := _side_at(quote, scene)):
            return side, quote
    return None


def _swapped(start: Argument, end: Argument, quotes: tuple[Quote, Quote], scene: Scene) -> bool:
    first, last = (getattr(argument.meaning, "day", None) for argument in (start, end))
    names = start.parameter.words ^ end.parameter.words
    if first != last:
        return bool(first and last and first > last) and not names & {"old", "new"}
    if names == {"min", "max"} and hasattr(start.meaning, "number"):
        return start.meaning.number > end.meaning.number
    said = [
        (found[1].passage.index, found[0] != argument.parameter.side)
        for argument, quote in zip((start, end), quotes, strict=True)
        if (found := _side_said(quote, scene))
    ]
    latest = max((index for index, _ in said), default=None)
    if latest is None or not all(crossed for index, crossed in said if index == latest):
        return False
    # One call can be the way there and another the way back.
    legs = sum(peer.parameter.path == start.parameter.path for peer in scene.peers)
    has_return = any("return" in argument.parameter.words for argument in scene.arguments)
    passages = [
        passage for passage in scene.user_passages if passage.index > latest or (passage.index == latest and legs > 1)
    ]
    turned_round = not has_return and any(_BOTH_WAYS.search(passage.folded) for passage in passages)
    return not turned_round and scene.english


def mark_swaps(scene: Scene, assessments: list[Assessment]) -> None:
    ends = [
        (number, argument, quote)
        for number, argument in enumerate(scene.arguments)
        if argument.parameter.side and assessments[number].verdict == "match" and (quote := assessments[number].quote)
    ]
    for first, start, start_quote in ends:
        for second, end, end_quote in ends:
            paired = (start.parameter.side, end.parameter.side) == ("from", "to") and start.kind is end.kind
            if not paired or start.value == end.value:
                continue
            if _positions(start) == _positions(end) and _swapped(start, end, (start_quote, end_quote), scene):
                reason = (
                    f"{start.parameter.path} and {end.parameter.path} are swapped: "
                    f"it should be from {shown(end.value)} to {shown(start.value)}."
                )
                assessments[first] = Assessment("mismatch", reason, start_quote)
                assessments[second] = Assessment("mismatch", reason, end_quote)


def _positions(argument: Argument) -> list[int]:
    """The legs of a journey are items of an array, and each has its own two ends."""
    return [step for step in argument.steps if isinstance(step, int)]
