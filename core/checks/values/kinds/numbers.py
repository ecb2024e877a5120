"""Counts, money, durations and other measures, in whatever unit the parameter takes."""

import re
from collections.abc import Sequence
from itertools import combinations
from math import isclose

from msgspec import Struct

from ....jsontext import Json, Verbatim
from ..arguments import Argument
from ..findings import CHOSEN, WORKED_OUT, Finding, Quote, match, mismatch, unchecked, unsupported
from ..grammar.dates import read_dates
from ..grammar.quantities import Quantity, read_quantities
from ..grammar.times import read_times
from ..grammar.units import UNITS, Unit
from ..lines import Line, line_of
from ..parameters import Parameter
from ..scene import Scene
from ..trail import Trail, corrects
from ..words import find_phrase, stems, vocabulary

RANK = 40

_SETTINGS = vocabulary(
    """limit offset page pages per top k n results depth index line lines start end level seed temperature tokens
    retries timeout port lat latitude lon lng longitude x y width height size radius zoom priority step threshold"""
)
_COUNTS = vocabulary("number num quantity qty")
_HEADS = stems("person guest adult passenger traveler traveller attendee participant seat ticket party")
_CALENDAR = vocabulary("year month day hour minute weekday")
_USUAL_SIZES = {"time": (60, 1, 3600, 0.001, 86_400), "money": (1,)}
_RELATIVE = re.compile(
    r"%|\b(?:percent|more|less|fewer|extra|another|additional|increase|decrease|raise|reduce|lower|extend|shorten"
    r"|double|triple|twice|half|split|each|total|sum|plus|minus|rest|remaining|difference|discount|tip|tax|convert"
    r"|longer|shorter|(?:me|myself) and|and (?:i|me|myself)|with my|my \w+ and)\b"
)
_ISO_DURATION = re.compile(r"P(?:(\d{1,9})W)?(?:(\d{1,9})D)?(?:T(?:(\d{1,9})H)?(?:(\d{1,9})M)?(?:(\d{1,9})S)?)?")
_PLAIN = re.compile(r"-?\d{1,18}(?:\.\d{1,18})?")
_SETTING = unchecked("It is a setting that the model is meant to choose.")


class Amount(Struct):
    number: float
    unit: Unit | None


def _from_text(text: str, parameter: Parameter) -> Amount | None:
    if _PLAIN.fullmatch(text):
        return Amount(float(text), parameter.unit)
    if (found := _ISO_DURATION.fullmatch(text)) and any(found.groups()):
        sizes = (604_800, 86_400, 3600, 60, 1)
        return Amount(sum(int(part or 0) * size for part, size in zip(found.groups(), sizes, strict=True)), UNITS["s"])
    if not parameter.dimension and parameter.schema.get("type") not in ("integer", "number"):
        return None
    said = line_of(text).read(read_quantities)
    if len(said) != 1 or said[0].end - said[0].start < len(text) - 1:
        return None
    units = [unit for unit in (said[0].unit, said[0].other_unit) if unit]
    unit = next((unit for unit in units if unit.dimension == parameter.dimension), said[0].unit)
    return Amount(said[0].amounts[0], unit or parameter.unit)


def read(value: Json, parameter: Parameter) -> Amount | None:
    if isinstance(value, str):
        return _from_text(value.strip(), parameter) if len(value) < 40 and not parameter.written else None
    if isinstance(value, int | float) and not isinstance(value, Verbatim) and abs(value) < 1e18:
        return Amount(value, parameter.unit)
    return None


def _unit_said(said: Quantity, dimension: str | None) -> Unit | None:
    return said.other_unit if said.other_unit and said.other_unit.dimension == dimension else said.unit


def _dimension(argument: Argument) -> str | None:
    return argument.meaning.unit.dimension if argument.meaning.unit else argument.parameter.dimension


def _equals(argument: Argument, said: Quantity) -> bool:
    own, dimension = argument.meaning, _dimension(argument)
    unit, number = _unit_said(said, dimension), abs(own.number)
    if unit is None or unit.dimension != dimension:
        if unit and dimension:
            return False
        scales = (1, 0.01) if (unit and unit.dimension == "share") else (1, 100) if own.unit is UNITS["cents"] else (1,)
        return any(isclose(abs(amount) * scale, number) for amount in said.amounts for scale in scales)
    sizes = (own.unit.size,) if own.unit else (unit.size, *_USUAL_SIZES.get(unit.dimension, ()))
    exact = unit.exact and (own.unit is None or own.unit.exact)
    return any(
        isclose(abs(amount) * unit.size / size, number, rel_tol=1e-9 if size == unit.size else 1e-3 if exact else 0.08)
        for amount in said.amounts
        for size in sizes
    )


def _names(parameter: Parameter, said: Quantity) -> bool:
    """Whether the words after a number name the parameter: "2 bedrooms" for `beds`."""
    return any(
        noun == word or (min(len(noun), len(word)) > 2 and (noun.startswith(word) or word.startswith(noun)))
        for noun in said.nouns
        for word in parameter.topic
    )


class _AmountTrail(Trail[Quantity]):
    def mentions(self, line: Line) -> Sequence[Quantity]:
        return line.read(read_quantities)

    def is_about(self, argument: Argument, said: Quantity, line: Line) -> bool:
        parameter, dimension = argument.parameter, _dimension(argument)
        if dimension and (unit := _unit_said(said, dimension)):
            return unit.dimension == dimension
        if _names(parameter, said):
            return True
        if any(_names(peer.parameter, said) for peer in self.scene.arguments if peer.kind is argument.kind):
            return False
        heads = not _HEADS.isdisjoint(parameter.topic | parameter.about) and not dimension
        if said.nouns or said.unit:
            return heads and not _HEADS.isdisjoint(said.nouns)
        lead = line.before(said.start, 25)
        if (heads and lead.endswith(("for ", "party of "))) or not parameter.topic.isdisjoint(stems(lead)):
            return True
        question = self.scene.question_before(line)
        return "how m" in question or not parameter.topic.isdisjoint(stems(question)) or line.read(corrects)

    def fits(self, argument: Argument, mention: Quantity, line: Line) -> bool:
        return _equals(argument, mention) and self.is_about(argument, mention, line)

    def uses(self, peer: Argument, mention: Quantity, line: Line) -> bool:
        if peer.kind is not self.argument.kind:
            return not peer.parameter.written and super().uses(peer, mention, line)
        same_parameter = peer.parameter.path == self.argument.parameter.path
        return _equals(peer, mention) and (
            same_parameter or not _names(self.argument.parameter, mention) or _names(peer.parameter, mention)
        )

    def competes(self, mention: Quantity, line: Line) -> bool:
        if (
            line.before(mention.start).endswith(("in ", "within "))
            and _dimension(self.argument) == "time"
            and any(hasattr(peer.meaning, "day") for peer in self.scene.arguments)
        ):
            return False  # "in 2 days" says when, and not for how long
        return mention.firm and self.is_about(self.argument, mention, line)

    def recorded(self, line: Line) -> Quote | None:
        number = abs(self.argument.meaning.number)
        spellings = (
            [f"{number:.0f}", f"{number:,.0f}"] if number % 1 == 0 else [str(number), f"{number:.2f}", f"{number:,.2f}"]
        )
        # A small number is in every result, so it counts only under the parameter's own name.
        telling = (
            number % 1
            or number > 31
            or line.index > self.scene.asked_at
            and line.role == "result"
            and not self.argument.parameter.unit
        )
        for digits in dict.fromkeys(spellings):
            at = -1
            for _ in range(20):
                if (at := find_phrase(line.folded, digits, at + 1)) < 0:
                    break
                around = line.folded[max(0, at - 25) : at + len(digits) + (12 if line.role == "system" else 0)]
                if telling or not self.argument.parameter.topic.isdisjoint(stems(around.rpartition(",")[2])):
                    return Quote(line, at, at + len(digits))
        return None

    def spoken(self, since: int) -> list[tuple[Line, Quantity]]:
        lines = [
            line
            for line in self.scene.lines
            if since <= line.index <= self.scene.asked_at and line.role in ("user", "assistant")
        ]
        return [(line, said) for line in lines[:20] for said in line.read(read_quantities)[:20]]


def _is_misreading(own: Amount, said: Quantity) -> bool:
    """A part of "1h30", or the right digits with the decimal mark in the wrong place."""
    if said.pieces:
        return own.number in said.pieces and said.amounts[0] < 8
    return said.amounts[0] % 1 != 0 and any(isclose(said.amounts[0] * scale, own.number) for scale in (10, 100, 1000))


def _is_derived(argument: Argument, trail: _AmountTrail) -> bool:
    number, scene = argument.meaning.number, trail.scene
    since = trail.rival.line.index if trail.rival else 0
    if any(
        _RELATIVE.search(line.folded.replace("and a half", "").replace("half an", ""))
        for line in scene.user_lines[:2]
        if line.index >= since
    ):
        return True
    for line in scene.user_lines[:2]:
        said = [q for q in line.read(read_quantities)[:8] if q.firm and line.index >= since]
        money = _dimension(argument) == "money"
        for one, other in combinations(said, 2):
            alike = one.unit == other.unit and not any(
                _equals(peer, q) for q in (one, other) for peer in scene.arguments if peer.kind is argument.kind
            )
            if (alike and isclose(one.amounts[0] + other.amounts[0], number)) or (
                money and isclose(one.amounts[0] * other.amounts[0], number)
            ):
                return True
    if _dimension(argument) != "time" or trail.rival:
        return False
    # "From 2 to 3:30" and "Monday to Thursday" give a length without saying it.
    lines = scene.user_lines[:4]
    return (
        sum(len(line.read(read_times)) for line in lines) > 1 or sum(len(line.read(read_dates)) for line in lines) > 1
    )


def _meaning(own: Amount, said: Quantity) -> str:
    unit = _unit_said(said, own.unit and own.unit.dimension)
    if (
        not own.unit
        or not unit
        or unit.dimension != own.unit.dimension
        or (unit.size == own.unit.size and not said.pieces)
    ):
        return ""
    return f"{said.amounts[0] * unit.size / own.unit.size:.10g} {own.unit.name}"


def check(argument: Argument, scene: Scene) -> Finding:
    own, parameter, trail = argument.meaning, argument.parameter, _AmountTrail(argument, scene)
    if not parameter.topic and not _dimension(argument) or parameter.head in _SETTINGS:
        pass
    finding = trail.follow()
    if finding and finding.verdict == "match":
        return finding
    spoken = trail.spoken(trail.rival.line.index if trail.rival else 0)
    for line, said in spoken:
        # The number is there, in words that say nothing of the parameter.
        if _equals(argument, said) and (line.role == "user" or scene.binds(line)) and (said.firm or not trail.rival):
            elsewhere = any(
                peer is not argument and peer.kind is argument.kind and _names(peer.parameter, said)
                for peer in scene.arguments
            )
            if not elsewhere and not (finding and trail.support and trail.support.line is line):
                return match(Quote(line, said.start, said.end))
    rival, said = trail.rival, trail.rivalling
    named = bool(
        rival
        and said
        and (_names(parameter, said) or not parameter.topic.isdisjoint(stems(rival.line.before(rival.start, 25))))
    )
    if (
        not parameter.words.isdisjoint(_SETTINGS)
        and not _dimension(argument) == "money"
        and not (named and own.unit)
        and parameter.topic.isdisjoint(_HEADS)
    ):
        return _SETTING
    if rival and said and _is_misreading(own, said):
        return mismatch(rival, argument.value, meaning=_meaning(own, said), literal=True)
    if trail.rival_is_bound or _is_derived(argument, trail):
        return WORKED_OUT
    if finding:
        return finding
    if rival and said:
        if (
            _dimension(argument) == "money"
            and not own.unit
            and parameter.schema.get("type") != "number"
            and isclose(said.amounts[0] * 100, own.number)
        ):
            return unchecked("It is right if the parameter is in cents, which its definition does not say.", rival)
        scaled = any(isclose(said.amounts[0] * 10**power, own.number) for power in (-2, -1, 1, 2))
        if scene.research and _dimension(argument) == "money" and not scaled and rival.line is not scene.request:
            return WORKED_OUT
        return mismatch(rival, argument.value, meaning=_meaning(own, said))
    asked_for = (
        _dimension(argument) == "money"
        or not parameter.words.isdisjoint(_COUNTS)
        or not parameter.topic.isdisjoint(_HEADS)
        or "enum" in parameter.schema
    )
    if not asked_for or scene.research or parameter.head in _CALENDAR and "enum" not in parameter.schema:
        return CHOSEN
    for line, said in spoken:
        if (
            line.role == "user"
            and said.firm
            and not said.unit
            and line is scene.request
            and not any(trail.uses(peer, said, line) for peer in scene.peers)
        ):
            return mismatch(Quote(line, said.start, said.end), argument.value)
    return CHOSEN if own.number in (0, 1) else unsupported(argument.value)


def differ(sent: Argument, stored: Argument) -> bool:
    one, other = sent.meaning, stored.meaning
    if not sent.parameter.words.isdisjoint(_SETTINGS):
        return False
    said = Quantity(0, 0, (one.number,), one.unit)
    in_cents = _dimension(sent) == "money" and other.unit is None and isclose(one.number * 100, other.number)
    return (
        not _equals(stored, said)
        and not in_cents
        and not isclose(one.number, other.number, abs_tol=0.005)
        or (bool(one.unit and other.unit) and not _equals(stored, said) and one.unit != other.unit)
    )
