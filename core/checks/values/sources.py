"""Find a value as it is written, with no grammar."""

import re

from ..text.words import find_phrase
from .arguments import Argument
from .assessments import Assessment, Quote, ruled_out
from .parameters import NEGATIVE_NAMES
from .passages import MOST_PARSED, Passage
from .replies import qualifies, refuses
from .scene import Scene

_ENDS_WORD = re.compile(r"[.,;:!?)>\"]*(?:\s|$)")


def duplicates_of(argument: Argument, scene: Scene) -> list[Argument]:
    """The call's other arguments that hold the same value."""
    same = [peer for peer in scene.arguments if peer.value == argument.value and peer.kind is argument.kind]
    return [peer for peer in same if peer.steps != argument.steps]


def quoted_outright(phrase: str, argument: Argument, scene: Scene) -> Quote | None:
    """The everyday case, which needs no grammar: the request has the value as it is, and takes nothing back."""
    passage = scene.request
    if not passage or (start := passage.folded.find(phrase)) < 0:
        return None
    text, end = passage.folded, start + len(phrase)
    if (start and text[start - 1] not in ' \n("#<') or not _ENDS_WORD.match(text, end) or end > MOST_PARSED:
        return None
    if passage.read(qualifies) or (scene.has_sides and duplicates_of(argument, scene)):
        return None
    return Quote(passage, start, end)


def refusal(argument: Argument, source: Quote, scene: Scene) -> Assessment | None:
    """The request names the value only to rule it out."""
    passage, parameter = source.passage, argument.parameter
    if passage is not scene.request or not refuses(passage, source.start) or parameter.side:
        return None
    once = passage.folded.count(passage.folded[source.start : source.end]) == 1
    return ruled_out(source) if once and parameter.words.isdisjoint(NEGATIVE_NAMES) else None


def find_literal(passage: Passage, phrase: str) -> Quote | None:
    at = find_phrase(passage.folded, phrase)
    return Quote(passage, at, at + len(phrase)) if at >= 0 else None


def find_source(scene: Scene, phrase: str) -> Quote | None:
    """The latest place where the user wrote the phrase, or else the latest where the model could have read it."""
    if scene.request and (quote := find_literal(scene.request, phrase)):
        return quote
    other = None
    for passage in scene.passages:
        wanted = passage.role == "user" or (
            other is None and (passage.role != "assistant" or passage.index < scene.asked_at)
        )
        if wanted and phrase in passage.folded and (quote := find_literal(passage, phrase)):
            if passage.role == "user":
                return quote
            other = quote
    return other
