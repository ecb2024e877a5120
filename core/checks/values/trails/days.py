"""Find a day among the dates in a conversation, and tell which of them are about its parameter."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from ..arguments import Argument
from ..assessments import Quote
from ..grammar.dates import read_dates
from ..grammar.said_date import MONTH_NAMES, Parts, SaidDate
from ..leeway import DAY_NOUNS
from ..passages import Passage
from . import Trail

# "How can I help you today?" and "my original visit was on 3 May" ask for no day.
_IN_PASSING = re.compile(
    r"\b(?:nice day|all for|you|help|today is(?: \w+day,?)?|(?:original|previous)\w*(?: \w+){0,5}) $"
)
_THEN_DATE = r"(?: (?:it|on|the|is|will|be|date|day))* $"
_OTHER_END = {
    "from": re.compile(
        rf"\b(?:until|till|through|up to|return\w*|back|drop(?: it)?.?off|check\w*.?out|ends?|ending){_THEN_DATE}"
    ),
    "to": re.compile(rf"\b(?:from|since|start\w*|begin\w*|pick\w*(?: it)?.?up|check\w*.?in){_THEN_DATE}"),
}


class DayTrail(Trail[SaidDate]):
    NOUNS = DAY_NOUNS

    def mentions(self, passage: Passage) -> Sequence[SaidDate]:
        return passage.read(read_dates)

    def fits(self, argument: Argument, mention: SaidDate, passage: Passage) -> bool:
        day = argument.day
        if day is None or mention.period or not self.covers(mention, day):
            return False
        return not self._is_other_end(argument, mention, passage)

    def uses(self, peer: Argument, mention: SaidDate, passage: Passage) -> bool:
        # A date that a message body repeats is still owed to the date parameter.
        return self.fits(peer, mention, passage)

    def competes(self, mention: SaidDate, passage: Passage) -> bool:
        if not mention.firm or mention.period or (mention.days and not self.scene.todays):
            return False
        is_in_passing = _IN_PASSING.search(passage.before(mention.start, 50))
        return not is_in_passing and not self._is_other_end(self.argument, mention, passage)

    def outdates(self, conflict: Quote, mention: SaidDate) -> bool:
        """A day in the past, such as a date of birth, neither replaces one that is to come nor is replaced by it."""
        if not self.scene.todays:
            return True
        today, day = min(self.scene.todays), self.argument.meaning.day
        if (today - day).days > 366 and not mention.parts.year:
            return False
        meant = [last for _, last in mention.days(self.scene.todays[0])] if mention.days else [mention.parts.as_date()]
        return day < today or any(one is None or one >= today for one in meant)

    def recorded(self, passage: Passage) -> Quote | None:
        day, text = self.argument.meaning.day, passage.folded
        if (start := text.find(day.isoformat())) >= 0:
            return Quote(passage, start, start + len("YYYY-MM-DD"))
        if MONTH_NAMES[day.month - 1][:3] in text or f"{day.day}/" in text or f"{day.month}.2" in text:
            for said in passage.read(read_dates):
                if said.parts.month and self.fits(self.argument, said, passage):
                    return Quote(passage, said.start, said.end)
        return None

    def spoken_dates(self) -> list[SaidDate]:
        return [said for passage in self.scene.spoken for said in passage.read(read_dates)[:20]]

    def _is_other_end(self, argument: Argument, said: SaidDate, passage: Passage) -> bool:
        """Whether the call takes a range, and the words before the date make it the end that the argument is not."""
        side = argument.parameter.side
        if not side or not _OTHER_END[side].search(passage.before(said.start)):
            return False
        return any(peer.day and peer.parameter.side not in (None, side) for peer in self.scene.arguments)

    def covers(self, said: SaidDate, day: date) -> bool:
        """Whether any reading of the mention is that day, by itself or as a weekday near another date."""
        if self.means(said, day):
            return True
        is_its_weekday = said.days is not None and said.weekday == day.weekday()
        return is_its_weekday and bool(self.scene.todays) and self._is_near_another_date(day)

    def means(self, said: SaidDate, day: date) -> bool:
        """Whether any reading of the mention by itself is that day."""
        if said.days and self.scene.todays:
            return any(first <= day <= last for today in self.scene.todays for first, last in said.days(today))
        if said.days and not said.parts.day:
            return False
        return self.has_parts(said.parts, day) or bool(said.month_first and self.has_parts(said.month_first, day))

    def has_parts(self, parts: Parts, day: date) -> bool:
        """Whether the day has the parts that were said, and a likely year and month where those were not."""
        if not parts.allows(day):
            return False
        if parts.year or not self.scene.todays:
            return True
        return self.is_likely_year(day) if parts.month else self._is_likely_month(day)

    def is_likely_year(self, day: date) -> bool:
        """Whether the day is within a year of today, or somebody but the assistant named its year."""
        today = self.scene.todays[0]
        if abs((day - today).days) <= 366:
            return True
        in_words = {1: "next year", -1: "last year"}.get(day.year - today.year, str(day.year))
        told = (passage.folded for passage in self.scene.passages if passage.role != "assistant")
        return any(str(day.year) in text or f"'{day:%y}" in text or in_words in text for text in told)

    def _is_likely_month(self, day: date) -> bool:
        """Whether the day is within two months of today, or the conversation named its month."""
        if abs((day - self.scene.todays[0]).days) <= 62:
            return True
        if any(f"{day:%Y-%m}" in passage.folded for passage in self.scene.passages if passage.role == "result"):
            return True
        # "From the 28th to 2 May" begins in April.
        months = (day.month, day.month % 12 + 1) if self.argument.parameter.side == "from" else (day.month,)
        return any(said.parts.month in months for said in self.spoken_dates())

    def _is_near_another_date(self, day: date) -> bool:
        """Whether a weekday counts from another date than today: "from 3 May until Friday", "next week, on Friday"."""
        is_far_off = abs((day - self.scene.todays[0]).days) > 14
        week_before = [day - timedelta(days) for days in range(7)]
        if any(peer.day in week_before[1:] for peer in self.scene.arguments if peer.parameter.side != "to"):
            return True
        for said in self.spoken_dates():
            if said.period and (said.days or said.parts.month) and self.covers(said, day):
                return True
            if is_far_off and said.parts.month and said.parts.day and any(map(said.parts.allows, week_before)):
                return True
        return False

    def days_meant(self, said: SaidDate) -> list[date]:
        """The days that the mention may mean, or begin on."""
        today = self.scene.todays[0]
        if said.days:
            return [first for first, _ in said.days(today)]
        return [day] if (day := said.parts.as_date(today.year)) else []
