"""A currency's code, which users give as a sign or a word."""

import re
from collections.abc import Sequence

from ....jsontext import Json
from ..arguments import Argument
from ..assessments import CHOSEN, Assessment, Quote, mismatch
from ..grammar.units import UNITS
from ..parameters import Parameter
from ..passages import MOST_PARSED, Passage
from ..scene import Scene
from ..sources import find_literal
from ..spelling import Span
from ..trails import Trail

RANK = 45

_CURRENCIES = {word: unit.name for word, unit in UNITS.items() if unit.dimension == "money" and unit.size == 1}
_SAID = re.compile(rf"(?<![a-z])(?:{'|'.join(filter(str.isalpha, _CURRENCIES))})\b|[$€£¥₹]")


def suits(parameter: Parameter, form: type) -> bool:
    return form is str and "currency" in parameter.words


def read(value: Json, parameter: Parameter) -> str | None:
    return _CURRENCIES.get(value.lower())


class _CurrencyTrail(Trail[Span]):
    def mentions(self, passage: Passage) -> Sequence[Span]:
        return [Span(*found.span()) for found in _SAID.finditer(passage.folded, 0, MOST_PARSED)]

    def fits(self, argument: Argument, mention: Span, passage: Passage) -> bool:
        return _CURRENCIES[passage.folded[mention.start : mention.end]] == argument.meaning

    def competes(self, mention: Span, passage: Passage) -> bool:
        """In an exchange the user may name only one of the two, and pounds may be a weight."""
        exchanged = self.argument.parameter.side or "convert" in passage.folded or "exchange" in passage.folded
        return not exchanged and not passage.folded.startswith("pound", mention.start)

    def recorded(self, passage: Passage) -> Quote | None:
        return find_literal(passage, self.argument.value.lower())


def check(argument: Argument, scene: Scene) -> Assessment:
    trail = _CurrencyTrail(argument, scene)
    if found := trail.follow() or trail.assessment:
        return found
    return mismatch(trail.conflict, argument.value) if trail.conflict else CHOSEN


def differ(sent: Argument, stored: Argument) -> bool:
    return sent.meaning != stored.meaning
