"""Counts, money, durations and other measures, in whatever unit the parameter takes."""

import re
from functools import lru_cache
from math import isclose

from ....jsontext import Json
from ...text.words import stem, vocabulary
from ..arguments import Argument
from ..arithmetic import adds_up, is_derived, is_exchanged, is_misreading, is_slip, is_transposed
from ..assessments import CHOSEN, WORKED_OUT, Assessment, Quote, match, mismatch, unchecked, unsupported
from ..grammar.quantities import Quantity, read_quantities
from ..grammar.units import UNITS
from ..parameters import CALENDAR_PARTS, Parameter
from ..passages import passage_of
from ..scene import Scene
from ..sources import quoted_outright
from ..trails.amounts import COUNTS, HEADCOUNTS, Amount, AmountTrail, equals, introduces, is_count

RANK = 40

# The model picks these freely, unless the user asks for "the top 5".
_NAVIGATION = vocabulary("limit offset page pages per top k n results rows index line lines start end x y step")
# These are checked only where the user named them.
_SETTINGS = _NAVIGATION | vocabulary(
    """depth level seed temperature tokens retries timeout port lat latitude lon lng longitude width height size radius
    zoom priority threshold max length count interval delay ttl wait scroll"""
)
_ROW_LIMITS = vocabulary("limit results k n count num")
_SETS = ("for ", "to ", "within ", "every ")
_ASKS_FOR = ("need ", "want ", "for ", "take ")
_ACCUMULATES = vocabulary("add increment increase adjust restock")  # such a tool reports the new total
_ISO_DURATION = re.compile(r"P(?:(\d{1,9})W)?(?:(\d{1,9})D)?(?:T(?:(\d{1,9})H)?(?:(\d{1,9})M)?(?:(\d{1,9})S)?)?")
_ISO_SIZES = (604_800, 86_400, 3600, 60, 1)
_PLAIN = re.compile(r"-?\d{1,18}(?:\.\d{1,18})?")
_LAST_WORD = re.compile(r" ([a-z]+)(?=[.!?]|$|,? (?:on|at|in|for|from|to|with|please)\b)")
_SETTING = unchecked("It is a setting that the model is meant to choose.")


def _from_text(text: str, parameter: Parameter) -> Amount | None:
    if _PLAIN.fullmatch(text):
        return Amount(float(text), parameter.unit, parameter.dimension)
    if (found := _ISO_DURATION.fullmatch(text)) and any(found.groups()):
        seconds = sum(int(part or 0) * size for part, size in zip(found.groups(), _ISO_SIZES, strict=True))
        return Amount(seconds, UNITS["seconds"], "time")
    if not parameter.dimension and parameter.schema.get("type") not in ("integer", "number"):
        return None
    said = passage_of(text).read(read_quantities)
    if len(said) != 1 or said[0].end - said[0].start < len(text) - 1:
        return None
    unit = said[0].unit_of(parameter.dimension) or parameter.unit
    return Amount(said[0].amounts[0], unit, unit.dimension if unit else parameter.dimension)


def suits(parameter: Parameter, form: type) -> bool:
    return form in (int, float) or (form is str and not parameter.written)


def read(value: Json, parameter: Parameter) -> Amount | None:
    if isinstance(value, str):
        return _from_text(value.strip(), parameter) if len(value) < 40 else None
    return Amount(value, parameter.unit, parameter.dimension) if abs(value) < 1e18 else None


@lru_cache(maxsize=4096)
def _is_setting(parameter: Parameter) -> bool:
    for_user = parameter.dimension == "money" or parameter.unit is UNITS["days"] or parameter.topic & HEADCOUNTS
    timed = parameter.dimension == "time" and "length" in parameter.words
    ordered = parameter.head == "count" and not parameter.only_reads
    return not (for_user or timed or ordered) and (not parameter.words.isdisjoint(_SETTINGS) or parameter.path == "num")


def _said_in_other_words(trail: AmountTrail) -> Quote | None:
    """The number is there, though nothing ties it to the parameter."""
    scene, own, conflict = trail.scene, trail.argument.meaning, trail.conflict
    measured = own.dimension and trail.conflict_mention and trail.conflict_mention.unit
    named = trail.conflict_mention and trail.conflict_mention.nouns
    counted = is_count(trail.argument.parameter)
    for passage in scene.spoken:
        if (conflict and passage.index < conflict.passage.index) or (trail.source and trail.source.passage is passage):
            break
        for said in passage.read(read_quantities) if scene.binds(passage) else ():
            outranked = conflict and (
                not said.firm or (measured and said.nouns) or (named and passage is conflict.passage)
            )
            priced = counted and said.unit and said.unit.dimension == "money"
            # The assistant's "3 offers" and "12 Elm Road" count other things.
            aside = (
                passage.role != "user"
                and said.nouns
                and (conflict or passage.text[said.end + 1 : said.end + 2].isupper())
            )
            if not (outranked or priced or aside) and equals(own, said) and not trail.counts_another(said):
                return Quote(passage, said.start, said.end)
    return None


def _converted(own: Amount, said: Quantity) -> str:
    unit = said.unit_of(own.dimension)
    if not own.unit or not unit or unit.dimension != own.dimension or (unit.size == own.unit.size and not said.pieces):
        return ""
    return f"{said.amounts[0] * unit.size / own.unit.size:.10g} {own.unit.name}"


def _spare(trail: AmountTrail) -> list[tuple[Quote, Quantity]]:
    """The numbers in the request that no argument uses."""
    passage, peers = trail.scene.request, trail.scene.peers
    trail.scene.spend(len(peers))
    return [
        (Quote(passage, said.start, said.end), said)
        for said in (passage.read(read_quantities)[:10] if passage else ())
        if passage and said.firm and not any(trail.uses(peer, said, passage) for peer in peers)
    ]


def _as_setting(trail: AmountTrail) -> Assessment:
    argument = trail.argument
    if argument.parameter.head in _ROW_LIMITS and not trail.scene.research:
        for quote, said in _spare(trail):
            # The model may fetch more than "the top 5" and choose, but not fewer.
            broken = ("top ",) if argument.meaning.number < said.amounts[0] else ("up to ", "at most ")
            if not said.unit and quote.passage.before(quote.start).endswith(broken):
                return mismatch(quote, argument.value)
    return _SETTING


def _was_set(conflict: Quote, said: Quantity, trail: AmountTrail) -> bool:
    """Whether the user stated a value for a parameter that the model usually fills itself."""
    argument, own, lead = trail.argument, trail.argument.meaning, conflict.passage.before(conflict.start)
    parameter = argument.parameter
    if not parameter.words.isdisjoint(_NAVIGATION):
        return False
    if trail.counts(argument, said) or introduces(parameter, said, conflict.passage) or said.unit is UNITS["degrees"]:
        return True
    if not own.dimension or not said.unit:
        return False
    # "Run it for five minutes" leaves the timeout open.
    slip = is_slip(own, said, conflict.passage)
    return is_misreading(own, said) or (
        lead.endswith(_SETS) and (slip or "timeout" not in parameter.words or "duration" in parameter.words)
    )


def _against(conflict: Quote, said: Quantity, trail: AmountTrail) -> Assessment:
    """The user gave another number for this parameter."""
    argument, own = trail.argument, trail.argument.meaning
    parameter = argument.parameter
    if _is_setting(parameter) and not _was_set(conflict, said, trail):
        return _as_setting(trail)
    may_be_cents = own.dimension == "money" and not own.unit and parameter.schema.get("type") != "number"
    if may_be_cents and isclose(said.amounts[0] * 100, own.number):
        return unchecked("It is right if the parameter is in cents, which its definition does not say.", conflict)
    if is_misreading(own, said):
        return mismatch(conflict, argument.value, meaning=_converted(own, said), literal=True)
    if is_slip(own, said, conflict.passage) and not adds_up(trail, conflict.passage) and not is_exchanged(own, said):
        literal = bool(own.dimension) and not trail.scene.research
        return mismatch(conflict, argument.value, meaning=_converted(own, said), literal=literal)
    if is_exchanged(own, said) or trail.conflict_is_bound or is_derived(trail):
        return WORKED_OUT
    return trail.assessment or mismatch(conflict, argument.value, meaning=_converted(own, said))


def _garbled(trail: AmountTrail) -> Assessment | None:
    """Nothing ties a spare number to the parameter, but the value is all too like it."""
    argument, own = trail.argument, trail.argument.meaning
    for quote, said in _spare(trail) if not trail.scene.research else ():
        priced = said.unit is not None and said.unit.dimension == "money"
        is_money = own.dimension == "money" or (priced and not own.dimension and not is_count(argument.parameter))
        if (is_transposed(own, said) or (is_money and is_slip(own, said, quote.passage))) and not adds_up(
            trail, quote.passage
        ):
            is_free = not priced and not argument.parameter.words.isdisjoint(_NAVIGATION)
            return None if is_free else mismatch(quote, argument.value, literal=True)
    return None


def _unaccounted(trail: AmountTrail) -> Assessment:
    """Nobody gave a number for this parameter, which matters only where it is the user's to give."""
    argument, scene = trail.argument, trail.scene
    parameter = argument.parameter
    if found := _garbled(trail):
        return found
    if _is_setting(parameter):
        return _as_setting(trail)
    counted = is_count(parameter) or not parameter.words.isdisjoint(COUNTS)
    measured = parameter.dimension == "money" or (parameter.dimension == "time" and not parameter.only_reads)
    if not (counted or measured) or scene.research or parameter.head in CALENDAR_PARTS:
        return CHOSEN
    if is_derived(trail):
        return WORKED_OUT
    goes_unsaid = argument.meaning.number in (0, 1)
    for quote, said in _spare(trail):
        asked_for = not said.nouns and quote.passage.before(quote.start).endswith(_ASKS_FOR)
        if not said.unit and (asked_for or not goes_unsaid):
            return mismatch(quote, argument.value)
    return CHOSEN if goes_unsaid else unsupported(argument.value)


def _said_outright(argument: Argument, scene: Scene) -> Assessment | None:
    """ "For 90 minutes" and "3 guests" need no grammar, and nor does a page size."""
    parameter = argument.parameter
    quote = type(argument.value) is int and quoted_outright(str(argument.value), argument, scene)
    if not quote:
        return None
    if not parameter.dimension and not parameter.words.isdisjoint(_NAVIGATION):
        return match(quote)
    after = _LAST_WORD.match(quote.passage.folded, quote.end)
    if not after or not quote.passage.folded.endswith(_ASKS_FOR, 0, quote.start):
        return None
    named = (
        UNITS.get(after[1]) is parameter.unit
        if parameter.unit
        else not parameter.dimension and stem(after[1]) in parameter.topic
    )
    return (
        match(Quote(quote.passage, quote.start, after.end()))
        if named and parameter.head not in CALENDAR_PARTS
        else None
    )


def check(argument: Argument, scene: Scene) -> Assessment:
    if found := _said_outright(argument, scene):
        return found
    trail = AmountTrail(argument, scene)
    if found := trail.follow():
        return found
    if quote := _said_in_other_words(trail):
        return match(quote)
    return (
        _against(trail.conflict, trail.conflict_mention, trail)
        if trail.conflict and trail.conflict_mention
        else _unaccounted(trail)
    )


def differ(sent: Argument, stored: Argument) -> bool:
    one, other = sent.meaning, stored.meaning
    if (_is_setting(sent.parameter) and not one.unit) or sent.parameter.head == "total":
        return False
    if other.number > one.number and not _ACCUMULATES.isdisjoint(sent.parameter.tool_words) and not one.dimension:
        return False
    rounded = (one.unit == other.unit or not other.unit) and abs(one.number - other.number) <= 0.005
    comma_lost = isinstance(sent.value, str) and "," in sent.value
    in_cents = one.dimension == "money" and not (other.unit or comma_lost) and isclose(one.number * 100, other.number)
    return not (rounded or in_cents or equals(other, Quantity(0, 0, (one.number,), one.unit)))
