"""A date as somebody gave it, which may lack a part or depend on today."""

from collections.abc import Callable
from datetime import date
from typing import NamedTuple

from msgspec import Struct

_MONTHS = "january february march april may june july august september october november december"
MONTH_NAMES = _MONTHS.split()

DayRanges = list[tuple[date, date]]  # the first and last day of each
Days = Callable[[date], DayRanges]  # given today, the days that the words may mean


class Parts(NamedTuple):
    year: int | None = None
    month: int | None = None
    day: int | None = None

    def as_date(self, default_year: int = 0) -> date | None:
        """The date, if no part is missing and the calendar has it."""
        try:
            return date(self.year or default_year, self.month or 0, self.day or 0)
        except ValueError:
            return None

    def allows(self, day: date) -> bool:
        """Whether the day has each of the parts that were said."""
        return self.day in (None, day.day) and self.month in (None, day.month) and self.year in (None, day.year)

    def day_and_month(self) -> str:
        return f"{self.day} {MONTH_NAMES[(self.month or 1) - 1][:3].title()}"


class SaidDate(Struct):
    start: int
    end: int
    parts: Parts = Parts()
    month_first: Parts | None = None  # the other reading of "03/04"
    days: Days | None = None  # for a date that depends on today
    weekday: int | None = None  # for "Friday" with no week named
    period: bool = False  # "in March", "next week": any day in it will do
    firm: bool = True  # false for what may be no date at all, such as "3/4" or "the first"
