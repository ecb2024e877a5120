"""Which day it was for the user when a call was made."""

import re
from datetime import UTC, date, datetime, timedelta

from .grammar.dates import read_dates
from .lines import Line, line_of

# The user's zone is unknown, so today is any date that the call's moment has from Hawaii to New Zealand.
_ZONES = (timedelta(0), timedelta(hours=-10), timedelta(hours=13))
_YEARS = range(1900, 8000)  # far enough from the ends of the calendar to count from

_STATES_TODAY = re.compile(r"today(?:'s date| is|:)|current (?:date|day|time)|\bnow is|^date:", re.MULTILINE)
_TELLS_TIME = re.compile(r"current.?(?:date|day|time)|today|clock", re.IGNORECASE)


def _stated(line: Line) -> list[date]:
    """The date that a prompt or a clock tool gives as today's."""
    if line.role == "result":
        start = 0 if _TELLS_TIME.search(line.message.tool) else -1
    else:
        hinted = (
            "today" in line.folded or "current " in line.folded or "date:" in line.folded or "now is" in line.folded
        )
        found = _STATES_TODAY.search(line.folded) if hinted and line.role != "assistant" else None
        start = found.end() if found and (line.role == "system" or found[0] != "date:") else -1
    if start < 0:
        return []
    said = line_of(line.text[start : start + 120].partition(". ")[0]).read(read_dates)
    return [day for one in said[:1] if not one.month_first and (day := one.day)]


def possible_todays(lines: list[Line], moment: datetime) -> list[date]:
    stated = [day for line in lines for day in line.read(_stated)]
    if not stated and moment.year in _YEARS:
        stated = [(moment.astimezone(UTC) + zone).date() for zone in _ZONES]
    else:
        stated = stated[:1]
    return [day for day in dict.fromkeys(stated) if day.year in _YEARS]
