"""Find a value as it is written, with no grammar."""

import re

from ..text.words import find_phrase
from .assessments import Quote
from .passages import Passage
from .scene import Scene

_BEFORE_WORD = ' \n("#<'
_AFTER_WORD = re.compile(r"[.,;:!?)>\"]*(?:\s|$)")


def quoted_in_request(scene: Scene, phrase: str) -> Quote | None:
    """Where the user's last message has the phrase on its own, and not as a part of "ORD-12" or "12.5"."""
    request = scene.request
    start = request.folded.find(phrase)
    end = start + len(phrase)
    if start < 0 or (start > 0 and request.folded[start - 1] not in _BEFORE_WORD):
        return None
    return Quote(request, start, end) if _AFTER_WORD.match(request.folded, end) else None


def find_literal(passage: Passage, phrase: str) -> Quote | None:
    """Where the passage has the phrase as whole words."""
    start = find_phrase(passage.folded, phrase)
    return Quote(passage, start, start + len(phrase)) if start >= 0 else None


def find_source(scene: Scene, phrase: str) -> Quote | None:
    """The latest place where the user wrote the phrase, or else the latest where the model could have read it."""
    if quote := find_literal(scene.request, phrase):
        return quote
    for passages in (scene.user_passages, scene.passages):
        for passage in passages:
            if phrase in passage.folded and (quote := find_literal(passage, phrase)):
                return quote
    return None
