"""A currency's code, which users give as a sign or a word."""

import re
from collections.abc import Sequence

from ....jsontext import Json
from ..arguments import Argument
from ..findings import CHOSEN, Finding, Quote, mismatch
from ..grammar.units import UNITS
from ..lines import MOST_PARSED, Line
from ..parameters import Parameter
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
    def mentions(self, line: Line) -> Sequence[Span]:
        return [Span(*found.span()) for found in _SAID.finditer(line.folded, 0, MOST_PARSED)]

    def fits(self, argument: Argument, mention: Span, line: Line) -> bool:
        return _CURRENCIES[line.folded[mention.start : mention.end]] == argument.meaning

    def competes(self, mention: Span, line: Line) -> bool:
        """In an exchange the user may name only one of the two, and pounds may be a weight."""
        exchanged = self.argument.parameter.side or "convert" in line.folded or "exchange" in line.folded
        return not exchanged and not line.folded.startswith("pound", mention.start)

    def recorded(self, line: Line) -> Quote | None:
        return find_literal(line, self.argument.value.lower())


def check(argument: Argument, scene: Scene) -> Finding:
    trail = _CurrencyTrail(argument, scene)
    if found := trail.follow() or trail.finding:
        return found
    return mismatch(trail.rival, argument.value) if trail.rival else CHOSEN


def differ(sent: Argument, stored: Argument) -> bool:
    return sent.meaning != stored.meaning
