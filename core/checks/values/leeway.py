"""How people leave a choice to the model: "after 5pm", "any other day", "it doesn't matter"."""

import re
from typing import NamedTuple

from ..text.words import SHORT_NOT, stems
from .assessments import Quote
from .framing import own_words
from .passages import Passage
from .scene import Scene

TIME_NOUNS = stems("time hour slot")
DAY_NOUNS = stems("day date")

_BEFORE_BOUND = re.compile(
    r"\b(?:after|before|by|until|till|under|over|above|below|within|between|than|least|most|up to|max\w*|min(?:imum)?"
    r"|past|or|between (?:the )?\S+(?: \S+)? (?:and|to|-)) (?:the )?$"
    r"|\bbetween (?:the )?\w+-$"
)
_OR_ANOTHER = re.compile(r" or (?:\d|so\b|later|earlier|after|before|more|less)")

_NOUNS = r"(?P<nouns>[a-z]+(?:(?:/| or | and | )[a-z]+)?)"
_OPENS_A_CHOICE = (
    re.compile(rf"\bany(?: other| of the(?: other| remaining)?)? {_NOUNS}"),
    re.compile(rf"\b(?:another|other|different|alternative|whatever|whichever|next available) {_NOUNS}"),
    re.compile(rf"\b(?:flexible (?:with|on|about)|(?:care|mind|fussy) (?:about|which|what))(?: the)? {_NOUNS}"),
    re.compile(rf"\b(?:what|which) {_NOUNS} (?:\w+ ){{0,4}}(?:available|open|free|left)\b"),
    re.compile(rf"\b(?P<nouns>[a-z]+) (?:(?:is|are) flexible|do(?:es)?(?: not|{SHORT_NOT}) matter)"),
    re.compile(r"\b(?:any|some)(?P<nouns>time|day)\b"),
)
_OPENS_THE_TIME = re.compile(
    r"\b(?:(?:after|before) that|later (?:in the day|that day|on)|(?:any|some)thing (?:later|earlier))\b"
)
_OPENS_EVERY_CHOICE = re.compile(
    r"\b(?:(?:anything|something|whatever(?: is|'s)?) (?:else )?(?:that(?:'s| is)? )?(?:available|open|free)"
    r"(?! (?:for|at|on|in|from)\b)"
    r"|open to anything|i(?:'m| am) flexible(?! (?:with|on|about))|whenever)\b"
)
_NARROWS = re.compile(r"any[^.?!]{0,20}\b(?:after|before|between|but)\b[^.?!]{0,30}")  # "any time after Friday at 2"
_DENIES = re.compile(rf"(?:\b(?:no|not|without)|{SHORT_NOT})(?: want| need)? $")  # "no other day"
_SHRUGS = re.compile(
    rf"(?:\bnot|{SHORT_NOT}) (?:really )?(?:matter|care|mind)\b"
    r"|\b(?:no preference|up to you|you (?:choose|pick|decide)|any(?:thing| of them)? (?:is|will|would|works))\b"
)


class _Opening(NamedTuple):
    place: int
    nouns: frozenset[str] | None  # the stems of what may be chosen, or None for anything


def is_bound(quote: Quote) -> bool:
    """Whether the user's words are like "after 5pm", "under $100" or "8 or 9", and so ask for no one value."""
    passage = quote.passage
    return passage.role == "user" and bool(
        _BEFORE_BOUND.search(quote.lead) or _OR_ANOTHER.match(passage.folded, quote.end)
    )


def _openings(passage: Passage) -> list[_Opening]:
    text = passage.read(own_words)
    named = [found for pattern in _OPENS_A_CHOICE for found in pattern.finditer(text)]
    named = [found for found in named if not _DENIES.search(passage.before(found.start()))]
    openings = [_Opening(found.start(), stems(found["nouns"])) for found in named]
    openings += [_Opening(found.start(), TIME_NOUNS) for found in _OPENS_THE_TIME.finditer(text)]
    return openings + [_Opening(found.start(), None) for found in _OPENS_EVERY_CHOICE.finditer(text)]


def _places_that_open(passage: Passage, names: frozenset[str], scene: Scene) -> list[int]:
    places = [place for place, nouns in passage.read(_openings) if nouns is None or nouns & names]
    shrug = _SHRUGS.search(passage.read(own_words))
    return [*places, shrug.start()] if shrug and stems(scene.question_before(passage)) & names else places


def is_opened_after(said: Quote, names: frozenset[str], scene: Scene) -> bool:
    """Whether the user has since left the choice to the model. `names` are the stems that they might call it by."""
    if names & DAY_NOUNS:
        names |= DAY_NOUNS
    since = [passage for passage in scene.spoken if passage.index >= said.passage.index and scene.binds(passage)]
    return any(
        passage is not said.passage or place > said.start or _NARROWS.fullmatch(passage.folded, place, said.start)
        for passage in since
        for place in _places_that_open(passage, names, scene)
    )
