"""Check a day against the dates in a conversation."""

import re
from collections.abc import Sequence
from datetime import UTC, date, timedelta
from functools import cached_property

from ...model import DateOrder
from .arguments import Argument
from .findings import CHOSEN, WORKED_OUT, Finding, Quote, match, mismatch, shown, unchecked, unsupported
from .grammar.dates import MONTHS, Parts, SaidDate, read_dates
from .grammar.quantities import read_quantities
from .lines import Line, line_of
from .scene import Scene
from .trail import Trail

# The user's zone is unknown, so "today" is any date that the call's moment has from Hawaii to New Zealand.
_ZONES = (timedelta(0), timedelta(hours=-10), timedelta(hours=13))
_DAY = 86_400

_MONTH_NAMES = {number: name for name, number in MONTHS.items() if len(name) == 3}
_STATES_TODAY = re.compile(r"\b(?:today(?:'s date)? is|today's date|today:|current (?:date|day|time)|date:|now is)")
_STATES_ORDER = re.compile(r"\b(?:(dd?[/.-]mm?|day.first)|mm?[/.-]dd?|month.first)\b")
_SHIFTS = re.compile(
    r"\b(?:(?:days?|weeks?|months?|nights?) (?:after|before|later|earlier|prior)|(?:next|following|previous|same) "
    r"(?:day|morning|night)|every|each|daily|weekly|monthly|(?:end|start|beginning|middle) of|christmas|easter|eve"
    r"|new year|thanksgiving|halloween|valentine|birthday|anniversary|holiday)"
)
_SEARCHES = re.compile(r"\b(?:if|otherwise|earliest|latest|soonest|first available|next available|free|nearest)\b")
_NEEDS_TODAY = unchecked("It depends on the day of the conversation, which was not recorded.")


def _stated_today(line: Line) -> list[date]:
    """The date that a system prompt or a clock tool gives as today's."""
    tells_time = line.role == "result" and re.search("current|today|now|clock", line.message.tool.lower())
    found = None if tells_time or line.role == "result" else _STATES_TODAY.search(line.folded)
    if not found and not tells_time:
        return []
    start = found.end() if found else 0
    said = line_of(line.text[start : start + 80]).read(read_dates)
    try:
        return [date(year, month, day) for year, month, day in (one.parts for one in said) if year and month and day][
            :1
        ]
    except ValueError:
        return []


class DayTrail(Trail[SaidDate]):
    @cached_property
    def todays(self) -> list[date]:
        if not self.scene.conversation.trace.dated:
            return []
        stated = [day for line in self.scene.lines if line.role != "assistant" for day in line.read(_stated_today)]
        moment = self.scene.call.time.astimezone(UTC)
        days = stated[:1] or list(dict.fromkeys((moment + zone).date() for zone in _ZONES))
        return [day for day in days if 1900 < day.year < 8000]

    def mentions(self, line: Line) -> Sequence[SaidDate]:
        return line.read(read_dates)

    def fits(self, argument: Argument, mention: SaidDate, line: Line) -> bool:
        day = getattr(argument.meaning, "day", None)
        return day is not None and not mention.period and self._covers(mention, day)

    def uses(self, peer: Argument, mention: SaidDate, line: Line) -> bool:
        # A date that a message body repeats is still owed to the date parameter.
        return self.fits(peer, mention, line)

    def competes(self, mention: SaidDate, line: Line) -> bool:
        return mention.firm and not mention.period and (mention.days is None or bool(self.todays))

    def recorded(self, line: Line) -> Quote | None:
        day = self.argument.meaning.day
        if (at := line.folded.find(day.isoformat())) >= 0:
            return Quote(line, at, at + 10)
        if _MONTH_NAMES[day.month] in line.folded or f"{day.day}/" in line.folded or f"{day.month}.2" in line.folded:
            for said in line.read(read_dates):
                if said.parts[1] and self.fits(self.argument, said, line):
                    return Quote(line, said.start, said.end)
        return None

    def _covers(self, said: SaidDate, day: date) -> bool:
        if said.days and self.todays:
            if any(first <= day <= last for today in self.todays for first, last in said.days(today)):
                return True
            return said.weekday == day.weekday() and self._near_another_date(day, said)
        if said.days and not said.parts[2]:
            return False
        return self._has_parts(said.parts, day) or bool(said.month_first and self._has_parts(said.month_first, day))

    def _has_parts(self, parts: Parts, day: date) -> bool:
        year, month, number = parts
        if (number or day.day) != day.day or (month or day.month) != day.month or (year or day.year) != day.year:
            return False
        if year or not self.todays:
            return True
        if not month:
            return abs((day - self.todays[0]).days) <= 62 or self._month_was_named(day)
        return abs((day - self.todays[0]).days) <= 366 or any(
            str(day.year) in line.folded for line in self.scene.lines if line.role != "assistant"
        )

    def _spoken(self) -> list[tuple[Line, SaidDate]]:
        lines = [
            line
            for line in self.scene.lines
            if line.role in ("user", "assistant") and line.index <= self.scene.asked_at
        ]
        return [(line, said) for line in lines[:20] for said in line.read(read_dates)[:20]]

    def _month_was_named(self, day: date) -> bool:
        in_results = any(day.isoformat()[:7] in line.folded for line in self.scene.lines if line.role == "result")
        return in_results or any(said.parts[1] == day.month for _, said in self._spoken())

    def _near_another_date(self, day: date, weekday: SaidDate) -> bool:
        """In "from 3 May until Friday" or "next week, on Friday", the Friday is not this week's."""
        for _, said in self._spoken():
            if said is weekday or said.weekday is not None and said.days:
                continue
            if said.period and said.days and self._covers(said, day):
                return True
            if (
                said.parts[1]
                and not said.period
                and any(self._has_parts(said.parts, day - timedelta(n)) for n in range(7))
            ):
                return abs((day - self.todays[0]).days) > 14
        return False

    def _order(self, said: SaidDate) -> DateOrder | None:
        """How this user writes "03/04": as their other dates show, as the prompt says, or as the service is set."""
        for line in self.scene.lines:
            if line.role in ("user", "system") and (stated := _STATES_ORDER.search(line.folded)):
                if not line.folded.endswith(("y-", "y/"), 0, stated.start()):
                    return "dmy" if stated[1] else "mdy"
        year = said.parts[0] or self.argument.meaning.day.year
        if said.weekday is not None and said.month_first:
            fitting = [
                date(year, month or 1, day or 1).weekday() == said.weekday
                for _, month, day in (said.parts, said.month_first)
            ]
            if fitting[0] != fitting[1]:
                return "dmy" if fitting[0] else "mdy"
        for line, other in self._spoken():
            first, slash, _ = line.folded[other.start : other.end].partition("/")
            if line.role == "user" and slash and other.firm and len(first) < 3 and (other.parts[2] or 0) > 12:
                return "dmy" if int(first) > 12 else "mdy"
        return self.scene.conversation.date_order

    def _settle(self, said: SaidDate, quote: Quote) -> Finding:
        day, value = self.argument.meaning.day, self.argument.value
        for line, other in self._spoken():
            if not other.month_first and other.parts[1] and self.fits(self.argument, other, line):
                return match(Quote(line, other.start, other.end))
        readings = {"dmy": said.parts, "mdy": said.month_first or said.parts}
        named = {order: f"{parts[2]} {_MONTH_NAMES[parts[1] or 1].title()}" for order, parts in readings.items()}
        if order := self._order(said):
            right = self._has_parts(readings[order], day)
            return match(quote) if right else mismatch(quote, value, meaning=named[order], literal=True)
        if not self.scene.english and (self._has_parts(said.parts, day) or max(quote.line.text) > "\u2e80"):
            return match(quote)  # the day comes first in other languages, but for those of East Asia
        reason = f"{shown(quote.text)} can be {named['dmy']} or {named['mdy']}, and nothing says which."
        return Finding("ambiguous", reason, quote, literal=True)

    def _excuse(self) -> Finding | None:
        """Why a day that nobody named may still be right."""
        day, scene = self.argument.meaning.day, self.scene
        since = self.rival.line.index if self.rival else 0
        spoken = self._spoken()
        ends_range = self.argument.parameter.side is not None
        near = [day, day - timedelta(1), day + timedelta(1)] if ends_range else [day]
        for line, said in spoken:
            quote = Quote(line, said.start, said.end)
            if line.role != "user" or line.index < since:
                continue
            if (
                said.days
                and not self.todays
                and (said.weekday is None or said.weekday == day.weekday() or not self.rival)
            ):
                return _NEEDS_TODAY
            if (
                said.period
                and (said.days or line.index > since or not self.rival)
                and any(self._covers(said, one) for one in near)
            ):
                return match(quote)
        if any(_SHIFTS.search(line.folded) for line in scene.user_lines[:3] if line.index >= since):
            return WORKED_OUT
        if self.rival_is_bound or (scene.research and self.rival and _SEARCHES.search(self.rival.line.folded)):
            return WORKED_OUT
        lengths = [
            round(quantity.amounts[0] * quantity.unit.size / _DAY)
            for line in scene.user_lines[:6]
            for quantity in line.read(read_quantities)[:10]
            if quantity.unit
            and quantity.unit.dimension == "time"
            and _DAY <= quantity.amounts[0] * quantity.unit.size < 4000 * _DAY
        ]
        starts = {day - timedelta(sign * (length - last)) for length in lengths for last in (0, 1) for sign in (1, -1)}
        if self.argument.parameter.side == "to" and self.argument.meaning.minutes is not None:
            starts.add(day - timedelta(1))  # it runs past midnight, or up to it
        elif self.argument.parameter.side != "to" and self.rival:
            starts.clear()
        anchors = {getattr(peer.meaning, "day", None) for peer in scene.peers if peer is not self.argument}
        if starts & {*anchors, *self.todays} or any(
            self._covers(said, start) for _, said in spoken for start in starts if not said.period
        ):
            return WORKED_OUT
        return None

    def check(self) -> Finding:
        argument = self.argument
        finding = self.follow()
        if finding and finding.verdict == "match":
            said = self.supporting
            return self._settle(said, self.support) if said and said.month_first and self.support else finding
        if excuse := self._excuse():
            return match(self.support) if self.support else excuse
        if finding:
            return finding
        day = argument.meaning.day
        if self.rival and (said := self.rivalling):
            meant = said.days(self.todays[0]) if said.days and self.todays else []
            swapped = said.parts[1:] == (day.day, day.month)
            return mismatch(self.rival, argument.value, meaning=str(meant[0][0]) if meant else "", literal=swapped)
        if not self.todays:
            return _NEEDS_TODAY
        if day in self.todays:
            return unchecked("It is the day of the call.")
        for line, said in self._spoken():
            if said.period and said.days and line is self.scene.request and not self.scene.research:
                return mismatch(Quote(line, said.start, said.end), argument.value)
        open_range = argument.parameter.side and not {"create", "book", "reserve"} & {*argument.parameter.tool_words}
        return CHOSEN if open_range or self.scene.research else unsupported(argument.value)
