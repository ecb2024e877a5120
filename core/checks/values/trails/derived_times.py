"""The ways in which a time of day may rightly follow from another that the user gave."""

import re
from itertools import pairwise

from ...text.words import vocabulary
from ..assessments import Quote
from ..grammar.quantities import read_quantities
from ..grammar.times import DAY, SaidTime, read_times
from ..passages import MOST_PARSED, Passage
from .clock import ClockTrail

_SHIFTS = re.compile(r"\b(?:before|after|later|earlier|early|back|forward|by)\b")
_CLOCK = re.compile(r"\d:\d\d")
_TAKES = re.compile(r"\b(?:needs?|takes?|allow|away|drive|walk|ride)\b")
_SEARCHES = re.compile(r"\b(?:if|otherwise|earliest|latest|free|available|slot)\b")
_UNTIL = vocabulary("- to until till through thru")


def _lengths(passage: Passage) -> set[int]:
    """The lengths of time under a day that a passage names, in minutes."""
    quantities = passage.read(read_quantities)[:10]
    minutes = [said.amount * unit.size / 60 for said in quantities if (unit := said.unit_of("time"))]
    return {round(length) for length in minutes if 1 <= length < DAY}


def _is_shifted(trail: ClockTrail) -> bool:
    """Whether it is a known time plus or minus a length that the user gave: "an hour before my 6pm train"."""
    own = trail.argument
    lengths: set[int] = set()
    known = {peer.minutes for peer in trail.scene.arguments if peer is not own}
    for passage in trail.scene.user_passages[:6]:
        known.update(minute for said in passage.read(read_times) for minute in said.minutes)
        if own.parameter.side == "to" or _SHIFTS.search(passage.folded):
            lengths |= _lengths(passage)
    if lengths and trail.scene.research:
        return True  # a result may have given the time to count from
    return any((own.meaning.minutes + shift) % DAY in known for length in lengths for shift in (length, -length))


def _may_be_looked_up(trail: ClockTrail, conflict: Quote, said: SaidTime) -> bool:
    """Whether results may have led to another time. Whole hours off the user's are still taken for a slip."""
    if not trail.scene.research:
        return False
    if _SEARCHES.search(conflict.passage.folded):
        return True
    is_slip = any((trail.argument.meaning.minutes - minutes) % 60 == 0 for minutes in said.minutes)
    if trail.source or is_slip:
        return False
    return any(_CLOCK.search(result.folded, 0, MOST_PARSED) for result in trail.scene.research)


def _leaves_time_before(trail: ClockTrail, conflict: Quote, said: SaidTime) -> bool:
    """Whether it is earlier than the user's time by what something takes: "we eat at 6, and it needs an hour"."""
    passage = conflict.passage
    takes = sum(_lengths(passage)) if _TAKES.search(passage.folded) else 0
    return any(0 < (minutes - trail.argument.meaning.minutes) % DAY <= takes for minutes in said.minutes)


def _is_in_window(trail: ClockTrail, passage: Passage) -> bool:
    """Whether the call takes one time and no length, and it lies in a range such as "from 10am to 4pm"."""
    if trail.takes_a_bound or any(peer.parameter.dimension == "time" for peer in trail.scene.arguments):
        return False
    minutes = trail.argument.meaning.minutes
    return any(
        first.minutes[0] <= minutes <= last.minutes[-1]
        for first, last in pairwise(passage.read(read_times))
        if passage.folded[first.end : last.start].strip() in _UNTIL
    )


def _surrounds(trail: ClockTrail, conflict: Quote, said: SaidTime) -> bool:
    """Whether the call takes a range that holds a rough time, such as "around 6pm"."""
    if trail.other_end is None or not conflict.lead.endswith(("around ", "about ", "near ")):
        return False
    first, last = sorted((trail.argument.meaning.minutes, trail.other_end.meaning.minutes))
    return trail.argument.parameter.only_reads and any(first <= minutes <= last for minutes in said.minutes)


def _is_moved_since(trail: ClockTrail, conflict: Quote) -> bool:
    """Whether a later message gives a new start, which moves the end too, or says "in an hour"."""
    other_end = trail.other_end
    for passage in trail.scene.user_passages:
        if passage.index <= conflict.passage.index:
            break
        lengths = [said for said in passage.read(read_quantities)[:10] if said.unit_of("time")]
        if any(passage.before(said.start).endswith(" in ") for said in lengths):
            return True
        if other_end and any(other_end.minutes in said.minutes for said in passage.read(read_times)):
            return trail.source is None and trail.argument.parameter.side == "to"
    return False


def may_be_derived(trail: ClockTrail, conflict: Quote, said: SaidTime) -> bool:
    """Whether a time that is not the user's may still be right."""
    return (
        _may_be_looked_up(trail, conflict, said)
        or trail.conflict_is_bound
        or _is_in_window(trail, conflict.passage)
        or _surrounds(trail, conflict, said)
        or _is_moved_since(trail, conflict)
        or _is_shifted(trail)
        or _leaves_time_before(trail, conflict, said)
    )
