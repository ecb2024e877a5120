"""The ways in which a number may rightly have been worked out from another that the user gave."""

import re
from collections.abc import Sequence
from itertools import islice
from math import isclose

from ...text.words import vocabulary
from ..arithmetic import Amount, follows_from, in_own_unit, is_at_a_rate
from ..assessments import Quote
from ..grammar.quantities import SCALES, Quantity, read_quantities
from ..grammar.units import UNITS
from ..parameters import Parameter
from ..passages import MOST_PARSED, Passage
from ..scene import Scene
from .amounts import LARGEST_COMMON, AmountTrail, label_of

_STEPS = re.compile(
    r"\b(?:(?:more|less|fewer)(?! than| \w+ly\b)|extra|another|additional|by|plus|minus|away|double|triple|twice"
    r"|halve|half of|in total|times|(?:me|myself) and|with my|my \w+ and (?:i|me|myself))\b"
)
_REFERS_BACK = re.compile(r"\b(?:half|double|twice|triple|a third|a quarter) (?:of )?(?:that|it|this|as m\w+)\b")
_COMPANY = re.compile(r"\bbring|\bwith you\b|\bwith $")
_ADDS = re.compile(r"\b(?:add|remove)\b")
_SHARES = re.compile(r"%|\b(?:percent|half(?! a)|split|tenth|convert)\b")
_SUMS = re.compile(r"\b(?:each|per|total|sum|rest|remaining|difference|back|off|monthly|annual\w*|a (?:month|year))\b")
_MOST_NUMBERS = 10  # of one passage, weighed against each other
_MOST_PASSAGES = 5
_MOST_FIGURES = 200
_FIGURE = re.compile(r"(?<![\w.-])(?<!\d:)\d{1,9}(?:\.\d{1,9})?(?![\w:-])")  # no part of an id, a date or a time

_PERIODS = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month", "annual": "year", "yearly": "year"}
_FOR_EACH = re.compile(r"(?: an? | per | each | every | ?/ ?)([a-z]+|\d+)")
_WORKING_TIME = vocabulary("work worked worklog spent timesheet billable estimate leave pto shift weekly fte")


def numbers_in(passage: Passage) -> list[Quantity]:
    return [said for said in passage.read(read_quantities)[:_MOST_NUMBERS] if said.firm]


def is_one_step_from(said: Quantity, passage: Passage, trail: AmountTrail) -> bool:
    """Whether the value is one step from the passage's numbers, less the measures that other arguments hold."""
    others: list[Quantity] = []
    for other in numbers_in(passage):
        is_measure = other.units and not other.unit_of("share") and not other.unit_of("money")
        if other is not said and not (is_measure and trail.is_used(other, passage)):
            others.append(other)
    return follows_from(trail.argument.meaning, said, others)


def _figures_in(results: Sequence[Passage]) -> list[float]:
    """The numbers in the latest of these results, such as an exchange rate or a price."""
    found = (figure for result in results[:_MOST_PASSAGES] for figure in _FIGURE.findall(result.folded, 0, MOST_PARSED))
    return list(map(float, islice(found, _MOST_FIGURES)))


def _combines_with_earlier(conflict: Quote, said: Quantity, trail: AmountTrail) -> bool:
    """Whether the value is the user's number with one from before it: "knock an hour off", or a sum at a known rate."""
    own = trail.argument.meaning
    if not said.units and said.amount <= LARGEST_COMMON:
        return False  # one small count is a step from another by chance
    earlier = [passage for passage in trail.scene.passages if passage.index < conflict.passage.index]
    spoken = [passage for passage in earlier if passage.role in ("user", "assistant")][:_MOST_PASSAGES]
    alike = [other for passage in spoken for other in numbers_in(passage) if other.unit_of(own.dimension)]
    figures = _figures_in([passage for passage in earlier if passage.role == "result"])
    step = in_own_unit(own, said)
    starts = [*figures, *(in_own_unit(own, other) for other in alike)]
    is_a_step_away = any(
        isclose(own.number, result) for start in starts for result in (start + step, abs(start - step))
    )
    return is_a_step_away or is_at_a_rate(own, said, figures)


def asks_for_arithmetic(conflict: Quote, own: Amount, scene: Scene) -> bool:
    """Whether the user's words call for a step from the number that they gave: "2 more", "split it", "each"."""
    passage = conflict.passage
    has_history = sum(earlier.role != "system" for earlier in scene.passages) > 1
    near = passage.folded[max(0, conflict.start - 25) : conflict.end + 15]
    if passage.role == "user" and (_STEPS.search(near) or (has_history and _ADDS.search(near))):
        return True
    if passage is not scene.request and _REFERS_BACK.search(scene.request.folded, 0, MOST_PARSED):
        return True
    # In a request that lists many figures, a rate is another argument and no share of this one.
    if own.dimension != "money" or (not has_history and len(numbers_in(passage)) > 2):
        return False
    return bool(_SHARES.search(passage.folded, 0, MOST_PARSED) or _SUMS.search(passage.folded, 0, MOST_PARSED))


def _has_spare_number(said: Quantity, trail: AmountTrail, passage: Passage) -> bool:
    """Whether the passage has another number that no argument uses, and that may have gone into the value."""
    dimension = trail.argument.meaning.dimension
    has_step = _STEPS.search(passage.folded, 0, MOST_PARSED)
    is_plain_count = said.nouns and trail.names(trail.argument, said, passage) and not has_step
    for other in numbers_in(passage):
        if is_plain_count and other.nouns and other.nouns[0] != said.nouns[0]:
            continue  # "3 rooms in a 4 star hotel"
        may_combine = not other.units or other.unit_of(dimension) or other.unit_of("share")
        if other is not said and may_combine and not trail.is_used(other, passage):
            return True
    return False


def _is_on_offer(own: Amount, parameter: Parameter) -> bool:
    """Whether the definition lists the number among several that the tool takes."""
    listed = parameter.schema.get("enum") or list(map(float, _FIGURE.findall(parameter.description)))
    return isinstance(listed, list) and len(listed) > 2 and own.number in listed


def may_be_worked_out(conflict: Quote, said: Quantity, trail: AmountTrail) -> bool:
    """Whether a value with no source may rightly follow from the number that the user gave."""
    argument, own, passage = trail.argument, trail.argument.meaning, conflict.passage
    if own.number == 0 or (argument.parameter.head == "age" and own.number == in_own_unit(own, said) // 1):
        return True  # "stop all 3", "an 18-month-old"
    if passage.role != "user":
        return False
    asked = f"{trail.scene.question_before(passage)} {conflict.lead}"
    if own.number == said.amount + 1 and "person" in argument.parameter.topic and _COMPANY.search(asked):
        return True  # "with 3 people" makes four
    if trail.scene.was_answered(passage) or trail.scene.has_changed_something_since(passage):
        return True  # the user has since changed it in words: "my brother joins us"
    meant = in_own_unit(own, said)
    needs_converting = own.unit and said.unit_of(own.dimension) not in (None, own.unit)
    if needs_converting and own.dimension not in ("share", "money") and meant / 10 < own.number < meant * 10:
        # Models do get a conversion wrong, unless they chose the nearest of the sizes on offer.
        return _is_on_offer(own, argument.parameter) or _combines_with_earlier(conflict, said, trail)
    if _has_spare_number(said, trail, passage):
        return True
    is_another_measure = conflict.lead.endswith(" of ") and label_of(said, passage) - argument.parameter.about
    if is_another_measure and not trail.names(argument, said, passage):
        return True  # "a perimeter of 36 m" is no side's length
    # What the model has just looked up can go into the value in more ways than can be tried.
    return bool(_figures_in(trail.scene.research)) or _combines_with_earlier(conflict, said, trail)


def asks_for_a_share(own: Amount, passage: Passage) -> bool:
    """Whether the value is a sum of money, and the passage speaks of a part of one."""
    return own.dimension == "money" and _SHARES.search(passage.folded, 0, MOST_PARSED) is not None


def with_another_period(number: Quote, parameter: Parameter) -> Quote | None:
    """The number with the period that it is for, if the parameter is for another: "$70 a week" for `daily_budget`."""
    each = _FOR_EACH.match(number.passage.folded, number.end)
    if not each or each[1] not in _PERIODS.values():
        return None
    own_periods = {_PERIODS[word] for word in parameter.words & _PERIODS.keys()}
    if "per" in parameter.words:
        own_periods |= parameter.words & {*_PERIODS.values()}
    return Quote(number.passage, number.start, each.end()) if own_periods and each[1] not in own_periods else None


def _is_for_each_measure(number: Quote, parameter: Parameter) -> bool:
    """Whether the number is a rate such as "2 g a kilo", and the parameter is not."""
    if not (each := _FOR_EACH.match(number.passage.folded, number.end)):
        return False
    is_measure = each[1] in SCALES or each[1].isdigit() or (each[1] in UNITS and UNITS[each[1]].dimension != "time")
    return is_measure and "per" not in parameter.words and " per " not in parameter.description


def _is_in_working_days(said: Quantity, own: Amount, parameter: Parameter) -> bool:
    """Whether days or weeks are to be given as hours of work, of which a day has far fewer than 24."""
    in_days = said.unit_of("time") in (UNITS["days"], UNITS["weeks"])
    is_finer = own.unit is not None and own.unit.size < UNITS["days"].size
    return in_days and is_finer and not _WORKING_TIME.isdisjoint((*parameter.words, *parameter.tool_words))


def is_in_other_terms(conflict: Quote, said: Quantity, trail: AmountTrail) -> bool:
    """Whether the user counts in other terms than the parameter does, so that no table of units gives the value."""
    own, parameter = trail.argument.meaning, trail.argument.parameter
    is_another_rate = with_another_period(conflict, parameter) is not None or _is_for_each_measure(conflict, parameter)
    return is_another_rate or _is_in_working_days(said, own, parameter)
