"""Two values that the user did give, each in the other's place."""

import re

from .arguments import Argument
from .assessments import Assessment, Quote, shown
from .parameters import Side
from .replies import LONGEST_PROPOSAL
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
        (found[1], found[0] != argument.parameter.side)
        for argument, quote in zip((start, end), quotes, strict=True)
        if (found := _side_said(quote, scene))
    ]
    latest = max((quote.passage.index for quote, _ in said), default=None)
    if latest is None or not all(crossed for quote, crossed in said if quote.passage.index == latest):
        return False
    return scene.english and not _is_way_back(start, latest, scene) and not _is_one_leg(quotes, said)


def _is_way_back(start: Argument, since: int, scene: Scene) -> bool:
    """Whether the user has asked for the other direction, in the message that gave the ends or after it."""
    if any("return" in argument.parameter.words for argument in scene.arguments):
        return False
    has_other_legs = sum(peer.parameter.path == start.parameter.path for peer in scene.peers) > 1
    for passage in scene.user_passages:
        cue = _BOTH_WAYS.search(passage.folded) if passage.index >= since else None
        # "A round trip from A to B" still starts at A.
        if cue and (passage.index > since or has_other_legs or not cue[0].startswith("round")):
            return True
    return False


def _is_one_leg(quotes: tuple[Quote, Quote], said: list[tuple[Quote, bool]]) -> bool:
    """Whether the ends may be those of some other journey: a record gave one, or a long message names many."""
    from_records = all(quote.passage.role == "result" for quote in quotes)
    in_summary = any(quote.passage.role != "user" and len(quote.passage.text) > LONGEST_PROPOSAL for quote, _ in said)
    return in_summary or (from_records and len(said) < 2)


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
