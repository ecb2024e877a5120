"""Check a day against the dates in a conversation."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from ..arguments import Argument
from ..assessments import CHOSEN, WORKED_OUT, Assessment, Quote, match, mismatch, shown, unchecked, unsupported
from ..grammar.dates import MONTHS, Parts, SaidDate, read_dates
from ..grammar.quantities import read_quantities
from ..grammar.units import UNITS
from ..passages import Passage
from . import Trail
from .date_order import order_of

_DAY = 86_400

_MONTH_NAMES = {number: name for name, number in MONTHS.items() if len(name) == 3}
_SHIFTS = re.compile(
    r"\b(?:(?:day|week|month|night)s? (?:after|before|later|earlier|prior)(?! tomorrow| yesterday)"
    r"|(?:next|following|previous) (?:day|morning|night)|(?:every|each) (?:\w*day|week|month|year|other)|daily|weekly"
    r"|(?:first|second|third|fourth|last|[1-4]\w\w) \w+day (?:of|in)"
    r"|(?:working|business) days?"
    r"|monthly|(?:end|start|beginning|middle) of|christmas|easter|new year|thanksgiving|halloween|valentine'?s)\b"
)
# "How can I help you today?" and "my original visit was on 3 May" ask for no day.
_IN_PASSING = re.compile(r"\b(?:nice day|all for|you|help|(?:original|previous)\w*(?: \w+){0,5}) $")
_THEN_DATE = r"(?: (?:it|on|the|is|will|be|date|day))* $"
_OTHER_END = {
    "from": re.compile(
        rf"\b(?:until|till|through|up to|return\w*|back|drop(?: it)?.?off|check\w*.?out|ends?|ending){_THEN_DATE}"
    ),
    "to": re.compile(rf"\b(?:from|start\w*|begin\w*|pick\w*(?: it)?.?up|check\w*.?in){_THEN_DATE}"),
}
_SEARCHES = re.compile(r"\b(?:if|otherwise|earliest|latest|soonest|first available|next available|free|nearest)\b")
_NEEDS_TODAY = unchecked("It depends on the day of the conversation, which was not recorded.")


class DayTrail(Trail[SaidDate]):
    shift = re.compile(
        r"\b(?:the|a|one|two|\d) (?:day|week)s? (?:after|before|later|earlier)(?= ?(?:$|[,.!?]|instead))"
    )

    def mentions(self, passage: Passage) -> Sequence[SaidDate]:
        return passage.read(read_dates)

    def fits(self, argument: Argument, mention: SaidDate, passage: Passage) -> bool:
        day = getattr(argument.meaning, "day", None)
        if day is None or mention.period or not self._covers(mention, day):
            return False
        return not self._is_other_end(argument, mention, passage)

    def _is_other_end(self, argument: Argument, said: SaidDate, passage: Passage) -> bool:
        """Whether the call takes a range, and the words before the date make it the end that the argument is not."""
        side = argument.parameter.side
        if not side or not _OTHER_END[side].search(passage.before(said.start)):
            return False
        return any(
            peer.parameter.side not in (None, side) and getattr(peer.meaning, "day", None)
            for peer in self.scene.arguments
        )

    def uses(self, peer: Argument, mention: SaidDate, passage: Passage) -> bool:
        # A date that a message body repeats is still owed to the date parameter.
        return self.fits(peer, mention, passage)

    def competes(self, mention: SaidDate, passage: Passage) -> bool:
        if _IN_PASSING.search(passage.before(mention.start, 50)) or self._is_other_end(self.argument, mention, passage):
            return False
        return mention.firm and not mention.period and (mention.days is None or bool(self.scene.todays))

    def outdates(self) -> bool:
        """A day in the past, such as a date of birth, neither replaces one that is to come nor is replaced by it."""
        said, todays = self.conflict_mention, self.scene.todays
        if not said or not todays:
            return True
        today, day = min(todays), self.argument.meaning.day
        if (today - day).days > 366 and not said.parts[0]:
            return False
        latest = max((last for _, last in said.days(todays[0])), default=None) if said.days else said.day
        return day < today or latest is None or latest >= today

    def recorded(self, passage: Passage) -> Quote | None:
        day = self.argument.meaning.day
        if (at := passage.folded.find(day.isoformat())) >= 0:
            return Quote(passage, at, at + 10)
        if (
            _MONTH_NAMES[day.month] in passage.folded
            or f"{day.day}/" in passage.folded
            or f"{day.month}.2" in passage.folded
        ):
            for said in passage.read(read_dates):
                if said.parts[1] and self.fits(self.argument, said, passage):
                    return Quote(passage, said.start, said.end)
        return None

    def _covers(self, said: SaidDate, day: date) -> bool:
        """Whether any reading of the mention is that day."""
        if said.days and self.scene.todays:
            if any(first <= day <= last for today in self.scene.todays for first, last in said.days(today)):
                return True
            return said.weekday == day.weekday() and self._near_another_date(day)
        if said.days and not said.parts[2]:
            return False
        return self._has_parts(said.parts, day) or bool(said.month_first and self._has_parts(said.month_first, day))

    def _has_parts(self, parts: Parts, day: date) -> bool:
        """Whether the day has the parts that were said, and a likely year and month where those were not."""
        year, month, number = parts
        if (number or day.day) != day.day or (month or day.month) != day.month or (year or day.year) != day.year:
            return False
        if year or not self.scene.todays:
            return True
        if not month:
            apart, is_end = abs((day - self.scene.todays[0]).days), self.argument.parameter.side == "to"
            if apart <= 31 or (
                apart <= 62 and (is_end or any("month" in passage.folded for passage in self.scene.spoken))
            ):
                return True
            return self._month_was_named(day)
        told = (passage for passage in self.scene.passages if passage.role != "assistant")
        in_words = {1: "next year", -1: "last year"}.get(day.year - self.scene.todays[0].year, str(day.year))
        near = abs((day - self.scene.todays[0]).days) <= 366
        return near or any(str(day.year) in passage.folded or in_words in passage.folded for passage in told)

    def _spoken(self) -> list[tuple[Passage, SaidDate]]:
        return [(passage, said) for passage in self.scene.spoken for said in passage.read(read_dates)[:20]]

    def _month_was_named(self, day: date) -> bool:
        in_results = any(
            day.isoformat()[:7] in passage.folded for passage in self.scene.passages if passage.role == "result"
        )
        # "From the 28th to 2 May" begins in April.
        months = (day.month, day.month % 12 + 1) if self.argument.parameter.side == "from" else (day.month,)
        return in_results or any(said.parts[1] in months for _, said in self._spoken())

    def _near_another_date(self, day: date) -> bool:
        """In "from 3 May until Friday" or "next week, on Friday", the Friday is not this week's."""
        far_off = abs((day - self.scene.todays[0]).days) > 14
        week_before = [day - timedelta(days) for days in range(7)]
        for _, said in self._spoken():
            if said.period and said.days and self._covers(said, day):
                return True
            if far_off and all(said.parts[1:]) and any(self._has_parts(said.parts, one) for one in week_before):
                return True
        return False

    def _settle(self, said: SaidDate, quote: Quote) -> Assessment:
        """Decide whether a mention such as "03/04" was read the way that the user meant it."""
        day, value = self.argument.meaning.day, self.argument.value
        for passage, other in self._spoken():
            if not other.month_first and other.parts[1] and self.fits(self.argument, other, passage):
                return match(Quote(passage, other.start, other.end))
        readings = {"dmy": said.parts, "mdy": said.month_first or said.parts}
        named = {order: f"{parts[2]} {_MONTH_NAMES[parts[1] or 1].title()}" for order, parts in readings.items()}
        if order := order_of(said, day.year, self.scene):
            right = self._has_parts(readings[order], day)
            return match(quote) if right else mismatch(quote, value, meaning=named[order], literal=True)
        if (self._has_parts(said.parts, day) or max(quote.passage.text) > "\u2e80") and not self.scene.english:
            return match(quote)  # the day comes first in other languages, but for those of East Asia
        reason = f"{shown(quote.text)} can be {named['dmy']} or {named['mdy']}, and nothing says which."
        return Assessment("ambiguous", reason, quote, literal=True)

    def _excuse(self) -> Assessment | None:
        """Why a day that nobody named may still be right."""
        day, scene, conflict = self.argument.meaning.day, self.scene, self.conflict
        passages = [
            passage for passage in scene.user_passages[:6] if not conflict or passage.index >= conflict.passage.index
        ]
        for passage in passages:
            for said in passage.read(read_dates):
                if said.days and not scene.todays and not (conflict and said.weekday not in (None, day.weekday())):
                    return _NEEDS_TODAY
                if said.period and self._is_in_period(said, passage):
                    return match(Quote(passage, said.start, said.end))
        searched = scene.research and conflict and _SEARCHES.search(conflict.passage.folded)
        shifted = any(_SHIFTS.search(passage.folded) for passage in passages[:3])
        return WORKED_OUT if searched or shifted or self.conflict_is_bound or self._ends_a_length() else None

    def _is_in_period(self, period: SaidDate, passage: Passage) -> bool:
        if (said := self.conflict_mention) and self.conflict and self.conflict.passage is passage:
            beside = passage.folded[said.end : period.start] in (" ", ", ", " of ")
            if beside or not period.days or said.weekday is not None:
                return False  # "on the 3rd, in May", "next week, say Friday" and "3 May next year" name one day
        # The end of a range is often sent as the day after it.
        slack = (0, -1, 1) if self.argument.parameter.side else (0,)
        return any(self._covers(period, self.argument.meaning.day + timedelta(days)) for days in slack)

    def _lengths(self) -> list[tuple[Quote, set[int]]]:
        """The lengths that the user gave, each with how many days it may put between a start and an end."""
        lengths: list[tuple[Quote, set[int]]] = []
        for passage in self.scene.user_passages[:6]:
            for said in passage.read(read_quantities)[:10]:
                unit = said.unit_of("time")
                days = round(said.amounts[0] * unit.size / _DAY) if unit else 0
                if unit and unit.size >= _DAY and 1 <= days < 4000:
                    # Three days may include the first, but three nights end three days on. Months differ in length.
                    slack = 3 if unit.slack else 0
                    shortest = days if unit is UNITS["nights"] else days - 1 - slack
                    lengths.append((Quote(passage, said.start, said.end), set(range(shortest, days + slack + 1))))
        return lengths

    def _ends_a_length(self) -> bool:
        """Whether it is a known day plus or minus a length that the user gave: "from 3 May for a fortnight"."""
        moment, is_end = self.argument.meaning, self.argument.parameter.side == "to"
        if self.conflict and not is_end:
            return False
        lengths = {days for _, spans in self._lengths() for days in spans}
        if is_end and (moment.minutes is not None or "exclusive" in self.argument.parameter.description):
            lengths.add(1)  # it runs up to midnight, or past it
        starts = {moment.day - timedelta(sign * length) for length in lengths for sign in (1, -1)}
        known = {getattr(peer.meaning, "day", None) for peer in self.scene.peers if peer is not self.argument}
        return not starts.isdisjoint({*known, *self.scene.todays}) or any(
            self._covers(said, start) for start in starts for _, said in self._spoken()[:20] if not said.period
        )

    def _wrong_length(self) -> Assessment | None:
        """An end that is not the start plus the one length that the user gave."""
        if self.argument.parameter.side != "to" or len(lengths := self._lengths()) != 1:
            return None
        starts = [peer for peer in self.scene.arguments if peer.parameter.side == "from"]
        start_days = [day for peer in starts if (day := getattr(peer.meaning, "day", None))]
        quote, spans = lengths[0]
        is_offset = quote.passage.before(quote.start).endswith(("in ", "after ")) or quote.text.startswith("every")
        days = (self.argument.meaning.day - start_days[0]).days if len(start_days) == 1 else None
        if days is None or days in spans or is_offset or quote.passage.folded.startswith(" ago", quote.end):
            return None
        return Assessment("mismatch", f"{quote.told}, but it ends {days} days after it starts.", quote)

    def _unaccounted(self) -> Assessment:
        argument, scene = self.argument, self.scene
        if found := self._wrong_length():
            return found
        if not self.scene.todays:
            return _NEEDS_TODAY
        for passage in scene.user_passages[:1] if not scene.research else ():
            for said in passage.read(read_dates):
                if said.period and said.days and not passage.folded.startswith("the ", said.start):
                    return mismatch(Quote(passage, said.start, said.end), argument.value)
        if argument.meaning.day in self.scene.todays:
            return unchecked("It is the day of the call.")
        open_range = argument.parameter.side and argument.parameter.only_reads
        return CHOSEN if open_range or scene.research else unsupported(argument.value)

    def check(self) -> Assessment:
        if found := self.follow():
            said = self.source_mention
            return self._settle(said, self.source) if said and said.month_first and self.source else found
        if self.assessment and not self.conflict_mention:
            return self.assessment
        if excuse := self._excuse():
            return match(self.source) if self.source else excuse
        if not self.conflict or not (said := self.conflict_mention):
            return self._unaccounted()
        day = self.argument.meaning.day
        meant = said.days(self.scene.todays[0]) if said.days and self.scene.todays else []
        meaning, swapped = str(meant[0][0]) if meant else "", said.parts[1:] == (day.day, day.month)
        return self.assessment or mismatch(self.conflict, self.argument.value, meaning=meaning, literal=swapped)
