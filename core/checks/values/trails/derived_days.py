"""The ways in which a day that nobody named may rightly follow from what the user said."""

import re
from datetime import timedelta

from ...text.words import vocabulary
from ..assessments import WORKED_OUT, Assessment, Quote, match, unchecked
from ..grammar.dates import read_dates
from ..grammar.quantities import read_quantities
from ..grammar.said_date import SaidDate
from ..grammar.units import UNITS
from ..passages import MOST_PARSED, Passage
from .days import DayTrail

_SECONDS_A_DAY = 86_400
_MISCOUNTS = (-7, -1, 1, 7)  # days
_MOST_RESULTS = 5
_ENDINGS = vocabulary("resume expires expiry expiration due deadline")
# Words that lead from a date that was named to one that was not.
_SHIFTS = re.compile(
    r"\b(?:(?:the \w+day|day|week|month|night|year)s? (?:after|before|later|earlier|sooner|prior)"
    r"(?! tomorrow| yesterday)"
    r"|(?:next|following|previous) (?:day|morning|night)|(?:every|each) (?:\w*day|week|month|year|other)|daily|weekly"
    r"|(?:first|second|third|fourth|last|[1-4]\w\w) \w+day (?:of|in)"
    r"|(?:working|business) days?|\w+day of (?!next|this|last)\w+"
    r"|monthly|(?:end|start|beginning|middle) of|christmas|easter|new year|thanksgiving|halloween|valentine'?s)\b"
)
_CONDITION = re.compile(r"(?<!check )(?<!see )(?<!know )\bif (?!possible|(?:you|we|i) can\b)")
_SINCE = re.compile(r"\bsince\b(?![^.?!]{0,100}\b(?:until|till|through|up to)\b)")
_COMES_BACK = re.compile(r"\b(?:back|return\w*|reopen\w*)\b")
_SEARCHES = re.compile(r"\b(?:if|otherwise|earliest|latest|soonest|first available|next available|free|nearest)\b")
_NEEDS_TODAY = unchecked("It depends on the day of the conversation, which was not recorded.")


def _is_in_period(trail: DayTrail, period: SaidDate, passage: Passage) -> bool:
    if (said := trail.conflict_mention) and trail.conflict and trail.conflict.passage is passage:
        is_beside = passage.folded[said.end : period.start] in (" ", ", ", " of ")
        if is_beside or not period.days or said.weekday is not None:
            return False  # "on the 3rd, in May", "next week, say Friday" and "3 May next year" name one day
    # The end of a range is often sent as the day after it.
    slack = (0, -1, 1) if trail.argument.parameter.side else (0,)
    return any(trail.covers(period, trail.argument.meaning.day + timedelta(days)) for days in slack)


def lengths_given(trail: DayTrail) -> list[tuple[Quote, range]]:
    """The lengths that the user gave, each with how many days it may put between a start and an end."""
    lengths: list[tuple[Quote, range]] = []
    for passage in trail.scene.user_passages[:6]:
        for said in passage.read(read_quantities)[:10]:
            unit = said.unit_of("time")
            days = round(said.amount * unit.size / _SECONDS_A_DAY) if unit else 0
            if unit and unit.size >= _SECONDS_A_DAY and 1 <= days < 4000:
                # Three days may include the first, but three nights end three days on. Months differ in length.
                slack = 3 if unit.slack else 0
                shortest = days if unit is UNITS["nights"] else days - 1 - slack
                lengths.append((Quote(passage, said.start, said.end), range(shortest, days + slack + 1)))
    return lengths


def _ends_a_length(trail: DayTrail) -> bool:
    """Whether it is a known day plus or minus a length that the user gave: "from 3 May for a fortnight"."""
    moment, parameter = trail.argument.meaning, trail.argument.parameter
    is_end = parameter.side == "to" or not parameter.words.isdisjoint(_ENDINGS)
    if trail.conflict and not is_end:
        return False
    lengths = {days for _, spans in lengths_given(trail) for days in spans}
    if is_end and (moment.minutes is not None or "exclusive" in parameter.description):
        lengths.add(1)  # it runs up to midnight, or past it
    starts = {moment.day + timedelta(shift) for length in lengths for shift in (length, -length)}
    known = {peer.day for peer in trail.scene.peers if peer is not trail.argument}
    if not starts.isdisjoint({*known, *trail.scene.todays}):
        return True
    named = [said for said in trail.spoken_dates()[:20] if not said.period]
    return any(trail.covers(said, start) for start in starts for said in named)


def _runs_up_to_now(trail: DayTrail) -> bool:
    """Whether it ends a range today or yesterday, and the user gave only its start: "since 3 May"."""
    day, todays = trail.argument.meaning.day, trail.scene.todays
    is_latest = day in todays or day + timedelta(1) in todays
    return (
        trail.argument.parameter.side == "to"
        and is_latest
        and _SINCE.search(trail.scene.request.folded, 0, MOST_PARSED) is not None
    )


def _may_be_looked_up(trail: DayTrail, conflict: Quote, said: SaidDate) -> bool:
    """Whether results may have led to another day. A near miss of the user's is still taken for a miscount."""
    if not trail.scene.research:
        return False
    if _SEARCHES.search(conflict.passage.folded):
        return True
    day = trail.argument.meaning.day
    is_near_miss = any(trail.means(said, day + timedelta(days)) for days in _MISCOUNTS)
    is_misread = said.parts.day in (day.day, day.month)
    if trail.source or is_near_miss or is_misread:
        return False
    return any(result.read(read_dates) for result in trail.scene.research[:_MOST_RESULTS])


def _is_edge_around(trail: DayTrail, conflict: Quote, said: SaidDate) -> bool:
    """Whether it is an end of a period that is set by the user's day, and is not that day."""
    day, parameter = trail.argument.meaning.day, trail.argument.parameter
    if "week" in parameter.words:
        return any(trail.means(said, day + timedelta(days)) for days in range(-6, 7))
    if not parameter.words.isdisjoint(("last", "through")) and _COMES_BACK.search(conflict.lead):
        return trail.means(said, day + timedelta(1))
    is_all_day = any(peer.value is True and peer.parameter.words >= {"all", "day"} for peer in trail.scene.arguments)
    is_exclusive = parameter.side == "to" and (is_all_day or "exclusive" in parameter.description)
    return is_exclusive and trail.means(said, day - timedelta(1))


def _tests_a_condition(trail: DayTrail, conflict: Quote, said: SaidDate) -> bool:
    """Whether it looks into the past, and the user's day is for what follows: "if I owe fees, call me tomorrow"."""
    todays = trail.scene.todays
    if not trail.argument.parameter.only_reads or not todays or trail.argument.meaning.day > max(todays):
        return False
    is_to_come = any(day > min(todays) for day in trail.days_meant(said))
    return is_to_come and _CONDITION.search(conflict.passage.folded, 0, conflict.start) is not None


def excuse_for(trail: DayTrail) -> Assessment | None:
    """Why a day that nobody named may still be right."""
    day, scene, conflict = trail.argument.meaning.day, trail.scene, trail.conflict
    since = conflict.passage.index if conflict else 0
    passages = [passage for passage in scene.user_passages[:6] if passage.index >= since]
    for passage in passages:
        for said in passage.read(read_dates):
            if said.days and not scene.todays and (not conflict or said.weekday in (None, day.weekday())):
                return _NEEDS_TODAY
            if said.period and _is_in_period(trail, said, passage):
                return match(Quote(passage, said.start, said.end))
    is_shifted = any(_SHIFTS.search(passage.folded) for passage in passages[:3])
    if is_shifted or trail.conflict_is_bound or _ends_a_length(trail) or _runs_up_to_now(trail):
        return WORKED_OUT
    if not conflict or not (said := trail.conflict_mention):
        return None
    if _may_be_looked_up(trail, conflict, said) or _is_edge_around(trail, conflict, said):
        return WORKED_OUT
    return WORKED_OUT if _tests_a_condition(trail, conflict, said) else None
