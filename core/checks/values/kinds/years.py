"""A year on its own, said in digits, as part of a date, or as "three years ago"."""

import re
from collections.abc import Sequence

from ....jsontext import Json
from ..arguments import Argument
from ..assessments import CHOSEN, Assessment, Quote, mismatch, placeholder
from ..grammar.dates import SaidDate, read_dates
from ..grammar.quantities import read_quantities
from ..parameters import Parameter
from ..passages import MOST_PARSED, Passage
from ..scene import Scene
from ..sources import find_literal, find_source
from ..trails import Trail

RANK = 25

_YEARS = range(1800, 2200)
_SHORT = re.compile(r"(?<= )'(\d\d)\b")


def _in_full(two_digits: str) -> int:
    return int(two_digits) + (2000 if two_digits < "50" else 1900)


def _is_filler(year: int, parameter: Parameter) -> bool:
    """Whether it is the year 0, in a parameter that had to be filled."""
    return year == 0 and parameter.head == "year" and parameter.required and "0" not in parameter.description.split()


def suits(parameter: Parameter, form: type) -> bool:
    return form in (int, str) and "year" in parameter.words


def read(value: Json, parameter: Parameter) -> int | None:
    year = int(value) if isinstance(value, str) and len(value) == 4 and value.isdecimal() else value
    return year if isinstance(year, int) and (year in _YEARS or _is_filler(year, parameter)) else None


class _YearTrail(Trail[SaidDate]):
    def mentions(self, passage: Passage) -> Sequence[SaidDate]:
        dates = [said for said in passage.read(read_dates) if said.parts[0] or said.days]
        bare = [said for said in passage.read(read_quantities) if not said.unit and said.amounts[0] // 1 in _YEARS]
        dates += [
            SaidDate(*found.span(), (_in_full(found[1]), None, None))
            for found in _SHORT.finditer(passage.folded, 0, MOST_PARSED)
        ]
        return dates + [SaidDate(said.start, said.end, (int(said.amounts[0]), None, None)) for said in bare]

    def _years(self, said: SaidDate) -> set[int | None]:
        if not said.days:
            return {said.parts[0]}
        return {day.year for today in self.scene.todays for days in said.days(today) for day in days}

    def fits(self, argument: Argument, mention: SaidDate, passage: Passage) -> bool:
        return argument.meaning in self._years(mention)

    def competes(self, mention: SaidDate, passage: Passage) -> bool:
        return bool(self._years(mention)) and (
            not mention.days or "year" in passage.folded[mention.start : mention.end]
        )

    def recorded(self, passage: Passage) -> Quote | None:
        return find_literal(passage, str(self.argument.meaning))


def check(argument: Argument, scene: Scene) -> Assessment:
    if argument.meaning == 0 and not find_source(scene, "0"):
        return placeholder(argument.value)
    trail = _YearTrail(argument, scene)
    if found := trail.follow() or trail.assessment:
        return found
    if (
        not trail.conflict
        or trail.conflict_is_bound
        or argument.parameter.side
        or "year" in trail.conflict.passage.before(trail.conflict.start)
    ):
        return CHOSEN
    return mismatch(trail.conflict, argument.value)


def differ(sent: Argument, stored: Argument) -> bool:
    return sent.meaning != stored.meaning
