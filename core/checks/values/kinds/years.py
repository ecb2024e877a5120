"""A year on its own, said in digits, as part of a date, or as "three years ago"."""

import re
from collections.abc import Sequence

from ....jsontext import Json
from ..arguments import Argument
from ..assessments import CHOSEN, Assessment, Quote, placeholder
from ..grammar.dates import read_dates
from ..grammar.quantities import read_quantities
from ..grammar.said_date import Parts, SaidDate
from ..parameters import Parameter
from ..passages import MOST_PARSED, Passage
from ..scene import Scene
from ..sources import find_literal, find_source
from ..trails import Trail

RANK = 25

_YEARS = range(1800, 2200)
_SHORT = re.compile(r"(?<= )'(\d\d)\b")  # as in '98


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
        dates = [said for said in passage.read(read_dates) if said.parts.year or said.days]
        for found in _SHORT.finditer(passage.folded, 0, MOST_PARSED):
            century = 2000 if int(found[1]) < 50 else 1900
            dates.append(SaidDate(*found.span(), Parts(century + int(found[1]))))
        bare = [said for said in passage.read(read_quantities) if not said.unit and int(said.amount) in _YEARS]
        return dates + [SaidDate(said.start, said.end, Parts(int(said.amount))) for said in bare]

    def _years(self, said: SaidDate) -> set[int | None]:
        """Each year that the mention may mean."""
        if not said.days:
            return {said.parts.year}
        return {day.year for today in self.scene.todays for ends in said.days(today) for day in ends}

    def fits(self, argument: Argument, mention: SaidDate, passage: Passage) -> bool:
        return argument.meaning in self._years(mention)

    def competes(self, mention: SaidDate, passage: Passage) -> bool:
        if mention.days:
            return bool(self.scene.todays) and "year" in passage.folded[mention.start : mention.end]
        return "year" not in passage.before(mention.start)  # "three years after 2020"

    def recorded(self, passage: Passage) -> Quote | None:
        return find_literal(passage, str(self.argument.meaning))


def check(argument: Argument, scene: Scene) -> Assessment:
    if argument.meaning == 0 and not find_source(scene, "0"):
        return placeholder(argument.value)
    trail = _YearTrail(argument, scene)
    if found := trail.follow():
        return found
    if not trail.conflict or trail.conflict_is_bound or argument.parameter.side:
        return CHOSEN
    return trail.blame(trail.conflict)


def differ(sent: Argument, stored: Argument) -> bool:
    return sent.meaning != stored.meaning
