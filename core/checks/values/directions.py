"""Whether the words around a place make it the start of a way, or its end."""

import re

from .assessments import Quote
from .parameters import Side
from .scene import Scene

_SHORT_ANSWER = 60  # characters
_LEADS = re.compile(
    r"\b(?:(?P<from>from|leaving|leave|departing|depart|out of)"
    r"|(?P<to>to|into|towards?|arriv\w+ (?:in|at)|visit|visiting|reach|destination is|(?:head\w*|bound|leaving) for))"
    r" (?:the |my |our |account )?\W?$"
)
_NO_DIRECTION = re.compile(
    r"\b(?:(?:closer?|near|nearer|next|been|(?:chang|updat|switch|set)\w*(?: \w+){0,4}) to|(?:far|away) from)"
    r" (?:the |my |our )?\W?$"
)
_ASKS = {
    "from": re.compile(r"\b(?:from|leav\w+|depart\w*|origin\w*)\b"),
    "to": re.compile(
        r"\b(?:destination|arriv\w+|where (?:\w+ ){0,4}(?:go|going|to|headed|heading) ?(?:to ?)?(?:\?|$|and))"
    ),
}


def gives_no_direction(quote: Quote) -> bool:
    """Whether the "to" or "from" before a name is that of "close to", "far from" or "change it to"."""
    return _NO_DIRECTION.search(quote.lead) is not None


def side_at(quote: Quote, scene: Scene) -> Side | None:
    """Which end the words around a value, or the question that it answers, make it."""
    passage = quote.passage
    if gives_no_direction(quote):
        return None
    if lead := _LEADS.search(quote.lead):
        return "from" if lead["from"] else "to"
    if passage.folded.startswith((" to ", " -> ", " → "), quote.end):
        return "from"
    question = scene.question_before(passage) if len(passage.text) < _SHORT_ANSWER else ""
    asked: list[Side] = [side for side in ("from", "to") if _ASKS[side].search(question)]
    return asked[0] if len(asked) == 1 else None
