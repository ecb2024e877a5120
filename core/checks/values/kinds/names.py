"""People, places, titles and categories: short text that the user, not the model, is meant to choose."""

import json
import re

from msgspec import Struct

from ....jsontext import Json
from ..arguments import Argument
from ..findings import CHOSEN, Finding, Quote, match, outdated, unchecked, unsupported
from ..grammar.dates import read_dates
from ..lines import Line, line_of
from ..parameters import Parameter
from ..scene import Scene
from ..spelling import find_loosely, proper_names, words_of
from ..trail import corrects, find_literal, find_source
from ..words import fold, vocabulary

RANK = 60

_LONGEST = 80
_WHO_OR_WHERE = vocabulary("city town location place destination origin address recipient person contact customer")
_INFERRED = vocabulary(
    "country state region province language lang locale currency zone timezone tz symbol ticker unit units"
)
_CREATES = vocabulary("create new make generate save write")
_TECHNICAL = re.compile(r"[_/\\<>{}=*@]|\w\.\w{2}|[a-z][A-Z].*[a-z][A-Z]")
_PREPOSITION = re.compile(r"\b(in|near|around|at|to|from|by|with|for|see|called|named) (?:the )?$")
_SAME_ROLE = {"near": "in", "around": "in"}


class Name(Struct):
    text: str  # folded
    words: list[str]


def read(value: Json, parameter: Parameter) -> Name | None:
    if not isinstance(value, str) or parameter.written or len(value) > _LONGEST:
        return None
    text = fold(value.strip())
    words = words_of(text)
    return Name(text, words) if 0 < len(words) <= 10 else None


def _respelled(argument: Argument, scene: Scene) -> Quote | None:
    name = argument.meaning
    escaped = json.dumps(argument.value)[1:-1].lower()  # as a JSON result spells "Zoë"
    if escaped != name.text and (quote := find_source(scene, escaped)):
        return quote
    # In "Paris, France" the model added the rest.
    first = words_of(name.text.partition(",")[0]) or name.words
    if first != name.words and (quote := find_source(scene, " ".join(first))):
        return quote
    for line in scene.lines:
        if line.role == "user" or (line.role == "assistant" and line.index < scene.asked_at and len(first) > 1):
            if quote := find_loosely(line, first):
                return quote
        elif line.role != "assistant" and len(first) > 1 and all(word in line.folded for word in first):
            quotes = [quote for word in first if (quote := find_literal(line, word))]
            start, end = min((q.start for q in quotes), default=0), max((q.end for q in quotes), default=0)
            if len(quotes) == len(first) and end - start < 3 * _LONGEST:
                return Quote(line, start, end)
    return None


def _role(line: Line, start: int) -> str | None:
    found = _PREPOSITION.search(line.before(start, 12))
    return found and _SAME_ROLE.get(found[1], found[1])


def _replacement(argument: Argument, source: Quote, scene: Scene) -> Quote | None:
    """A name that the user gave later in the same role ("in Oslo", then "in Bergen"), and no argument uses."""
    name, role = argument.meaning, _role(source.line, source.start)
    if role is None:
        return None
    for line in scene.lines:
        if line.index <= source.line.index or (
            line.role != "system" and line.index <= scene.asked_at and scene.binds(line) and name.text in line.folded
        ):
            return None
        if line.role != "user":
            continue
        for span in line.read(proper_names):
            quote = Quote(line, span.start, span.end)
            if (
                _role(line, span.start) == role
                and (corrects(line) or role in ("in", "from", "to"))
                and not _is_used(quote, scene)
            ):
                return None if find_loosely(line, name.words) else quote
    return None


def _is_used(quote: Quote, scene: Scene) -> bool:
    said = line_of(quote.text)
    if said.read(read_dates):
        return True
    texts = [words_of(fold(peer.value[:500])) for peer in scene.peers if isinstance(peer.value, str)]
    return any(words and (find_loosely(said, words[:10]) or said.folded in " ".join(words)) for words in texts)


def check(argument: Argument, scene: Scene) -> Finding:
    parameter, value = argument.parameter, argument.value.strip()
    if quote := find_source(scene, argument.meaning.text) or _respelled(argument, scene):
        if quote.line.index < scene.asked_at and not scene.research and (later := _replacement(argument, quote, scene)):
            return outdated(later, quote)
        return match(quote)
    if not parameter.words.isdisjoint(_INFERRED) or (value.isupper() and len(value) < 6):
        return unchecked("It is a code or a fact that the model is expected to know.")
    names_new_thing = parameter.head == "name" and not _CREATES.isdisjoint(parameter.tool_words)
    proper = value[0].isupper() or parameter.head in _WHO_OR_WHERE
    if not proper or names_new_thing or _TECHNICAL.search(value):
        return CHOSEN
    return unsupported(value)


def differ(sent: Argument, stored: Argument) -> bool:
    """Tools put names in their own form, so only one that was cut off in the middle of a word counts."""
    whole, kept = sent.meaning.text, stored.meaning.text
    return (
        len(kept) >= 8 and whole.startswith(kept) and whole[len(kept) - 1 : len(kept) + 1].isalpha() and whole != kept
    )
