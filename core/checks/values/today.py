"""Which day it was for the user when a call was made."""

import re
from datetime import UTC, date, datetime, timedelta

from .grammar.dates import read_dates
from .passages import Passage, passage_of

# The user's zone is unknown, so today is any date that the call's moment has from Hawaii to New Zealand.
_ZONES = (timedelta(0), timedelta(hours=-10), timedelta(hours=13))
_YEARS = range(1900, 8000)  # far enough from the ends of the calendar to count from

_STATES_TODAY = re.compile(r"today(?:'s date| is|:)|current (?:date|day|time)|\bnow is|^date:", re.MULTILINE)
_TELLS_TIME = re.compile(r"current.?(?:date|day|time)|today|clock", re.IGNORECASE)


def _stated(passage: Passage) -> list[date]:
    """The date that a prompt or a clock tool gives as today's."""
    if passage.role == "result":
        start = 0 if _TELLS_TIME.search(passage.message.tool) else -1
    else:
        hinted = (
            "today" in passage.folded
            or "current " in passage.folded
            or "date:" in passage.folded
            or "now is" in passage.folded
        )
        found = _STATES_TODAY.search(passage.folded) if hinted and passage.role != "assistant" else None
        start = found.end() if found and (passage.role == "system" or found[0] != "date:") else -1
    if start < 0:
        return []
    said = passage_of(passage.text[start : start + 120].partition(". ")[0]).read(read_dates)
    return [day for one in said[:1] if not one.month_first and (day := one.day)]


def possible_todays(passages: list[Passage], moment: datetime) -> list[date]:
    stated = [day for passage in passages for day in passage.read(_stated)]
    if not stated and moment.year in _YEARS:
        stated = [(moment.astimezone(UTC) + zone).date() for zone in _ZONES]
    else:
        stated = stated[:1]
    return [day for day in dict.fromkeys(stated) if day.year in _YEARS]
