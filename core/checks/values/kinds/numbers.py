"""Counts, money, durations and other measures, in whatever unit the parameter takes."""

import re
from functools import lru_cache
from math import isclose

from ....jsontext import Json
from ...text.words import vocabulary
from ..arguments import Argument
from ..arithmetic import (
    Amount,
    equals,
    follows_from,
    in_own_unit,
    is_misreading,
    is_other_currency,
    is_slip,
    is_transposed,
)
from ..assessments import CHOSEN, WORKED_OUT, Assessment, Quote, match, mismatch, unchecked, unsupported
from ..descriptions import CALENDAR_PARTS
from ..grammar.dates import read_dates
from ..grammar.quantities import Quantity, read_quantities
from ..grammar.times import read_times
from ..grammar.units import UNITS
from ..parameters import Parameter
from ..passages import MOST_PARSED, Passage, passage_of
from ..scene import Scene
from ..sources import quoted_outright
from ..trails.amounts import AmountTrail, counts_people, find_number, is_count, says_what_it_counts

RANK = 40

# The model picks these freely, unless the user asks for "the top 5".
_NAVIGATION = vocabulary("limit offset page pages top k n results rows index line lines step")
# These are checked only where the user named them.
_SETTINGS = _NAVIGATION | vocabulary("tokens retries timeout radius max interval delay ttl wait scroll")
_ROW_LIMITS = vocabulary("limit results k n count num")
_ACCUMULATES = vocabulary("add increment increase adjust restock")  # such a tool reports the new total

_SETS = ("for ", "to ", "within ", "every ")
_ASKS_FOR = ("need ", "want ", "take ")
_DESCRIBES = ("for ", "the ", "my ", "our ", "these ", "of ", "have ", "has ", "in ", "on ", "at ")
_STEPS = re.compile(
    r"\b(?:(?:more|less|fewer)(?! than| \w+ly\b)|extra|another|additional|by|longer|shorter|plus|double|triple|twice"
    r"|half of|(?:me|myself) and|with my|my \w+ and (?:i|me|myself))\b"
)
_ADDS = re.compile(r"\b(?:add|remove)\b")  # to an earlier number, if there can be one
_SHARES = re.compile(r"%|\b(?:percent|half(?! a)|split|tenth|convert)\b")
_SUMS = re.compile(r"\b(?:each|per|total|sum|rest|remaining|difference|back|off|monthly|annual\w*|a (?:month|year))\b")
_HALVED = {"radius": "diameter", "diameter": "radius"}

_ISO_DURATION = re.compile(r"P(?:(\d{1,9})W)?(?:(\d{1,9})D)?(?:T(?:(\d{1,9})H)?(?:(\d{1,9})M)?(?:(\d{1,9})S)?)?")
_ISO_SIZES = (604_800, 86_400, 3600, 60, 1)
_PLAIN = re.compile(r"-?\d{1,18}(?:\.\d{1,18})?")
_SETTING = unchecked("It is a setting that the model is meant to choose.")


def _from_text(text: str, parameter: Parameter) -> Amount | None:
    if _PLAIN.fullmatch(text):
        return Amount(float(text), parameter.unit, parameter.dimension, parameter.scale)
    if (found := _ISO_DURATION.fullmatch(text)) and any(found.groups()):
        seconds = sum(int(part or 0) * size for part, size in zip(found.groups(), _ISO_SIZES, strict=True))
        return Amount(seconds, UNITS["seconds"], "time")
    if not parameter.dimension and parameter.schema.get("type") not in ("integer", "number"):
        return None
    said = passage_of(text).read(read_quantities)
    if len(said) != 1 or said[0].end - said[0].start < len(text) - 1:
        return None
    unit = said[0].unit_of(parameter.dimension) or said[0].unit or parameter.unit
    if ":" in text and "mm:ss" in parameter.description:
        unit = UNITS["minutes"]
    return Amount(said[0].amounts[0], unit, unit.dimension if unit else parameter.dimension)


def suits(parameter: Parameter, form: type) -> bool:
    return form in (int, float) or (form is str and not parameter.written)


def read(value: Json, parameter: Parameter) -> Amount | None:
    if isinstance(value, str):
        return _from_text(value.strip(), parameter) if len(value) < 40 else None
    return Amount(value, parameter.unit, parameter.dimension, parameter.scale) if abs(value) < 1e100 else None


@lru_cache(maxsize=4096)
def _is_setting(parameter: Parameter) -> bool:
    if parameter.dimension == "money" or parameter.unit is UNITS["days"]:
        return False
    counts_rows = parameter.head in _ROW_LIMITS and parameter.only_reads
    return counts_rows or not parameter.words.isdisjoint(_SETTINGS)


def _contradicts(quote: Quote, said: Quantity, argument: Argument, *, literal: bool = False) -> Assessment:
    """A mismatch, whose reason gives the quantity in the parameter's unit where that is another number."""
    own = argument.meaning
    meant = in_own_unit(own, said)
    meaning = ""
    if own.scale != 1:
        meaning = f"{meant:.10g} on the parameter's scale"
    elif (
        own.unit
        and said.unit_of(own.dimension)
        and (meant != said.amounts[0] or said.parts or own.dimension == "share")
    ):
        meaning = f"{meant:.10g} {own.unit.name}"
    return mismatch(quote, argument.value, meaning=meaning, literal=literal)


def _request_quantities(scene: Scene) -> list[Quantity]:
    return [said for said in scene.request.read(read_quantities)[:10] if said.firm] if scene.request else []


def _unused(trail: AmountTrail) -> list[tuple[Quote, Quantity]]:
    """The numbers in the request that no argument uses."""
    request, peers = trail.scene.request, trail.scene.peers
    trail.scene.spend(len(peers))
    return [
        (Quote(request, said.start, said.end), said)
        for said in _request_quantities(trail.scene)
        if request and not any(trail.uses(peer, said, request) for peer in peers)
    ]


def _check_setting(trail: AmountTrail) -> Assessment:
    """The model may fetch more than "the top 5" and choose, but not fewer; and no more than "up to 5"."""
    argument = trail.argument
    if argument.parameter.head in _ROW_LIMITS and not trail.scene.research:
        for quote, said in _unused(trail):
            broken = ("top ",) if argument.meaning.number < said.amounts[0] else ("up to ", "at most ")
            if not said.units and quote.passage.before(quote.start).endswith(broken):
                return mismatch(quote, argument.value)
    return _SETTING


def _was_set(conflict: Quote, said: Quantity, trail: AmountTrail) -> bool:
    """Whether the user stated a value for a parameter that the model usually fills itself."""
    argument, own = trail.argument, trail.argument.meaning
    words = argument.parameter.words
    if trail.names(argument, said, conflict.passage):
        return words.isdisjoint(("line", "lines", "offset", "top"))  # the model reads around "line 12"
    if not said.unit_of(own.dimension):
        return False
    if "max" in words or conflict.text.lower().startswith("every") or is_misreading(own, said):
        return True
    # "Run it for five minutes" leaves the timeout open.
    is_open = "timeout" in words and "duration" not in words and not is_slip(own, said)
    return conflict.passage.before(conflict.start).endswith(_SETS) and not is_open


def _asks_for_arithmetic(trail: AmountTrail) -> bool:
    """Whether the user's words call for a step from the number that they gave: "2 more", "split it", "each"."""
    own, scene, conflict = trail.argument.meaning, trail.scene, trail.conflict
    has_history = sum(passage.role != "system" for passage in scene.passages) > 1
    for passage in [conflict.passage] if conflict else scene.user_passages[:2]:
        text = passage.folded[:MOST_PARSED]
        near = text[max(0, conflict.start - 25) : conflict.end + 15] if conflict else text
        if passage.role == "user" and (_STEPS.search(near) or (has_history and _ADDS.search(near))):
            return True
        # In a request that lists many figures, a rate is another argument and no share of this one.
        may_be_share = own.dimension == "money" and (has_history or len(_request_quantities(scene)) < 3)
        if may_be_share and (_SHARES.search(text) or _SUMS.search(text)):
            return True
    return False


def _is_worked_out(trail: AmountTrail, passage: Passage) -> bool:
    """Whether it follows from the passage's numbers, less those that count what another argument counts."""
    quantities = [said for said in passage.read(read_quantities)[:8] if said.firm]
    own = [said for said in quantities if said.units or not said.nouns or not trail.names_another(said, passage)]
    return follows_from(trail.argument.meaning, own)


def _follows_from_results(own: Amount, said: Quantity, scene: Scene) -> bool:
    """Whether it is the user's sum of money with a figure from a result added or taken away."""
    gap = round(abs(in_own_unit(own, said) - own.number), 2)
    return own.dimension == "money" and any(find_number(result, gap) for result in scene.research[:5])


def _check_bound(conflict: Quote, said: Quantity, trail: AmountTrail) -> Assessment:
    """ "Under 30" leaves the value to the model, unless the parameter is itself that limit."""
    argument = trail.argument
    is_next = abs(in_own_unit(argument.meaning, said) - argument.meaning.number) <= 1  # "under 5" is at most 4
    return _contradicts(conflict, said, argument) if argument.parameter.is_limit and not is_next else WORKED_OUT


def _check_conflict(conflict: Quote, said: Quantity, trail: AmountTrail) -> Assessment:
    """The user gave another number for this parameter."""
    argument, own, scene = trail.argument, trail.argument.meaning, trail.scene
    parameter = argument.parameter
    if _is_setting(parameter) and not _was_set(conflict, said, trail):
        return _check_setting(trail)
    may_be_cents = own.dimension == "money" and not own.unit and parameter.schema.get("type") != "number"
    if may_be_cents and isclose(said.amounts[0] * 100, own.number):
        return unchecked("It is right if the parameter is in cents, which its definition does not say.", conflict)
    if is_misreading(own, said):
        return _contradicts(conflict, said, argument, literal=True)
    is_halved = parameter.head in _HALVED and _HALVED[parameter.head] in conflict.passage.folded
    if is_other_currency(own, said) or is_halved or (not trail.source and _is_worked_out(trail, conflict.passage)):
        return WORKED_OUT
    is_share = own.dimension == "money" and _SHARES.search(conflict.passage.folded, 0, MOST_PARSED)
    if is_slip(own, said) and not is_share:
        return _contradicts(conflict, said, argument, literal=bool(own.dimension) and not scene.research)
    if trail.conflict_is_bound or (parameter.is_limit and abs(in_own_unit(own, said) - own.number) == 1):
        return _check_bound(conflict, said, trail)
    if _asks_for_arithmetic(trail) or _follows_from_results(own, said, scene):
        return WORKED_OUT
    return trail.assessment or _contradicts(conflict, said, argument)


def _follows_from_clock(own: Amount, scene: Scene) -> bool:
    """Whether it is the hour or minute of a time, or may be the length of "from 2 to 3:30" or "Monday to Friday"."""
    times = [said for passage in scene.user_passages[:4] for said in passage.read(read_times)]
    dates = [said for passage in scene.user_passages[:4] for said in passage.read(read_dates)]
    minutes = [minute for said in times for minute in said.minutes]
    is_part = any(own.number in (minute // 60, minute // 60 % 12, minute % 60) for minute in minutes)
    return is_part or len(times) > 1 or len(dates) > 1


def _check_unaccounted(trail: AmountTrail) -> Assessment:
    """No number is tied to this parameter, and the value has no source."""
    argument, own, scene = trail.argument, trail.argument.meaning, trail.scene
    parameter = argument.parameter
    if _is_setting(parameter):
        return _check_setting(trail)
    if scene.research or parameter.head in CALENDAR_PARTS:
        return CHOSEN
    if follows_from(own, _request_quantities(scene)):
        return WORKED_OUT
    unused = _unused(trail)
    for quote, said in unused:
        is_comparable = said.unit_of(own.dimension) or not (said.units and (own.dimension or is_count(parameter)))
        is_telling = max(abs(own.number), said.amounts[0]) > 100 or said.amounts[0] < 0 or said.unit is UNITS["radians"]
        if is_comparable and (is_transposed(own, said) or (is_telling and is_slip(own, said))):
            return _contradicts(quote, said, argument, literal=True)
    if len(unused) == 1 and _is_left_over(unused[0][1], trail):
        return _contradicts(*unused[0], argument)
    is_stored_length = own.dimension == "time" and "duration" in parameter.words and not parameter.only_reads
    if not (is_count(parameter) or own.dimension == "money" or is_stored_length):
        return CHOSEN
    if _asks_for_arithmetic(trail) or (own.dimension == "time" and _follows_from_clock(own, scene)):
        return WORKED_OUT
    # "I need 4 pods" gives the one count of a call, whatever its name. "A cluster for 12 people" does not.
    asked_for = [(quote, said) for quote, said in unused if _is_asked_for(quote, said)]
    may_go_unsaid = parameter.is_default(argument.value) or (says_what_it_counts(parameter) and not parameter.required)
    if len(asked_for) == 1 and not own.dimension and not may_go_unsaid:
        return mismatch(asked_for[0][0], argument.value)
    is_the_users = own.dimension or counts_people(parameter) or "enum" in parameter.schema
    return unsupported(argument.value) if is_the_users and own.number not in (0, 1) else CHOSEN


def _is_left_over(said: Quantity, trail: AmountTrail) -> bool:
    """Whether the request's other numbers fill the other parameters, which leaves this number for this one."""
    argument, own = trail.argument, trail.argument.meaning
    if not argument.parameter.required or own.number in (0, 1) or argument.parameter.is_default(argument.value):
        return False
    counts_something_else = said.nouns and not said.units
    measures_something_else = said.units and (own.dimension or is_count(argument.parameter))
    if counts_something_else or measures_something_else:
        return False
    others = [peer for peer in trail.scene.arguments if peer.kind is argument.kind and peer is not argument]
    quantities = _request_quantities(trail.scene)
    are_given = all(any(equals(peer.meaning, one) for one in quantities) for peer in others)
    return bool(others) and are_given and not _asks_for_arithmetic(trail)


def _is_asked_for(quote: Quote, said: Quantity) -> bool:
    lead = quote.passage.before(quote.start)
    if said.units or said.amounts[0] % 1:
        return False
    return not lead.endswith(_DESCRIBES) if said.nouns else lead.endswith(_ASKS_FOR)


def check(argument: Argument, scene: Scene) -> Assessment:
    parameter = argument.parameter
    is_navigation = not parameter.dimension and not parameter.words.isdisjoint(_NAVIGATION)
    if is_navigation and (quote := quoted_outright(str(argument.value), argument, scene)):
        return match(quote)
    trail = AmountTrail(argument, scene)
    if found := trail.follow():
        return found
    if quote := trail.loose_source():
        return match(quote)
    if trail.conflict and trail.conflict_mention:
        return _check_conflict(trail.conflict, trail.conflict_mention, trail)
    return _check_unaccounted(trail)


def differ(sent: Argument, stored: Argument) -> bool:
    one, other = sent.meaning, stored.meaning
    if (_is_setting(sent.parameter) and not one.unit) or sent.parameter.head == "total":
        return False
    if other.number > one.number and not _ACCUMULATES.isdisjoint(sent.parameter.tool_words) and not one.dimension:
        return False
    is_rounded = (one.unit == other.unit or not other.unit) and abs(one.number - other.number) <= 0.005
    has_comma = isinstance(sent.value, str) and "," in sent.value
    in_cents = one.dimension == "money" and not (other.unit or has_comma) and isclose(one.number * 100, other.number)
    as_sent = Quantity(0, 0, (one.number * one.scale,), (one.unit,) if one.unit else ())
    return not (is_rounded or in_cents or equals(other, as_sent))
