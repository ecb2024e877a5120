"""Decide whether this user's "03/04" has the day or the month first."""

import re

from ....model import DateOrder
from ..grammar.dates import SaidDate, read_dates
from ..passages import Passage
from ..scene import Scene

_HINT = re.compile(r"[-/. ](?:m|d|first)(?:(?<=[dm].[dm])|(?<=first))")  # far quicker to look for
_STATED = re.compile(r"(?<!y[-/.])\b(?:(dd?[/.-]mm?|day.first)|mm?[/.-]dd?|month.first)\b")


def _as_stated(scene: Scene) -> DateOrder | None:
    for passage in scene.passages:
        if passage.role in ("user", "system") and (stated := passage.read(_statements)):
            return stated[0]
    return None


def _statements(passage: Passage) -> list[DateOrder]:
    found = _STATED.search(passage.folded) if _HINT.search(passage.folded) else None
    return [] if not found else ["dmy"] if found[1] else ["mdy"]


def _by_weekday(said: SaidDate, year: int) -> DateOrder | None:
    """In "Friday 03/04", only one reading may be a Friday."""
    if said.weekday is None:
        return None
    days = [SaidDate(0, 0, (parts[0] or year, *parts[1:])).day for parts in (said.parts, said.month_first) if parts]
    day_first, month_first = (day is not None and day.weekday() == said.weekday for day in days)
    return None if day_first == month_first else "dmy" if day_first else "mdy"


def _by_other_dates(scene: Scene) -> DateOrder | None:
    """Whoever writes "25/02" puts the day first."""
    for passage in scene.user_passages[:20]:
        for said in passage.read(read_dates):
            first, slash, _ = passage.folded[said.start : said.end].partition("/")
            if slash and said.firm and first.isdecimal() and len(first) < 3 and (said.parts[2] or 0) > 12:
                return "dmy" if int(first) > 12 else "mdy"
    return None


def order_of(said: SaidDate, year: int, scene: Scene) -> DateOrder | None:
    """What the conversation shows comes before what the service is set to."""
    return _by_weekday(said, year) or _by_other_dates(scene) or _as_stated(scene) or scene.conversation.date_order
