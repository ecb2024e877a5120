"""Dates named by the calendar: "3 April", "the 12th", "03/04/2026", "March 3-5"."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from functools import partial
from itertools import pairwise

from msgspec import Struct

from ..passages import Passage, Prose
from .relative_dates import Days, relative_dates

_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {spelling: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for spelling in (name, name[:3])} | {
    "sept": 9
}

_MONTH_WORDS = frozenset(MONTHS)

Parts = tuple[int | None, int | None, int | None]  # year, month and day, as far as they were said


class SaidDate(Struct):
    start: int
    end: int
    parts: Parts = (None, None, None)
    month_first: Parts | None = None  # the other reading of "03/04"
    days: Days | None = None  # for a date that depends on today
    weekday: int | None = None  # for "Friday" with no week named
    period: bool = False  # "in March", "next week": any day in it will do
    firm: bool = True  # false for what may be no date at all, such as "3/4" or "the first"

    @property
    def day(self) -> date | None:
        """The date, where all of it was said."""
        year, month, day = self.parts
        return date(year, month, day) if year and month and day and _possible(year, month, day) else None


_MONTH = rf"({'|'.join(sorted(MONTHS, key=len, reverse=True))})\b\.?"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?:,? (?:of )?((?:19|20)\d\d)\b)?"
_UNTIL = r"(?: ?- ?| (?:to|and|or|until|till|through|thru) (?:the )?)"
_NO_CLOCK = r"\b(?![:.]\d| ?[ap]\.?m\b)"
_NOT_IN_NUMBER = r"(?<![\w:.,/$-])"

_NUMERIC = re.compile(r"(\d(?<![\w./]\d)(?<!\d-\d)\d{0,3})([-/.])(\d\d?)(?:\2(\d{4}|\d\d?))?(?![\d/]|[-.]\d)")
_IDEOGRAPHIC = re.compile(r"(?:(\d{4}) ?[年년] ?)?(\d\d?) ?[月월] ?(\d\d?) ?[日号일]")
_DAY_FIRST = re.compile(rf"(?=\d){_NOT_IN_NUMBER}(?:{_DAY}{_UNTIL})?{_DAY}\.?(?: day)?(?: of |[ -]?){_MONTH}{_YEAR}")
_MONTH_FIRST = re.compile(rf"\b{_MONTH} ?(?:the )?{_DAY}{_NO_CLOCK}(?:{_UNTIL}{_DAY}{_NO_CLOCK})?{_YEAR}")
_MONTH_ALONE = re.compile(rf"\b{_MONTH}{_YEAR}")
_ORDINAL = re.compile(r"(\d(?<!\w\d)\d?)(?:st|nd|rd|th)\b(?: of (this|next|last) month)?")
_YEAR_DIGITS = re.compile(r" (?:19|20)\d\d")
_YEAR_ALONE = re.compile(r"\b(?:in|of|for|since|during|year|until|from|to) ((?:19|20)\d\d)\b")
_LEADS_TO_DATE = re.compile(r"(?:\b(?:on|for|from|by|until|till|due|date|dated|le|el|am|il|dia)|day),?:? $")
_ENDS_DATE = re.compile(
    r"\s*(?:$|[^\w\s(-]|(?:of th|at|and|to|for|in|from|please|until|till|with|or|i|is|if|instead)\b)"
)
_STARTS_DATE = re.compile(r" \d\d?(?:st|nd|rd|th)?\b(?![:.]\d| ?[ap]\.?m\b)")
_MODAL = re.compile(r" (?:be|not|have|need|want)\b")


def _number(digits: str | None) -> int | None:
    return int(digits) if digits else None


def _possible(year: int | None, month: int, day: int) -> bool:
    try:
        date(year or 2000, month, day)
    except ValueError:
        return False
    return True


def _numeric(text: str) -> Iterator[SaidDate]:
    for found in _NUMERIC.finditer(text):
        first, _, second, last = found.groups()
        if len(first) == 4 and _possible(int(first), int(second), int(last or 1)):
            yield SaidDate(*found.span(), (int(first), int(second), _number(last)), period=not last)
        elif len(first) <= 2 and (said := _year_last(found)):
            yield said


def _year_last(found: re.Match[str]) -> SaidDate | None:
    first, mark, second, last = found.groups()
    led = _LEADS_TO_DATE.search(found.string[max(0, found.start() - 8) : found.start()]) is not None
    if len(last) == 1 if last else mark == "-" or (mark == "." and not led):
        return None  # a version, a range or a decimal
    year = int(last) + (2000 if len(last) == 2 else 0) if last else None
    orders = dict.fromkeys([(int(second), int(first)), (int(first), int(second))])
    readings = [(year, month, day) for month, day in orders if _possible(year, month, day)]
    if not readings:
        return None
    month_first = readings[1] if len(readings) > 1 and mark != "." else None  # with dots, the day comes first
    firm = bool(last) or (mark == "/" and (led or len(first + second) == 4))
    return SaidDate(*found.span(), readings[0], month_first, firm=firm)


def _ideographic(text: str) -> Iterator[SaidDate]:
    for found in _IDEOGRAPHIC.finditer(text):
        yield SaidDate(*found.span(), (_number(found[1]), int(found[2]), int(found[3])))


def _with_month(months: set[str], text: str) -> list[SaidDate]:
    first = min(map(text.find, months))  # nothing much before it is worth searching
    found = list(_day_first(text, max(0, first - 35)))
    if found and max(map(text.rfind, months)) == first:
        return found  # the only month is accounted for
    return [*found, *_month_first(text, first), *_month_alone(text, first)]


def _day_first(text: str, start: int) -> Iterator[SaidDate]:
    for found in _DAY_FIRST.finditer(text, start):
        year, month = _number(found[4]), MONTHS[found[3]]
        counts_something = found[2] + " " + found[3] in found[0] and _STARTS_DATE.match(text, found.end())
        if counts_something or (found[3] == "may" and _MODAL.match(text, found.end())):
            continue  # "for 2 March 5th", "2 may be enough"
        if found[1]:
            same_month = int(found[1]) < int(found[2])
            yield SaidDate(found.start(), found.end(1), (year, month if same_month else None, int(found[1])))
        yield SaidDate(found.start(2), found.end() - found[0].endswith("."), (year, month, int(found[2])))


def _month_first(text: str, start: int) -> Iterator[SaidDate]:
    for found in _MONTH_FIRST.finditer(text, start):
        year, month = _number(found[4]), MONTHS[found[1]]
        if found[3] and int(found[3]) > int(found[2]):
            yield SaidDate(found.start(3), found.end(), (year, month, int(found[3])))
        end = found.end(2) + 2 * text.startswith(("st", "nd", "rd", "th"), found.end(2)) if found[3] else found.end()
        yield SaidDate(found.start(), end, (year, month, int(found[2])))


def _month_alone(text: str, start: int) -> Iterator[SaidDate]:
    for found in _MONTH_ALONE.finditer(text, start):
        if found[2] or found[1] != "may" or text.endswith(("in ", "of ", "for ", "since ", "until "), 0, found.start()):
            yield SaidDate(*found.span(), (_number(found[2]), MONTHS[found[1]], None), period=True, firm=False)


def _ordinal(text: str) -> Iterator[SaidDate]:
    for found in _ORDINAL.finditer(text):
        if not 1 <= (day := int(found[1])) <= 31:
            continue
        if found[2]:
            yield SaidDate(*found.span(), (None, None, day), days=_day_of_month(day, found[2]))
        else:
            led = text.endswith(("the ", "on ", "day "), 0, found.start())
            yield SaidDate(*found.span(), (None, None, day), firm=led and bool(_ENDS_DATE.match(text, found.end())))


def _day_of_month(day: int, which: str) -> Days:
    def days(today: date) -> list[tuple[date, date]]:
        year, month = divmod(today.year * 12 + today.month - 1 + {"last": -1, "this": 0, "next": 1}[which], 12)
        return [(found, found)] if (found := SaidDate(0, 0, (year, month + 1, day)).day) else []

    return days


def _year_alone(text: str) -> Iterator[SaidDate]:
    for found in _YEAR_ALONE.finditer(text):
        yield SaidDate(*found.span(1), (int(found[1]), None, None), period=True, firm=False)


def _rules_for(prose: Prose) -> list[Callable[[str], Iterable[SaidDate]]]:
    """The rules that could match, the most specific first."""
    text, months = prose.text, prose.words & _MONTH_WORDS
    if not prose.has_digits:
        return [partial(_with_month, months)] if months else []
    rules: list[Callable[[str], Iterable[SaidDate]]] = [_numeric] if _NUMERIC.search(text) else []
    if not text.isascii():
        rules.append(_ideographic)
    if months:
        rules.append(partial(_with_month, months))
    if _ORDINAL.search(text):
        rules.append(_ordinal)
    if _YEAR_DIGITS.search(text):
        rules.append(_year_alone)
    return rules


def read_dates(passage: Passage) -> list[SaidDate]:
    prose = passage.read(Prose)
    found: list[SaidDate] = []
    for rule in _rules_for(prose):
        found += rule(prose.text)
    for start, end, days, weekday, period in relative_dates(prose):
        found.append(SaidDate(start, end, days=days, weekday=weekday, period=period))
    if len(found) < 2 and not prose.shifts:
        return found
    kept: list[SaidDate] = []
    taken: set[int] = set()
    for said in found:
        if said.start not in taken and said.end - 1 not in taken:
            taken.update(range(said.start, said.end))
            if prose.shifts:
                said.start, said.end = prose.place(said.start), prose.place(said.end)
            kept.append(said)
    if len(kept) > 1:
        kept.sort(key=lambda said: said.start)
        _join_weekdays(kept, passage)
    return kept


def _join_weekdays(dates: list[SaidDate], passage: Passage) -> None:
    """In "Friday, 3 April" the weekday belongs to the date after it, and is no date of its own."""
    for weekday, said in list(pairwise(dates)):
        gap = passage.folded[weekday.end : said.start].strip(" ,(")
        if weekday.weekday is not None and said.parts[2] and gap in ("", "the"):
            said.weekday, said.firm = weekday.weekday, True
            dates.remove(weekday)
