"""Find a number among the quantities in a conversation, across units."""

from collections.abc import Sequence
from functools import lru_cache
from math import isclose

from msgspec import Struct

from ...text.words import find_phrase, stems, vocabulary
from ..arguments import Argument
from ..assessments import Quote
from ..grammar.quantities import Quantity, read_quantities
from ..grammar.units import UNITS, Unit
from ..parameters import CALENDAR_PARTS, Parameter
from ..passages import Passage
from ..replies import corrects
from . import Trail

COUNTS = vocabulary("number num quantity qty")
HEADCOUNTS = stems("person guest adult passenger traveler traveller attendee participant seat ticket party headcount")

_SHARES = vocabulary("rate ratio fraction share discount")
_USUAL_SIZES = {"time": (60, 1, 3600, 0.001, 86_400), "money": (1,)}  # for a parameter that names no unit
_MOST_COMPARED = 12
_LARGEST_COMMON = 31  # numbers up to this are in any result, by chance


class Amount(Struct):
    number: float
    unit: Unit | None
    dimension: str | None


def equals(own: Amount, said: Quantity) -> bool:
    """The model may add a minus, as for a debit or a step down, but not drop one."""
    if said.amounts[0] < 0 < own.number and own.dimension != "money":
        return False
    if own.number == said.amounts[0] and own.unit is said.unit:
        return True
    unit, number = said.unit_of(own.dimension), abs(own.number)
    if unit is None or own.dimension is None:
        scale = 0.01 if unit is UNITS["%"] else 100 if own.unit is UNITS["cents"] else 1
        if scale == 1 and len(said.amounts) == 1:
            return isclose(abs(said.amounts[0]), number, rel_tol=1e-12)
        return any(abs(amount) == number or isclose(abs(amount) * scale, number) for amount in said.amounts)
    if unit.dimension != own.dimension:
        return False
    exact = unit.exact and (own.unit is None or own.unit.exact)
    for size in (own.unit.size,) if own.unit else (unit.size, *_USUAL_SIZES.get(unit.dimension, ())):
        rounding = 1e-9 if size == unit.size or own.dimension == "money" else 0.005 if exact else 0.08
        for amount in said.amounts:
            if isclose(abs(amount) * unit.size / size, number, rel_tol=rounding):
                return True
    return False


@lru_cache(maxsize=4096)
def counts_people(parameter: Parameter) -> bool:
    doers = not parameter.unit and parameter.head.endswith(("ers", "ees", "ants"))  # as in `players`
    return bool(doers or HEADCOUNTS & parameter.topic or HEADCOUNTS & parameter.about)


def is_count(parameter: Parameter) -> bool:
    return not parameter.dimension and bool(
        parameter.words & COUNTS or counts_people(parameter) or "enum" in parameter.schema
    )


def introduces(parameter: Parameter, said: Quantity, passage: Passage) -> bool:
    """Whether the words before a number name the parameter: "a timeout of 30"."""
    return not parameter.topic.isdisjoint(stems(passage.before(said.start, 25).rpartition(",")[2]))


class AmountTrail(Trail[Quantity]):
    def mentions(self, passage: Passage) -> Sequence[Quantity]:
        return passage.read(read_quantities)

    def fits(self, argument: Argument, mention: Quantity, passage: Passage) -> bool:
        if not equals(argument.meaning, mention):
            return False
        is_price = argument.meaning.dimension == "money" and mention.amounts[0] % 1 != 0 and not mention.nouns
        return is_price or self._is_about(mention, passage)

    def competes(self, mention: Quantity, passage: Passage) -> bool:
        if self.argument.meaning.dimension == "time" and passage.before(mention.start).endswith((" in ", "within ")):
            # Beside a date, "in 2 days" says when, and not for how long.
            return not any(hasattr(peer.meaning, "day") for peer in self.scene.arguments)
        return mention.firm and self._is_about(mention, passage)

    def uses(self, peer: Argument, mention: Quantity, passage: Passage) -> bool:
        own = self.argument
        if peer.kind is not own.kind:
            return not peer.parameter.written and super().uses(peer, mention, passage)
        if mention.unit and mention.unit.dimension == own.meaning.dimension and peer.parameter.words & COUNTS:
            return False
        mine = self.counts(own, mention) and not self.counts(peer, mention)
        return not mine and equals(peer.meaning, mention)

    def counts(self, argument: Argument, said: Quantity) -> bool:
        """Whether the words after a number name the parameter ("2 bedrooms" for `beds`), or the item beside it."""
        if not said.nouns:
            return False
        names = argument.parameter.topic
        if said.nouns[0] in names:
            return True
        if argument.parameter.head in ("quantity", "qty"):
            item = argument.steps[:-1]
            for peer in self.scene.arguments:
                if type(peer.value) is str and peer.steps[:-1] == item:
                    names = names | stems(peer.value[:60].lower())
            if said.nouns[0] in names:
                return True
        return any(
            noun == name or (min(len(noun), len(name)) > 2 and (noun.startswith(name) or name.startswith(noun)))
            for noun in said.nouns
            for name in names
        )

    def counts_another(self, said: Quantity) -> bool:
        own = self.argument
        others = (peer for peer in self.scene.arguments[:_MOST_COMPARED] if peer.kind is own.kind and peer is not own)
        measure = said.unit and not own.meaning.dimension and said.unit.dimension
        return not self.counts(own, said) and any(
            self.counts(peer, said) or (measure and peer.meaning.dimension == measure and equals(peer.meaning, said))
            for peer in others
        )

    def _is_about(self, said: Quantity, passage: Passage) -> bool:
        parameter, dimension = self.argument.parameter, self.argument.meaning.dimension
        if dimension and (unit := said.unit_of(dimension)):
            return unit.dimension == dimension
        if parameter.head in CALENDAR_PARTS:
            return False  # a part of a date, which "3 days" does not count
        if self.counts(self.argument, said):
            return not said.unit or said.unit.dimension != "money"  # "an $80 room" counts no rooms
        if said.unit is UNITS["%"]:
            return parameter.head in _SHARES
        if not parameter.topic and parameter.head == "count" and not parameter.only_reads and not said.unit:
            # It counts whatever the user asked for, though not what they have.
            asked_for = not passage.before(said.start).endswith(("my ", "our ", "the "))
            return asked_for and not self.scene.research and not self.counts_another(said)
        if said.nouns and said.nouns[0] in parameter.about and not said.unit and len(parameter.about) < 5:
            return not self.counts_another(said)
        of_people = not dimension and counts_people(parameter)
        if said.nouns or said.unit:
            return (
                of_people and not said.unit and not HEADCOUNTS.isdisjoint(said.nouns) and not self.counts_another(said)
            )
        if (of_people and passage.before(said.start).endswith(("for ", "party of "))) or introduces(
            parameter, said, passage
        ):
            return True
        question = self.scene.question_before(passage)
        asked = "how m" in question or ("?" in question and not parameter.topic.isdisjoint(stems(question)))
        return asked or passage.read(corrects)

    def recorded(self, passage: Passage) -> Quote | None:
        number, parameter = abs(self.argument.meaning.number), self.argument.parameter
        looked_up = passage.role == "result" and passage.index > self.scene.asked_at
        telling = (
            number % 1
            or (not parameter.dimension and looked_up)
            or (number > _LARGEST_COMMON and parameter.dimension != "time" and not is_count(parameter))
        )
        spellings = (
            (f"{number:.2f}", f"{number:,.2f}", str(number)) if number % 1 else (f"{number:.0f}", f"{number:,.0f}")
        )
        for digits in dict.fromkeys(spellings):
            at = -1
            for _ in range(20):
                if (at := find_phrase(passage.folded, digits, at + 1)) < 0:
                    break
                end = at + len(digits)
                label = (
                    passage.before(at, 25).rpartition(",")[2] + " " + passage.folded[end : end + 12].partition(",")[0]
                )
                if telling or not parameter.topic.isdisjoint(stems(label)):
                    return Quote(passage, at, end)
        return None
