"""Counts, money, durations and other measures, in whatever unit the parameter takes.

Models seldom copy a number wrongly, and often work one out. So a slip of unit or scale is blamed readily, and any
other difference only where the user's words leave no room for arithmetic.
"""

import re
from math import isclose

from ....jsontext import Json
from ...text.words import vocabulary
from ..arguments import Argument
from ..arithmetic import (
    Amount,
    equals,
    in_own_unit,
    is_misreading,
    is_other_currency,
    is_slip,
)
from ..assessments import CHOSEN, WORKED_OUT, Assessment, Quote, match, mismatch, unchecked
from ..grammar.quantities import Quantity, read_quantities
from ..grammar.units import UNITS
from ..parameters import Parameter
from ..passages import passage_of
from ..scene import Scene
from ..sources import quoted_in_request
from ..trails.amounts import LARGEST_COMMON, AmountTrail
from ..trails.workings import (
    asks_for_a_share,
    asks_for_arithmetic,
    is_in_other_terms,
    is_one_step_from,
    may_be_worked_out,
    numbers_in,
    with_another_period,
)

RANK = 40

_NAVIGATION = vocabulary("limit offset page pages top k n results rows index line lines step")
_SETTINGS = _NAVIGATION | vocabulary("tokens retries timeout radius max interval delay ttl wait scroll")
_MOVES_ON = vocabulary("total version revision")  # a result gives the one after the change
_ACCUMULATES = vocabulary("add increment increase adjust restock")  # such a tool reports the new total

_ISO_DURATION = re.compile(
    r"P(?:(?P<weeks>\d{1,9})W)?(?:(?P<days>\d{1,9})D)?"
    r"(?:T(?:(?P<hours>\d{1,9})H)?(?:(?P<minutes>\d{1,9})M)?(?:(?P<seconds>\d{1,9})S)?)?"
)
_PLAIN = re.compile(r"-?\d{1,18}(?:\.\d{1,18})?")
_IMPERIAL = vocabulary("imperial us customary")
_OWN_UNIT = unchecked("The call chooses its own system of units.")
_SETTING = unchecked("It is a setting that the model is meant to choose.")


def _from_text(text: str, parameter: Parameter) -> Amount | None:
    """Read an argument such as "12.5", "PT90M" or "1h30"."""
    if _PLAIN.fullmatch(text):
        return Amount(float(text), parameter.unit, parameter.dimension, parameter.scale)
    if (found := _ISO_DURATION.fullmatch(text)) and any(found.groups()):
        seconds = sum(int(count) * UNITS[unit].size for unit, count in found.groupdict("0").items())
        return Amount(seconds, UNITS["seconds"], "time")
    if not parameter.dimension and not parameter.is_numeric:
        return None
    said = passage_of(text).read(read_quantities)
    if len(said) != 1 or said[0].end - said[0].start < len(text) - 1:
        return None
    unit = said[0].unit_of(parameter.dimension) or said[0].unit or parameter.unit
    if ":" in text and "mm:ss" in parameter.description:
        unit = UNITS["minutes"]
    return Amount(said[0].amount, unit, unit.dimension if unit else parameter.dimension)


def suits(parameter: Parameter, form: type) -> bool:
    return form in (int, float) or (form is str and not parameter.written)


def read(value: Json, parameter: Parameter) -> Amount | None:
    if isinstance(value, str):
        return _from_text(value.strip(), parameter) if len(value) < 40 else None
    return Amount(value, parameter.unit, parameter.dimension, parameter.scale) if abs(value) < 1e100 else None


def _is_setting(parameter: Parameter) -> bool:
    """Whether the model usually fills it unasked, as it does a timeout or a page size."""
    if parameter.dimension == "money" or parameter.unit is UNITS["days"]:
        return False
    counts_rows = parameter.head in ("count", "num") and parameter.only_reads
    return counts_rows or not parameter.words.isdisjoint(_SETTINGS)


def _was_set(conflict: Quote, said: Quantity, trail: AmountTrail) -> bool:
    """Whether the user stated a value for a setting."""
    own, words = trail.argument.meaning, trail.argument.parameter.words
    if trail.names(trail.argument, said, conflict.passage):
        return words.isdisjoint(("line", "lines", "offset", "top"))  # the model reads around "line 12"
    if not said.unit_of(own.dimension):
        return False
    if "max" in words or conflict.text.lower().startswith("every") or is_misreading(own, said) or is_slip(own, said):
        return True
    # "Run it for five minutes" leaves the timeout open.
    return conflict.lead.endswith(("for ", "to ", "within ")) and "timeout" not in words


def _blame(conflict: Quote, said: Quantity, trail: AmountTrail, *, literal: bool = False) -> Assessment:
    """A mismatch, whose reason gives the quantity in the parameter's unit where that reads differently."""
    own = trail.argument.meaning
    meant = in_own_unit(own, said)
    reads_differently = meant != said.amount or said.parts or own.dimension == "share"
    meaning = ""
    if own.scale != 1:
        meaning = f"{meant:.10g} on the parameter's scale"
    elif own.unit and said.unit_of(own.dimension) and reads_differently:
        meaning = f"{meant:.10g} {own.unit.name}"
    return trail.blame(conflict, meaning=meaning, literal=literal)


def _chooses_own_unit(scene: Scene) -> bool:
    """Whether the call asks for imperial units, so that the metric ones in its descriptions do not hold."""
    return any(
        argument.parameter.head in ("unit", "units", "system") and str(argument.value).lower() in _IMPERIAL
        for argument in scene.arguments
    )


def _check_conflict(conflict: Quote, said: Quantity, trail: AmountTrail) -> Assessment:
    """Assess a value where the user gave another number for its parameter."""
    own, parameter, passage = trail.argument.meaning, trail.argument.parameter, conflict.passage
    if _is_setting(parameter) and not _was_set(conflict, said, trail):
        return _SETTING
    may_be_cents = own.dimension == "money" and not own.unit and parameter.schema.get("type") != "number"
    if may_be_cents and isclose(said.amount * 100, own.number):
        return unchecked("It is right if the parameter is in cents, which its definition does not say.", conflict)
    if said.units and own.dimension != "share" and _chooses_own_unit(trail.scene):
        return _OWN_UNIT
    if is_misreading(own, said):
        return _blame(conflict, said, trail, literal=True)
    if own.number == said.amount and not is_other_currency(own, said):
        return _blame(conflict, said, trail, literal=bool(said.units))  # it was not converted
    if is_in_other_terms(conflict, said, trail):
        return WORKED_OUT
    if is_other_currency(own, said) or (not trail.source and is_one_step_from(said, passage, trail)):
        return WORKED_OUT
    if is_slip(own, said) and not asks_for_a_share(own, passage):
        return _blame(conflict, said, trail)
    if parameter.is_limit and abs(in_own_unit(own, said) - own.number) <= 1:
        return WORKED_OUT  # "under 5" is at most 4
    if trail.conflict_is_bound:
        return _blame(conflict, said, trail) if parameter.is_limit else WORKED_OUT
    if asks_for_arithmetic(conflict, own, trail.scene):
        return WORKED_OUT
    if not trail.source and may_be_worked_out(conflict, said, trail):
        return WORKED_OUT
    return _blame(conflict, said, trail)


def _is_garbled(own: Amount, said: Quantity, parameter: Parameter) -> bool:
    """Whether the value is a slip for a number that is too unusual to be so like it by chance."""
    is_plainly_measured = own.dimension or parameter.is_count or said.unit_of("time")
    is_other_measure = said.units and not said.unit_of(own.dimension) and is_plainly_measured
    is_unusual = max(abs(own.number), said.amount) > 100 or said.amount < 0 or said.unit is UNITS["radians"]
    return is_unusual and not is_other_measure and is_slip(own, said)


def _check_unaccounted(trail: AmountTrail) -> Assessment:
    """Assess a value that has no source, where no word ties any number to its parameter.

    A number that no argument uses conflicts with it only if it is the one count that was asked for, or if the two are
    the same but for their zeros or their sign.
    """
    own, parameter, request = trail.argument.meaning, trail.argument.parameter, trail.scene.request
    if _is_setting(parameter):
        return _SETTING
    if trail.scene.research or parameter.is_calendar_part or parameter.is_default(trail.argument.value):
        return CHOSEN
    given = [said for said in numbers_in(request) if not trail.scene.is_framing(request, said.start)]
    unused = [said for said in given if not trail.is_used(said, request)]
    for said in unused:
        quote = Quote(request, said.start, said.end)
        if is_one_step_from(said, request, trail) or is_in_other_terms(quote, said, trail):
            return WORKED_OUT
        # "I need 4 pods" gives the one count of a call, whatever its name.
        is_asked_for = len(unused) == 1 and not said.units and quote.lead.endswith(("need ", "want "))
        if is_asked_for and own.number and parameter.is_count and not asks_for_arithmetic(quote, own, trail.scene):
            return trail.blame(quote)
        if _is_garbled(own, said, parameter):
            return _blame(quote, said, trail)
    return CHOSEN


def check(argument: Argument, scene: Scene) -> Assessment:
    parameter = argument.parameter
    is_navigation = not parameter.dimension and not parameter.words.isdisjoint(_NAVIGATION)
    if is_navigation and (quote := quoted_in_request(scene, str(argument.value))):
        return match(quote)
    trail = AmountTrail(argument, scene)
    found = trail.follow()
    if source := found.quote if found else trail.loose_source():
        is_copied = source.passage.role == "user" and argument.meaning.number > LARGEST_COMMON
        unconverted = with_another_period(source, parameter) if is_copied else None
        return mismatch(unconverted, argument.value) if unconverted else match(source)
    if trail.conflict and trail.conflict_mention:
        return _check_conflict(trail.conflict, trail.conflict_mention, trail)
    return _check_unaccounted(trail)


def differ(sent: Argument, stored: Argument) -> bool:
    """A tool may round a number, cap a setting, convert a unit, or report a new total."""
    one, other = sent.meaning, stored.meaning
    if (_is_setting(sent.parameter) and not one.unit) or sent.parameter.head in _MOVES_ON:
        return False
    if other.number > one.number and not _ACCUMULATES.isdisjoint(sent.parameter.tool_words) and not one.dimension:
        return False
    is_rounded = other.unit in (None, one.unit) and abs(one.number - other.number) <= 0.005
    has_comma = isinstance(sent.value, str) and "," in sent.value
    in_cents = one.dimension == "money" and not (other.unit or has_comma) and isclose(one.number * 100, other.number)
    as_sent = Quantity(0, 0, (one.number * one.scale,), (one.unit,) if one.unit else ())
    return not (is_rounded or in_cents or equals(other, as_sent))
