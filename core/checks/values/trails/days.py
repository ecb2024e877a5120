"""Check a day against the dates in a conversation."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from ...text.words import vocabulary
from ..arguments import Argument
from ..assessments import CHOSEN, WORKED_OUT, Assessment, Quote, match, mismatch, shown, unchecked
from ..grammar.dates import read_dates
from ..grammar.quantities import read_quantities
from ..grammar.said_date import MONTH_NAMES, Parts, SaidDate
from ..grammar.units import UNITS
from ..leeway import DAY_NOUNS
from ..passages import MOST_PARSED, Passage
from . import Trail
from .date_order import order_of, usual_order

_SECONDS_A_DAY = 86_400
_MISCOUNTS = (-7, -1, 1, 7)  # days
_MOST_RESULTS = 5
_LONGEST_CONDITION = re.compile(r"(?<!check )(?<!see )(?<!know )\bif (?!possible|(?:you|we|i) can\b)")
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
# "How can I help you today?" and "my original visit was on 3 May" ask for no day.
_IN_PASSING = re.compile(
    r"\b(?:nice day|all for|you|help|today is(?: \w+day,?)?|(?:original|previous)\w*(?: \w+){0,5}) $"
)
_CONDITION = re.compile(r"\bif (?!possible|(?:you|we|i) can\b|that|there)(?:[^,.?!]*, |so\b|not\b)")
_THEN_DATE = r"(?: (?:it|on|the|is|will|be|date|day))* $"
_OTHER_END = {
    "from": re.compile(
        rf"\b(?:until|till|through|up to|return\w*|back|drop(?: it)?.?off|check\w*.?out|ends?|ending){_THEN_DATE}"
    ),
    "to": re.compile(rf"\b(?:from|since|start\w*|begin\w*|pick\w*(?: it)?.?up|check\w*.?in){_THEN_DATE}"),
}
_SINCE = re.compile(r"\bsince\b(?![^.?!]*\b(?:until|till|through|up to)\b)")
_COMES_BACK = re.compile(r"\b(?:back|return\w*|reopen\w*)\b")
_SEARCHES = re.compile(r"\b(?:if|otherwise|earliest|latest|soonest|first available|next available|free|nearest)\b")
_NEEDS_TODAY = unchecked("It depends on the day of the conversation, which was not recorded.")


class DayTrail(Trail[SaidDate]):
    NOUNS = DAY_NOUNS

    def mentions(self, passage: Passage) -> Sequence[SaidDate]:
        return passage.read(read_dates)

    def fits(self, argument: Argument, mention: SaidDate, passage: Passage) -> bool:
        day = argument.day
        if day is None or mention.period or not self._covers(mention, day):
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

    def _spoken_dates(self) -> list[SaidDate]:
        return [said for passage in self.scene.spoken for said in passage.read(read_dates)[:20]]

    def _is_other_end(self, argument: Argument, said: SaidDate, passage: Passage) -> bool:
        """Whether the call takes a range, and the words before the date make it the end that the argument is not."""
        side = argument.parameter.side
        if not side or not _OTHER_END[side].search(passage.before(said.start)):
            return False
        return any(peer.day and peer.parameter.side not in (None, side) for peer in self.scene.arguments)

    def _covers(self, said: SaidDate, day: date) -> bool:
        """Whether any reading of the mention is that day, by itself or as a weekday near another date."""
        if self._means(said, day):
            return True
        is_its_weekday = said.days is not None and said.weekday == day.weekday()
        return is_its_weekday and bool(self.scene.todays) and self._is_near_another_date(day)

    def _means(self, said: SaidDate, day: date) -> bool:
        """Whether any reading of the mention by itself is that day."""
        if said.days and self.scene.todays:
            return any(first <= day <= last for today in self.scene.todays for first, last in said.days(today))
        if said.days and not said.parts.day:
            return False
        return self._has_parts(said.parts, day) or bool(said.month_first and self._has_parts(said.month_first, day))

    def _has_parts(self, parts: Parts, day: date) -> bool:
        """Whether the day has the parts that were said, and a likely year and month where those were not."""
        if not parts.allows(day):
            return False
        if parts.year or not self.scene.todays:
            return True
        return self._is_likely_year(day) if parts.month else self._is_likely_month(day)

    def _is_likely_year(self, day: date) -> bool:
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
        return any(said.parts.month in months for said in self._spoken_dates())

    def _is_near_another_date(self, day: date) -> bool:
        """Whether a weekday counts from another date than today: "from 3 May until Friday", "next week, on Friday"."""
        is_far_off = abs((day - self.scene.todays[0]).days) > 14
        week_before = [day - timedelta(days) for days in range(7)]
        if any(peer.day in week_before[1:] for peer in self.scene.arguments if peer.parameter.side != "to"):
            return True
        for said in self._spoken_dates():
            if said.period and (said.days or said.parts.month) and self._covers(said, day):
                return True
            if is_far_off and said.parts.month and said.parts.day and any(map(said.parts.allows, week_before)):
                return True
        return False

    def _check_order(self, quote: Quote, said: SaidDate, month_first: Parts) -> Assessment:
        """Decide whether a mention such as "03/04" was read the way that the user meant it."""
        day = self.argument.meaning.day
        for passage in self.scene.spoken:
            for other in passage.read(read_dates)[:20]:
                if not other.month_first and other.parts.month and self.fits(self.argument, other, passage):
                    return match(Quote(passage, other.start, other.end))
        if order := order_of(said, day.year, self.scene):
            meant = said.parts if order == "dmy" else month_first
            if self._has_parts(meant, day):
                return match(quote)
            return mismatch(quote, self.argument.value, meaning=meant.day_and_month(), literal=True)
        is_east_asian = max(quote.passage.text) > "\u2e80"
        if (is_east_asian or self._has_parts(said.parts, day)) and not self.scene.english:
            return match(quote)  # the day comes first in other languages, but for those of East Asia
        if (usual := usual_order(self.scene)) and self._has_parts(said.parts if usual == "dmy" else month_first, day):
            return unchecked("It is read in the order that is usual where the agent works.", quote)
        readings = f"{said.parts.day_and_month()} or {month_first.day_and_month()}"
        reason = f"{shown(quote.text)} can be {readings}, and nothing says which."
        return Assessment("ambiguous", reason, quote, literal=True)

    def _excuse(self) -> Assessment | None:
        """Why a day that nobody named may still be right."""
        day, scene, conflict = self.argument.meaning.day, self.scene, self.conflict
        since = conflict.passage.index if conflict else 0
        passages = [passage for passage in scene.user_passages[:6] if passage.index >= since]
        for passage in passages:
            for said in passage.read(read_dates):
                if said.days and not scene.todays and (not conflict or said.weekday in (None, day.weekday())):
                    return _NEEDS_TODAY
                if said.period and self._is_in_period(said, passage):
                    return match(Quote(passage, said.start, said.end))
        is_shifted = any(_SHIFTS.search(passage.folded) for passage in passages[:3])
        if is_shifted or self.conflict_is_bound or self._ends_a_length() or self._runs_up_to_now():
            return WORKED_OUT
        if not conflict or not (said := self.conflict_mention):
            return None
        if self._may_be_looked_up(conflict, said) or self._is_edge_around(conflict, said):
            return WORKED_OUT
        return WORKED_OUT if self._tests_a_condition(conflict, said) else None

    def _tests_a_condition(self, conflict: Quote, said: SaidDate) -> bool:
        """Whether it looks into the past, and the user's day is for what follows: "if I owe fees, call me tomorrow"."""
        todays = self.scene.todays
        if not self.argument.parameter.only_reads or not todays or self.argument.meaning.day > max(todays):
            return False
        is_to_come = any(day > min(todays) for day in self._days_meant(said))
        return is_to_come and _CONDITION.search(conflict.passage.folded, 0, conflict.start) is not None

    def _days_meant(self, said: SaidDate) -> list[date]:
        """The days that the mention may mean, or begin on."""
        today = self.scene.todays[0]
        if said.days:
            return [first for first, _ in said.days(today)]
        return [day] if (day := said.parts.as_date(today.year)) else []

    def _runs_up_to_now(self) -> bool:
        """Whether it ends a range today or yesterday, and the user gave only its start: "since 3 May"."""
        day, todays = self.argument.meaning.day, self.scene.todays
        is_latest = day in todays or day + timedelta(1) in todays
        return (
            self.argument.parameter.side == "to"
            and is_latest
            and _SINCE.search(self.scene.request.folded, 0, MOST_PARSED) is not None
        )

    def _may_be_looked_up(self, conflict: Quote, said: SaidDate) -> bool:
        """Whether results may have led to another day. A near miss of the user's is still taken for a miscount."""
        if not self.scene.research:
            return False
        if _SEARCHES.search(conflict.passage.folded):
            return True
        day = self.argument.meaning.day
        is_near_miss = any(self._means(said, day + timedelta(days)) for days in _MISCOUNTS)
        is_misread = said.parts.day in (day.day, day.month)
        if self.source or is_near_miss or is_misread:
            return False
        return any(result.read(read_dates) for result in self.scene.research[:_MOST_RESULTS])

    def _is_edge_around(self, conflict: Quote, said: SaidDate) -> bool:
        """Whether it is an end of a period that is set by the user's day, and is not that day."""
        day, parameter = self.argument.meaning.day, self.argument.parameter
        if "week" in parameter.words:
            return any(self._means(said, day + timedelta(days)) for days in range(-6, 7))
        if not parameter.words.isdisjoint(("last", "through")) and _COMES_BACK.search(conflict.lead):
            return self._means(said, day + timedelta(1))
        is_all_day = any(peer.value is True and peer.parameter.words >= {"all", "day"} for peer in self.scene.arguments)
        is_exclusive = parameter.side == "to" and (is_all_day or "exclusive" in parameter.description)
        return is_exclusive and self._means(said, day - timedelta(1))

    def _is_in_period(self, period: SaidDate, passage: Passage) -> bool:
        if (said := self.conflict_mention) and self.conflict and self.conflict.passage is passage:
            is_beside = passage.folded[said.end : period.start] in (" ", ", ", " of ")
            if is_beside or not period.days or said.weekday is not None:
                return False  # "on the 3rd, in May", "next week, say Friday" and "3 May next year" name one day
        # The end of a range is often sent as the day after it.
        slack = (0, -1, 1) if self.argument.parameter.side else (0,)
        return any(self._covers(period, self.argument.meaning.day + timedelta(days)) for days in slack)

    def _lengths(self) -> list[tuple[Quote, range]]:
        """The lengths that the user gave, each with how many days it may put between a start and an end."""
        lengths: list[tuple[Quote, range]] = []
        for passage in self.scene.user_passages[:6]:
            for said in passage.read(read_quantities)[:10]:
                unit = said.unit_of("time")
                days = round(said.amount * unit.size / _SECONDS_A_DAY) if unit else 0
                if unit and unit.size >= _SECONDS_A_DAY and 1 <= days < 4000:
                    # Three days may include the first, but three nights end three days on. Months differ in length.
                    slack = 3 if unit.slack else 0
                    shortest = days if unit is UNITS["nights"] else days - 1 - slack
                    lengths.append((Quote(passage, said.start, said.end), range(shortest, days + slack + 1)))
        return lengths

    def _ends_a_length(self) -> bool:
        """Whether it is a known day plus or minus a length that the user gave: "from 3 May for a fortnight"."""
        moment, parameter = self.argument.meaning, self.argument.parameter
        is_end = parameter.side == "to" or not parameter.words.isdisjoint(_ENDINGS)
        if self.conflict and not is_end:
            return False
        lengths = {days for _, spans in self._lengths() for days in spans}
        if is_end and (moment.minutes is not None or "exclusive" in parameter.description):
            lengths.add(1)  # it runs up to midnight, or past it
        starts = {moment.day + timedelta(shift) for length in lengths for shift in (length, -length)}
        known = {peer.day for peer in self.scene.peers if peer is not self.argument}
        if not starts.isdisjoint({*known, *self.scene.todays}):
            return True
        named = [said for said in self._spoken_dates()[:20] if not said.period]
        return any(self._covers(said, start) for start in starts for said in named)

    def _wrong_year(self) -> Assessment | None:
        """Flag a call whose days are all years before the period asked for, as from a model that misjudges the date."""
        request, todays = self.scene.request, self.scene.todays
        period = next((said for said in request.read(read_dates) if said.period and said.days), None)
        if not todays or not period or not period.days or "year" in request.folded or self.scene.research:
            return None
        first = min(first for first, _ in period.days(todays[0]))
        days = [peer.day for peer in self.scene.peers if peer.day]
        if any((first - day).days < 366 or self._is_likely_year(day) for day in days):
            return None
        return mismatch(Quote(request, period.start, period.end), self.argument.value, meaning=f"in {first.year}")

    def _wrong_length(self) -> Assessment | None:
        """Flag an end that is not the start plus the one length that the user gave."""
        starts = [peer.day for peer in self.scene.arguments if peer.day and peer.parameter.side == "from"]
        if self.argument.parameter.side != "to" or len(starts) != 1 or len(lengths := self._lengths()) != 1:
            return None
        if sum(peer.day is not None for peer in self.scene.arguments) > 2:
            return None  # the length may be that of a third date, such as a deadline
        quote, spans = lengths[0]
        days = (self.argument.meaning.day - starts[0]).days
        says_when = quote.lead.endswith(("in ", "after ")) or quote.passage.folded.startswith(" ago", quote.end)
        if days in spans or says_when or quote.text.startswith("every"):
            return None
        return Assessment("mismatch", f"{quote.told}, but it ends {days} days after it starts.", quote)

    def check(self) -> Assessment:
        if found := self.follow():
            said = self.source_mention
            if self.source and said and said.month_first:
                return self._check_order(self.source, said, said.month_first)
            return found
        if excuse := self._excuse():
            return match(self.source) if self.source else excuse
        if not self.conflict or not (said := self.conflict_mention):
            return self._wrong_year() or self._wrong_length() or CHOSEN
        day = self.argument.meaning.day
        readings = self._days_meant(said) if said.days and self.scene.todays else []
        meant = min(readings, key=lambda reading: abs(reading - day), default="")
        is_swapped = (said.parts.month, said.parts.day) == (day.day, day.month)
        return self.blame(self.conflict, meaning=str(meant), literal=is_swapped)
