"""Counts, money, durations and other measures, in whatever unit the parameter takes."""

import re
from itertools import combinations
from math import isclose

from ....jsontext import Json, Verbatim
from ..arguments import Argument
from ..findings import CHOSEN, WORKED_OUT, Finding, Quote, match, mismatch, unchecked, unsupported
from ..grammar.dates import read_dates
from ..grammar.quantities import Quantity, read_quantities
from ..grammar.times import read_times
from ..grammar.units import UNITS
from ..lines import MOST_PARSED, line_of
from ..parameters import CALENDAR_PARTS, Parameter
from ..scene import Scene
from ..trails.amounts import COUNTS, HEADCOUNTS, Amount, AmountTrail, counts_people, equals, introduces
from ..words import vocabulary

RANK = 40

# The model picks these freely, whatever numbers the user used.
_NAVIGATION = vocabulary("limit offset page pages per top k n results rows index line lines start end x y step")
# These are checked only where the user named them.
_SETTINGS = _NAVIGATION | vocabulary(
    """depth level seed temperature tokens retries timeout port lat latitude lon lng longitude width height size radius
    zoom priority threshold max length count interval delay ttl wait scroll"""
)
_ASKS_FOR = ("need ", "want ", "for ", "take ")
_ACCUMULATES = vocabulary("add increment increase adjust restock")  # such a tool reports the new total
_RELATIVE = re.compile(
    r"\b(?:more|less|fewer|extra|another|additional|increase|decrease|raise|reduce|lower|extend|shorten|longer|shorter"
    r"|double|triple|twice|plus|minus|add|remove|(?:me|myself) and|with my|my \w+ and (?:i|me|myself))\b"
)
_RELATIVE_MONEY = re.compile(
    r"%|\b(?:percent|half|split|each|per|total|sum|rest|remaining|difference|discount|tip|tax|convert|back|off)\b"
)
_ISO_DURATION = re.compile(r"P(?:(\d{1,9})W)?(?:(\d{1,9})D)?(?:T(?:(\d{1,9})H)?(?:(\d{1,9})M)?(?:(\d{1,9})S)?)?")
_ISO_SIZES = (604_800, 86_400, 3600, 60, 1)
_PLAIN = re.compile(r"-?\d{1,18}(?:\.\d{1,18})?")
_SETTING = unchecked("It is a setting that the model is meant to choose.")


def _from_text(text: str, parameter: Parameter) -> Amount | None:
    if _PLAIN.fullmatch(text):
        return Amount(float(text), parameter.unit, parameter.dimension)
    if (found := _ISO_DURATION.fullmatch(text)) and any(found.groups()):
        seconds = sum(int(part or 0) * size for part, size in zip(found.groups(), _ISO_SIZES, strict=True))
        return Amount(seconds, UNITS["seconds"], "time")
    if not parameter.dimension and parameter.schema.get("type") not in ("integer", "number"):
        return None
    said = line_of(text).read(read_quantities)
    if len(said) != 1 or said[0].end - said[0].start < len(text) - 1:
        return None
    unit = said[0].unit_of(parameter.dimension) or parameter.unit
    return Amount(said[0].amounts[0], unit, unit.dimension if unit else parameter.dimension)


def read(value: Json, parameter: Parameter) -> Amount | None:
    if isinstance(value, str):
        return _from_text(value.strip(), parameter) if len(value) < 40 and not parameter.written else None
    if isinstance(value, int | float) and not isinstance(value, Verbatim) and abs(value) < 1e18:
        return Amount(value, parameter.unit, parameter.dimension)
    return None


def _is_setting(parameter: Parameter) -> bool:
    for_user = parameter.dimension == "money" or parameter.unit is UNITS["days"] or parameter.topic & HEADCOUNTS
    timed = parameter.dimension == "time" and "length" in parameter.words
    return not for_user and not timed and (not parameter.words.isdisjoint(_SETTINGS) or parameter.path == "num")


def _said_in_other_words(trail: AmountTrail) -> Quote | None:
    """The number is there, though nothing ties it to the parameter."""
    scene, own, rival = trail.scene, trail.argument.meaning, trail.rival
    measured = own.dimension and trail.rivalling and trail.rivalling.unit
    named = trail.rivalling and trail.counts(trail.argument, trail.rivalling)
    for line in scene.spoken:
        if (rival and line.index < rival.line.index) or (trail.support and trail.support.line is line):
            break
        for said in line.read(read_quantities) if scene.binds(line) else ():
            outranked = rival and (not said.firm or (measured and said.nouns) or (named and line is rival.line))
            if not outranked and equals(own, said) and not trail.counts_another(said):
                return Quote(line, said.start, said.end)
    return None


def _is_exchanged(own: Amount, said: Quantity) -> bool:
    """From one currency or temperature scale into another."""
    if own.dimension == "temperature":
        return any(
            abs(own.number - degrees) < 1 for degrees in (said.amounts[0] * 1.8 + 32, (said.amounts[0] - 32) / 1.8)
        )
    if own.dimension != "money" or not own.unit or not said.unit:
        return False
    return own.unit.size == said.unit.size and own.unit.name != said.unit.name


def _is_misreading(own: Amount, said: Quantity) -> bool:
    """A part of "1h30", or the right digits with the decimal mark lost."""
    if said.pieces:
        return own.number in said.pieces and said.amounts[0] < 8  # "14h30" is more likely a time of day
    return said.amounts[0] % 1 != 0 and any(isclose(said.amounts[0] * scale, own.number) for scale in (10, 100, 1000))


def _is_derived(trail: AmountTrail) -> bool:
    own, scene, rival = trail.argument.meaning, trail.scene, trail.rival
    money, people = own.dimension == "money", counts_people(trail.argument.parameter)
    for line in [rival.line] if rival else scene.user_lines[:2]:
        near = line.folded[max(0, rival.start - 40) : rival.end + 15] if rival else line.folded[:MOST_PARSED]
        if line.role == "user" and (_RELATIVE.search(near) or (money and _RELATIVE_MONEY.search(line.folded))):
            return True
        said = [quantity for quantity in line.read(read_quantities)[:8] if quantity.firm]
        for one, other in combinations(said, 2):
            alike = one.unit == other.unit and (one.unit or one.nouns[:1] == other.nouns[:1] or people)
            adds_up = alike and not trail.counts_another(one) and not trail.counts_another(other)
            if adds_up and equals(own, Quantity(0, 0, (one.amounts[0] + other.amounts[0],), one.unit)):
                return True
            if money and isclose(one.amounts[0] * other.amounts[0], own.number):
                return True
    if own.dimension != "time" or rival:
        return False
    # "From 2 to 3:30" and "Monday to Thursday" give a length without saying it.
    return any(sum(len(line.read(reader)) for line in scene.user_lines[:4]) > 1 for reader in (read_times, read_dates))


def _converted(own: Amount, said: Quantity) -> str:
    unit = said.unit_of(own.dimension)
    if not own.unit or not unit or unit.dimension != own.dimension or (unit.size == own.unit.size and not said.pieces):
        return ""
    return f"{said.amounts[0] * unit.size / own.unit.size:.10g} {own.unit.name}"


def _against(rival: Quote, said: Quantity, trail: AmountTrail) -> Finding:
    """The user gave another number for this parameter."""
    argument, own = trail.argument, trail.argument.meaning
    parameter = argument.parameter
    named = trail.counts(argument, said) or introduces(parameter, said, rival.line) or said.unit is UNITS["degrees"]
    if _is_setting(parameter) and not (named and parameter.words.isdisjoint(_NAVIGATION)):
        return _SETTING
    may_be_cents = own.dimension == "money" and not own.unit and parameter.schema.get("type") != "number"
    if may_be_cents and isclose(said.amounts[0] * 100, own.number):
        return unchecked("It is right if the parameter is in cents, which its definition does not say.", rival)
    if _is_misreading(own, said):
        return mismatch(rival, argument.value, meaning=_converted(own, said), literal=True)
    if _is_exchanged(own, said) or trail.rival_is_bound or _is_derived(trail):
        return WORKED_OUT
    return trail.finding or mismatch(rival, argument.value, meaning=_converted(own, said))


def _unaccounted(trail: AmountTrail) -> Finding:
    """Nobody gave a number for this parameter, which matters only where it is the user's to give."""
    argument, scene = trail.argument, trail.scene
    parameter = argument.parameter
    if _is_setting(parameter):
        return _SETTING
    counted = parameter.words & COUNTS or parameter.topic & HEADCOUNTS or "enum" in parameter.schema
    measured = parameter.dimension == "money" or (parameter.dimension == "time" and not parameter.only_reads)
    if not (counted or measured) or scene.research or parameter.head in CALENDAR_PARTS:
        return CHOSEN
    if _is_derived(trail):
        return WORKED_OUT
    goes_unsaid = argument.meaning.number in (0, 1)
    for line in scene.user_lines[:1]:
        for said in line.read(read_quantities)[:10]:
            if (
                not said.firm
                or said.unit
                or (goes_unsaid and (said.nouns or not line.before(said.start).endswith(_ASKS_FOR)))
            ):
                continue
            if not any(trail.uses(peer, said, line) for peer in scene.peers):
                return mismatch(Quote(line, said.start, said.end), argument.value)
    return CHOSEN if goes_unsaid else unsupported(argument.value)


def check(argument: Argument, scene: Scene) -> Finding:
    trail = AmountTrail(argument, scene)
    if found := trail.follow():
        return found
    if quote := _said_in_other_words(trail):
        return match(quote)
    return _against(trail.rival, trail.rivalling, trail) if trail.rival and trail.rivalling else _unaccounted(trail)


def differ(sent: Argument, stored: Argument) -> bool:
    one, other = sent.meaning, stored.meaning
    if (_is_setting(sent.parameter) and not one.unit) or sent.parameter.head == "total":
        return False
    if other.number > one.number and not _ACCUMULATES.isdisjoint(sent.parameter.tool_words) and not one.dimension:
        return False
    rounded = (one.unit == other.unit or not other.unit) and abs(one.number - other.number) <= 0.005
    in_cents = one.dimension == "money" and not other.unit and isclose(one.number * 100, other.number)
    return not (rounded or in_cents or equals(other, Quantity(0, 0, (one.number,), one.unit)))
