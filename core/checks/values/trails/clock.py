"""Check a time of day against the times in a conversation."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ...text.words import vocabulary
from ..arguments import Argument
from ..assessments import CHOSEN, WORKED_OUT, Assessment, Quote, unchecked
from ..grammar.quantities import read_quantities
from ..grammar.times import DAY, SaidTime, read_times
from ..leeway import TIME_NOUNS
from ..passages import MOST_PARSED, Passage
from . import Trail

# In minutes east of UTC.
ZONE_OFFSETS = frozenset((*range(-660, 841, 60), -210, -150, 210, 270, 330, 345, 390, 570, 630, 765, 825))
IN_ANOTHER_ZONE = "It may be the same moment in another time zone."

_NAMES_ZONE = re.compile(
    r"""
    [ ]\(?
    (?: (?i: utc | gmt | [ecmp][sd]?t | [ce]es?t | [bij]st | ae[sd]t )
      | (?i: (?:eastern|pacific|central)(?![ ][a-z]{5}) | (?:my|our|your|his|her|their|local)[ ]time )
      | (?:[A-Z]\w+[ ]){1,2}time                                                      # New York time
    )\b
    """,
    re.VERBOSE,
)
_NAMES_NO_WISH = re.compile(r"(?: my|\bit(?: is|'s) (?:already|only|now)) $")  # "move my 3pm" names a meeting
_IT_IS = re.compile(r"\bit(?: is|'?s) $")
_ASKS_FOR_THE_END = re.compile(r"\b(?:end|finish|wrap up|until)\b[^.?!]*\?")
_SHIFTS = re.compile(r"\b(?:before|after|later|earlier|early|back|forward|by)\b")
_CLOCK = re.compile(r"\d:\d\d")
_TAKES = re.compile(r"\b(?:needs?|takes?|allow|away|drive|walk|ride)\b")
_SEARCHES = re.compile(r"\b(?:if|otherwise|earliest|latest|free|available|slot)\b")
_ENDS_OF_DAY = (0, DAY - 1)
_BOUNDS = vocabulary("after before since until min max")
_UNTIL = vocabulary("- to until till through thru")


def _lengths(passage: Passage) -> set[int]:
    """The lengths of time under a day that a passage names, in minutes."""
    quantities = passage.read(read_quantities)[:10]
    minutes = [said.amount * unit.size / 60 for said in quantities if (unit := said.unit_of("time"))]
    return {round(length) for length in minutes if 1 <= length < DAY}


class ClockTrail(Trail[SaidTime]):
    NOUNS = TIME_NOUNS

    @property
    def takes_a_bound(self) -> bool:
        """A lone `start_time` is no end of a range: "after 1pm" does not ask for 13:00."""
        return super().takes_a_bound and (self._other_end is not None or bool(self.argument.parameter.words & _BOUNDS))

    @property
    def _other_end(self) -> Argument | None:
        side = self.argument.parameter.side
        ends = (peer for peer in self.scene.arguments if peer.minutes is not None and side)
        return next((peer for peer in ends if peer.parameter.side not in (None, side)), None)

    def mentions(self, passage: Passage) -> Sequence[SaidTime]:
        return passage.read(read_times)

    def fits(self, argument: Argument, mention: SaidTime, passage: Passage) -> bool:
        return argument.minutes in mention.minutes

    def uses(self, peer: Argument, mention: SaidTime, passage: Passage) -> bool:
        is_other_end = peer.minutes is not None and peer.parameter.side not in (None, self.argument.parameter.side)
        return self.fits(peer, mention, passage) or (is_other_end and self._in_another_zone(peer, mention, passage))

    def competes(self, mention: SaidTime, passage: Passage) -> bool:
        lead = passage.before(mention.start)
        tells_the_time = _IT_IS.search(lead) and (" now" in passage.folded[mention.end : mention.end + 10])
        if not mention.firm or tells_the_time or _NAMES_NO_WISH.search(lead):
            return False
        return len(mention.minutes) == 1 or "how many" not in self.scene.question_before(passage)  # "around 5"

    def outdates(self, conflict: Quote, mention: SaidTime) -> bool:
        """The answer to "When does it end?" replaces no start."""
        question = self.scene.question_before(conflict.passage)
        return self.argument.parameter.side != "from" or not _ASKS_FOR_THE_END.search(question)

    def recorded(self, passage: Passage) -> Quote | None:
        minutes, text = self.argument.meaning.minutes, passage.folded
        clock = f"{minutes // 60:02}:{minutes % 60:02}"
        start = text.find(clock)
        if start >= 0 and not text.endswith(":", 0, start):
            return Quote(passage, start, start + len(clock))
        if "am" in text or "pm" in text or clock.removeprefix("0") in text:
            for said in passage.read(read_times):
                if said.firm and minutes in said.minutes:
                    return Quote(passage, said.start, said.end)
        return None

    def _is_shifted(self) -> bool:
        """Whether it is a known time plus or minus a length that the user gave: "an hour before my 6pm train"."""
        own = self.argument
        lengths: set[int] = set()
        known = {peer.minutes for peer in self.scene.arguments if peer is not own}
        for passage in self.scene.user_passages[:6]:
            known.update(minute for said in passage.read(read_times) for minute in said.minutes)
            if own.parameter.side == "to" or _SHIFTS.search(passage.folded):
                lengths |= _lengths(passage)
        if lengths and self.scene.research:
            return True  # a result may have given the time to count from
        return any((own.meaning.minutes + shift) % DAY in known for length in lengths for shift in (length, -length))

    def _may_be_looked_up(self, conflict: Quote, said: SaidTime) -> bool:
        """Whether results may have led to another time. Whole hours off the user's are still taken for a slip."""
        if not self.scene.research:
            return False
        if _SEARCHES.search(conflict.passage.folded):
            return True
        is_slip = any((self.argument.meaning.minutes - minutes) % 60 == 0 for minutes in said.minutes)
        if self.source or is_slip:
            return False
        return any(_CLOCK.search(result.folded, 0, MOST_PARSED) for result in self.scene.research)

    def _leaves_time_before(self, conflict: Quote, said: SaidTime) -> bool:
        """Whether it is earlier than the user's time by what something takes: "we eat at 6, and it needs an hour"."""
        passage = conflict.passage
        takes = sum(_lengths(passage)) if _TAKES.search(passage.folded) else 0
        return any(0 < (minutes - self.argument.meaning.minutes) % DAY <= takes for minutes in said.minutes)

    def _is_in_window(self, passage: Passage) -> bool:
        """Whether the call takes one time and no length, and it lies in a range such as "from 10am to 4pm"."""
        if self.takes_a_bound or any(peer.parameter.dimension == "time" for peer in self.scene.arguments):
            return False
        minutes = self.argument.meaning.minutes
        return any(
            first.minutes[0] <= minutes <= last.minutes[-1]
            for first, last in pairwise(passage.read(read_times))
            if passage.folded[first.end : last.start].strip() in _UNTIL
        )

    def _surrounds(self, conflict: Quote, said: SaidTime) -> bool:
        """Whether the call takes a range that holds a rough time, such as "around 6pm"."""
        if self._other_end is None or not conflict.lead.endswith(("around ", "about ", "near ")):
            return False
        first, last = sorted((self.argument.meaning.minutes, self._other_end.meaning.minutes))
        return self.argument.parameter.only_reads and any(first <= minutes <= last for minutes in said.minutes)

    def _is_moved_since(self, conflict: Quote) -> bool:
        """Whether a later message gives a new start, which moves the end too, or says "in an hour"."""
        other_end = self._other_end
        for passage in self.scene.user_passages:
            if passage.index <= conflict.passage.index:
                break
            lengths = [said for said in passage.read(read_quantities)[:10] if said.unit_of("time")]
            if any(passage.before(said.start).endswith(" in ") for said in lengths):
                return True
            if other_end and any(other_end.minutes in said.minutes for said in passage.read(read_times)):
                return self.source is None and self.argument.parameter.side == "to"
        return False

    def _in_another_zone(self, argument: Argument, said: SaidTime, passage: Passage) -> bool:
        """Whether a zone is in play, and the argument is the user's time moved by a real zone's offset."""
        moment, parameter = argument.meaning, argument.parameter
        minutes_in_utc = moment.minutes - (moment.offset or 0)
        moved = {(minutes_in_utc + offset) % DAY for offset in ZONE_OFFSETS - {DAY // 2}}  # which is am for pm
        if moved.isdisjoint(said.minutes):
            return False
        if moment.offset == 0 or "utc" in parameter.words or "utc" in parameter.description:
            return True
        names_zone = _NAMES_ZONE.search(passage.text, said.end, said.end + 40)
        return names_zone is not None or any(peer.value == "UTC" for peer in self.scene.arguments)

    def check(self) -> Assessment:
        if found := self.follow():
            return found
        moment, conflict, said = self.argument.meaning, self.conflict, self.conflict_mention
        spans_the_day = moment.day and moment.minutes in _ENDS_OF_DAY and self.argument.parameter.side
        if not conflict or not said or spans_the_day:
            return CHOSEN
        if (
            self._may_be_looked_up(conflict, said)
            or self.conflict_is_bound
            or self._is_in_window(conflict.passage)
            or self._surrounds(conflict, said)
            or self._is_moved_since(conflict)
            or self._is_shifted()
            or self._leaves_time_before(conflict, said)
        ):
            return WORKED_OUT
        if self._in_another_zone(self.argument, said, conflict.passage):
            return unchecked(IN_ANOTHER_ZONE, conflict)
        return self.blame(conflict)
