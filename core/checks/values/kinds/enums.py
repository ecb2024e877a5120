"""One of the options that the definition lists. It is suspect only where the user named another."""

import re
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from ....jsontext import Json
from ...text.words import STOP_WORDS, fold, name_words, stem, stems, vocabulary
from ..arguments import Argument
from ..assessments import CHOSEN, Assessment, Quote, match, mismatch
from ..parameters import Parameter
from ..passages import MOST_PARSED, Passage
from ..replies import picked
from ..scene import Scene
from ..sources import find_literal, quoted_outright, refusal
from ..spelling import find_loosely, words_of
from ..trails import Trail

RANK = 50

_MOST_OPTIONS = 100
_HOW_NOT_WHAT = vocabulary("mode action method operation command op format sort order direction output encoding by")
_EVERYDAY = STOP_WORDS | vocabulary(
    "none other default auto new first last full find look search get good place make time top"
)
_NEGATED = re.compile(r"(?:\b(?:not|no|non|without)|n't)\W(?:\w+ ){0,2}$")
_REFUSAL = re.compile(r"\b(?:no|without(?: any)?|(?:not|don't) (?:want|need)(?: any)?) (\w+)")
_COMMAND = re.compile(r"(?:^|[.!?,] |\b(?:please|and|then|you|to) )$")
_OBJECT = re.compile(r" (?:the|an?|my|it|this|that|them|all|me)\b")


class _Option(Struct):
    start: int
    end: int
    name: str
    whole: bool  # false for "premium" standing for "Premium Economy"


@lru_cache(maxsize=4096)
def _key(option: str) -> str:
    return " ".join(name_words(option) if option.replace("_", "").isalpha() else words_of(fold(option)))


@lru_cache(maxsize=4096)
def _options(parameter: Parameter) -> tuple[re.Pattern[str], list[tuple[str, bool]]]:
    """A pattern with a group for each way to name an option, longest first, and the option of each group."""
    listed = parameter.options[:_MOST_OPTIONS]
    names = sorted({_key(name[:80]) for name in listed} - {""}, key=lambda name: (-len(name), name))
    ways = [(name, name, True) for name in names]
    general = parameter.topic | parameter.about
    every_word = [word for name in names for word in name.split()]
    for name in names:
        telling = [word for word in name.split() if len(word) > 3 and every_word.count(word) == 1]
        ways += [
            (word, name, False)
            for word in telling
            if word != name and word not in _EVERYDAY and stem(word) not in general
        ]
    groups = ["(" + r"[\W_]?".join(map(_any_ending, way.split())) + ")" for way, _, _ in ways]
    starts = "".join({re.escape(way[0]) for way, _, _ in ways})
    pattern = rf"\b(?=[{starts}])(?:{'|'.join(groups)})\b" if ways else "(?!)"
    return re.compile(pattern), [(name, whole) for _, name, whole in ways]


@lru_cache(maxsize=4096)
def _unmistakable(parameter: Parameter) -> frozenset[str]:
    """The options that are no part of another, as "express" is of "express plus"."""
    names = {name for name, _ in _options(parameter)[1]}
    return frozenset(name for name in names if sum(name in other for other in names) == 1)


def _any_ending(word: str) -> str:
    return f"{word.removesuffix('s')}(?:s|es|ly)?" if len(word) > 3 else word


def suits(parameter: Parameter, form: type) -> bool:
    return form is str and bool(parameter.options)


def read(value: Json, parameter: Parameter) -> str | None:
    is_option = "enum" in parameter.schema or value in parameter.options
    return (_key(value[:80]) or None) if is_option else None


class _OptionTrail(Trail[_Option]):
    def mentions(self, passage: Passage) -> Sequence[_Option]:
        parameter = self.argument.parameter
        pattern, options = _options(parameter)
        found = pattern.finditer(passage.folded, 0, MOST_PARSED)
        named = [_Option(*said.span(), *options[(said.lastindex or 1) - 1]) for said in found]
        if ("none", True) in options:
            refusals = _REFUSAL.finditer(passage.folded, 0, MOST_PARSED)
            named += [_Option(*said.span(), "none", True) for said in refusals if stem(said[1]) in parameter.topic]
        if passage.role == "assistant" and len(named) > 1 and " or " in passage.folded:
            reply = self.scene.reply_to(passage)
            return named if reply and picked(reply, len(named)) is not None else ()
        return named

    def fits(self, argument: Argument, mention: _Option, passage: Passage) -> bool:
        return mention.name == argument.meaning

    def competes(self, mention: _Option, passage: Passage) -> bool:
        lead, parameter = passage.before(mention.start), self.argument.parameter
        if mention.name == "none":
            return passage.folded[mention.start : mention.end] != "none"
        if mention.name in _EVERYDAY or len(mention.name) < 2 or _NEGATED.search(lead):
            return False
        if _COMMAND.search(lead) and _OBJECT.match(passage.folded, mention.end):
            return False  # "open the file" does not ask for the state `open`
        if mention.whole and parameter.head not in _HOW_NOT_WHAT:
            return True
        is_telling = passage.text[mention.start].isupper() or mention.end - mention.start > 7
        nearby = stems(passage.folded[max(0, mention.start - 20) : mention.end + 20])
        return not nearby.isdisjoint(parameter.topic) or (not mention.whole and is_telling)

    def recorded(self, passage: Passage) -> Quote | None:
        return find_literal(passage, fold(self.argument.value))


def check(argument: Argument, scene: Scene) -> Assessment:
    if argument.meaning in _unmistakable(argument.parameter) and (
        quote := quoted_outright(argument.meaning, argument, scene)
    ):
        return match(quote)
    trail = _OptionTrail(argument, scene)
    if found := trail.follow():
        return (found.quote and refusal(argument, found.quote, scene)) or found
    since = trail.conflict.passage.index if trail.conflict else 0
    for passage in scene.user_passages[:6]:
        quote = (
            passage.index >= since and not trail.mentions(passage) and find_loosely(passage, argument.meaning.split())
        )
        if quote and stems(fold(quote.text)).isdisjoint(argument.parameter.topic):
            return match(quote)
    return trail.assessment or (mismatch(trail.conflict, argument.value) if trail.conflict else CHOSEN)


def differ(sent: Argument, stored: Argument) -> bool:
    """A status that has moved on is the tool's work, and no change to what it was sent."""
    is_option = (stored.meaning, True) in _options(sent.parameter)[1]
    return is_option and stored.meaning != sent.meaning and sent.parameter.head not in ("status", "state")
