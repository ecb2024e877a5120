"""Find a value as it is written, with no grammar."""

import re

from ..text.words import find_phrase
from .arguments import Argument
from .findings import Finding, Quote, ruled_out
from .lines import MOST_PARSED, Line
from .parameters import NEGATIVE_NAMES
from .replies import qualifies, refuses
from .scene import Scene

_ENDS_WORD = re.compile(r"[.,;:!?)>\"]*(?:\s|$)")


def twins_of(argument: Argument, scene: Scene) -> list[Argument]:
    """The other end of a range or a route, where both hold one value."""
    return [peer for peer in scene.arguments if peer.value == argument.value and peer is not argument]


def quoted_outright(phrase: str, argument: Argument, scene: Scene) -> Quote | None:
    """The everyday case, which needs no grammar: the request has the value as it is, and takes nothing back."""
    line = scene.request
    if not line or (start := line.folded.find(phrase)) < 0:
        return None
    text, end = line.folded, start + len(phrase)
    if (start and text[start - 1] not in ' \n("#<') or not _ENDS_WORD.match(text, end) or end > MOST_PARSED:
        return None
    if line.read(qualifies) or (scene.has_sides and twins_of(argument, scene)):
        return None
    return Quote(line, start, end)


def refusal(argument: Argument, source: Quote, scene: Scene) -> Finding | None:
    """The request names the value only to rule it out."""
    line, parameter = source.line, argument.parameter
    if line is not scene.request or not refuses(line, source.start) or parameter.side:
        return None
    once = line.folded.count(line.folded[source.start : source.end]) == 1
    return ruled_out(source) if once and parameter.words.isdisjoint(NEGATIVE_NAMES) else None


def find_literal(line: Line, phrase: str) -> Quote | None:
    at = find_phrase(line.folded, phrase)
    return Quote(line, at, at + len(phrase)) if at >= 0 else None


def find_source(scene: Scene, phrase: str) -> Quote | None:
    """The latest place where the user wrote the phrase, or else the latest where the model could have read it."""
    if scene.request and (quote := find_literal(scene.request, phrase)):
        return quote
    other = None
    for line in scene.lines:
        wanted = line.role == "user" or (other is None and (line.role != "assistant" or line.index < scene.asked_at))
        if wanted and phrase in line.folded and (quote := find_literal(line, phrase)):
            if line.role == "user":
                return quote
            other = quote
    return other
