"""Find a time of day among those in a conversation, and tell which of them are about its parameter."""

import re
from collections.abc import Sequence

from ...text.words import vocabulary
from ..arguments import Argument
from ..assessments import Quote
from ..grammar.times import DAY, SaidTime, read_times
from ..leeway import TIME_NOUNS
from ..passages import Passage
from . import Trail

# In minutes east of UTC.
ZONE_OFFSETS = frozenset((*range(-660, 841, 60), -210, -150, 210, 270, 330, 345, 390, 570, 630, 765, 825))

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
_BOUNDS = vocabulary("after before since until min max")


class ClockTrail(Trail[SaidTime]):
    NOUNS = TIME_NOUNS

    @property
    def takes_a_bound(self) -> bool:
        """A lone `start_time` is no end of a range: "after 1pm" does not ask for 13:00."""
        return super().takes_a_bound and (self.other_end is not None or bool(self.argument.parameter.words & _BOUNDS))

    @property
    def other_end(self) -> Argument | None:
        side = self.argument.parameter.side
        ends = (peer for peer in self.scene.arguments if peer.minutes is not None and side)
        return next((peer for peer in ends if peer.parameter.side not in (None, side)), None)

    def mentions(self, passage: Passage) -> Sequence[SaidTime]:
        return passage.read(read_times)

    def fits(self, argument: Argument, mention: SaidTime, passage: Passage) -> bool:
        return argument.minutes in mention.minutes

    def uses(self, peer: Argument, mention: SaidTime, passage: Passage) -> bool:
        is_other_end = peer.minutes is not None and peer.parameter.side not in (None, self.argument.parameter.side)
        return self.fits(peer, mention, passage) or (is_other_end and self.is_in_another_zone(peer, mention, passage))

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

    def is_in_another_zone(self, argument: Argument, said: SaidTime, passage: Passage) -> bool:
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
