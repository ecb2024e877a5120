"""A parameter that holds a currency or a unit, which users give as a sign or a word: "€", "in miles"."""

import re
from collections.abc import Sequence

from msgspec import Struct

from ....jsontext import Json
from ..arguments import Argument
from ..assessments import CHOSEN, Assessment, Quote, match, mismatch
from ..grammar.quantities import read_quantities
from ..grammar.units import UNITS, Unit, read_unit
from ..parameters import Parameter
from ..passages import MOST_PARSED, Passage
from ..scene import Scene
from ..sources import find_literal
from ..trails import Trail

RANK = 45

_CURRENCY_WORDS = "|".join(word for word, unit in UNITS.items() if unit.dimension == "money" and word.isalpha())
_ASKED_FOR = re.compile(rf"\b(?:in|into|to|from|many|use) |(?<![a-z])(?=(?:{_CURRENCY_WORDS})\b|[$€£¥₹])")


class _UnitMention(Struct):
    start: int
    end: int
    meanings: tuple[Unit, ...]
    amount: float | None = None  # the number that it measures


def suits(parameter: Parameter, form: type) -> bool:
    return form is str and ("currency" in parameter.words or not parameter.words.isdisjoint(("unit", "units")))


def read(value: Json, parameter: Parameter) -> tuple[Unit, ...] | None:
    said = read_unit(value)
    return said.meanings if said and said.length == len(value) else None


def _read_mentions(passage: Passage) -> list[_UnitMention]:
    """The units that are asked for by name, and those that measure a number."""
    mentions: list[_UnitMention] = []
    for lead in _ASKED_FOR.finditer(passage.folded, 0, MOST_PARSED):
        said = read_unit(passage.text, lead.end())
        if said and (said.length > 1 or not lead[0]):
            mentions.append(_UnitMention(lead.end(), lead.end() + said.length, said.meanings))
    measures = [said for said in passage.read(read_quantities) if said.units and not said.unit_of("money")]
    return mentions + [_UnitMention(said.start, said.end, said.units, said.amounts[0]) for said in measures]


def _is_same(one: Unit, other: Unit) -> bool:
    if one.dimension == "money":
        return one.name == other.name
    return one.dimension == other.dimension and abs(one.size / other.size - 1) < 1e-3 and one.zero == other.zero


class _UnitTrail(Trail[_UnitMention]):
    def mentions(self, passage: Passage) -> Sequence[_UnitMention]:
        return passage.read(_read_mentions)

    def fits(self, argument: Argument, mention: _UnitMention, passage: Passage) -> bool:
        return any(_is_same(own, said) for own in argument.meaning for said in mention.meanings)

    def competes(self, mention: _UnitMention, passage: Passage) -> bool:
        dimension = self.argument.meaning[0].dimension
        unit, *other_meanings = mention.meanings
        if unit.dimension != dimension or other_meanings:
            return False
        if dimension == "money":
            # In an exchange the user may name only one of the two.
            is_exchange = self.argument.parameter.side or "convert" in passage.folded or "exchange" in passage.folded
            return not is_exchange and unit.size == 1
        if mention.amount is None:
            return not self.argument.parameter.side
        # The model may convert "5 miles" into another unit, but then the number changes too.
        measured = [peer for peer in self.scene.arguments if peer.steps[:-1] == self.argument.steps[:-1]]
        return not self.argument.parameter.side and any(peer.value == mention.amount for peer in measured)

    def recorded(self, passage: Passage) -> Quote | None:
        return find_literal(passage, self.argument.value.lower())


def check(argument: Argument, scene: Scene) -> Assessment:
    trail = _UnitTrail(argument, scene)
    if found := trail.follow() or trail.assessment:
        return found
    if scene.request and (quote := trail.recorded(scene.request)):
        return match(quote)
    return mismatch(trail.conflict, argument.value) if trail.conflict else CHOSEN


def differ(sent: Argument, stored: Argument) -> bool:
    """A tool may store a measure in its own unit, but not a sum in another currency."""
    return sent.meaning[0].dimension == "money" and not _is_same(sent.meaning[0], stored.meaning[0])
