"""ISO weeks in a time zone."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Self
from zoneinfo import ZoneInfo

from ..errors import UserError

_NAME = re.compile(r"(\d{4})-?W(\d{1,2})", re.IGNORECASE)
_YEARS = range(1971, 9000)


@dataclass(frozen=True)
class Week:
    monday: date
    zone: ZoneInfo

    @classmethod
    def named(cls, name: str, zone: ZoneInfo) -> Self:
        match = _NAME.fullmatch(name.strip())
        if not match or int(match[1]) not in _YEARS:
            raise UserError(f"{name!r} is not an ISO week, such as 2027-W01")
        try:
            return cls(date.fromisocalendar(int(match[1]), int(match[2]), 1), zone)
        except ValueError:
            raise UserError(f"{match[1]} has no week {int(match[2])}") from None

    @classmethod
    def holding(cls, moment: datetime, zone: ZoneInfo) -> Self:
        day = moment.astimezone(zone).date()
        return cls(day - timedelta(days=day.weekday()), zone)

    def shifted(self, weeks: int) -> Self:
        return type(self)(self.monday + timedelta(weeks=weeks), self.zone)

    def midnight(self, days: int) -> datetime:
        """The start of the day so many days after Monday. A day is 23 or 25 hours long when the clocks change."""
        return datetime.combine(self.monday + timedelta(days=days), time(), self.zone).astimezone(UTC)

    @property
    def name(self) -> str:
        return f"{self.monday:%G-W%V}"

    @property
    def start(self) -> datetime:
        return self.midnight(0)

    @property
    def end(self) -> datetime:
        return self.midnight(7)
