"""Dates named by the calendar: "3 April", "the 12th", "03/04/2026", "March 3-5"."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ..passages import Passage, Prose
from .relative_dates import day_of_month, relative_dates
from .said_date import MONTH_NAMES, Parts, SaidDate
from .units import read_unit

_MONTHS = {spelling: number for number, name in enumerate(MONTH_NAMES, 1) for spelling in (name, name[:3])}
_MONTHS["sept"] = 9

_MONTH = rf"(?P<month>{'|'.join(sorted(_MONTHS, key=len, reverse=True))})\b\.?"
_YEAR = r"(?:,? (?:of )?(?P<year>(?:19|20)\d\d)\b)?"
_TH = r"(?:st|nd|rd|th)"
_UNTIL = r"(?: ?- ?| (?:to|and|or|until|till|through|thru) (?:the )?)"
_NO_CLOCK = r"\b(?![:.]\d| ?[ap]\.?m\b)"
_NOT_IN_NUMBER = r"(?=\d)(?<![\w:.,/$-])"

# The first digit comes before the tests of what precedes it, so that the engine can skip from digit to digit.
_NUMERIC = re.compile(
    r"""
    (?P<first> \d (?<![\w./]\d) (?<!\d-\d) \d{0,3} )
    (?P<mark> [-/.] ) (?P<second> \d\d? )
    (?: (?P=mark) (?P<third> \d{4} | \d\d? ) )?
    (?! [\d/] | [-.]\d )
    """,
    re.VERBOSE,
)
_ORDINAL = re.compile(rf"(?P<day>\d(?<!\w\d)\d?){_TH}\b(?: of (?P<which>this|next|last) month)?")
_BARE_DAY = re.compile(r"\b(?:the|on) (?P<day>[12]\d|3[01]|[1-9])\b(?![:.,/]\d)")
_IDEOGRAPHIC = re.compile(r"(?:(?P<year>\d{4}) ?[年년] ?)?(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?) ?[日号일]")
_DAY_FIRST = re.compile(
    rf"{_NOT_IN_NUMBER}(?:(?P<from_day>\d\d?){_TH}?{_UNTIL})?"
    rf"(?P<day>\d\d?){_TH}?\.?(?: day)?(?: of |[ -]?){_MONTH}{_YEAR}"
)
_MONTH_FIRST = re.compile(
    rf"\b{_MONTH} ?(?:the )?(?P<ordinal>(?P<day>\d\d?){_TH}?){_NO_CLOCK}"
    rf"(?:{_UNTIL}(?P<to_day>\d\d?){_TH}?{_NO_CLOCK})?{_YEAR}"
)
_MONTH_ALONE = re.compile(rf"\b{_MONTH}{_YEAR}")
_YEAR_ALONE = re.compile(r" (?P<year>(?:19|20)\d\d)\b")

_BEFORE_YEAR = (" in", " of", " for", "since", "during", "year", "until", "from", " to")
_BEFORE_DATE = re.compile(r"(?:\b(?:on|for|from|by|until|till|due|date|dated|le|el|am|il|dia)|day),?:? $")
_AFTER_DATE = re.compile(
    r"\s*(?:$|[^\w\s(-]|(?:of th|at|and|to|for|in|from|please|until|till|with|or|i|is|if|instead)\b)"
)
_DAY_FOLLOWS = re.compile(rf" \d\d?{_TH}?{_NO_CLOCK}")
_NOUN_FOLLOWS = re.compile(r" (?:\d+ ?(?:min|h)|thing|slot|available|free|one\b)")  # "Friday, first thing"
_VERB_FOLLOWS = re.compile(r" (?:be|not|have|need|want)\b")


def _number(digits: str | None) -> int | None:
    return int(digits) if digits else None


def _numeric(text: str) -> Iterator[SaidDate]:
    """Read "2026-04-03", "2026-04" and "03/04/26"."""
    for found in _NUMERIC.finditer(text):
        first, second, third = found.group("first", "second", "third")
        if len(first) == 4 and Parts(int(first), int(second), int(third or 1)).as_date():
            yield SaidDate(*found.span(), Parts(int(first), int(second), _number(third)), period=not third)
        elif len(first) <= 2 and (said := _year_last(found)):
            yield said


def _has_unit(found: re.Match[str]) -> bool:
    """Whether a unit follows, as in "1.5 hours"."""
    gap = int(found.string.startswith((" ", "-"), found.end()))
    return read_unit(found.string, found.end() + gap) is not None


def _year_last(found: re.Match[str]) -> SaidDate | None:
    """Read "03/04" or "03.04.2026", with both readings where either number can be the month."""
    first, mark, second, third = found.group("first", "mark", "second", "third")
    is_introduced = _BEFORE_DATE.search(found.string[max(0, found.start() - 8) : found.start()]) is not None
    is_version = third and len(third) == 1
    is_decimal = mark == "." and (not is_introduced or _has_unit(found))
    is_range_or_decimal = not third and (mark == "-" or is_decimal)
    if is_version or is_range_or_decimal:
        return None
    year = 2000 + int(third) if third and len(third) == 2 else _number(third)
    orders = dict.fromkeys([Parts(year, int(second), int(first)), Parts(year, int(first), int(second))])
    readings = [parts for parts in orders if parts.as_date(default_year=2000)]  # a leap year
    if not readings:
        return None
    month_first = readings[1] if len(readings) > 1 and mark != "." else None  # with dots, the day comes first
    firm = bool(third) or (mark == "/" and (is_introduced or len(first + second) == 4))
    return SaidDate(*found.span(), readings[0], month_first, firm=firm)


def _ideographic(text: str) -> Iterator[SaidDate]:
    """Read "4月3日"."""
    for found in _IDEOGRAPHIC.finditer(text):
        yield SaidDate(*found.span(), Parts(_number(found["year"]), int(found["month"]), int(found["day"])))


def _day_first(text: str, start: int) -> Iterator[SaidDate]:
    """Read "3 April" and "the 1st to the 5th of May 2026"."""
    for found in _DAY_FIRST.finditer(text, start):
        year, month, day = _number(found["year"]), _MONTHS[found["month"]], int(found["day"])
        if f"{found['day']} {found['month']}" in found[0] and _DAY_FOLLOWS.match(text, found.end()):
            continue  # "for 2 March 5th"
        if found["month"] == "may" and _VERB_FOLLOWS.match(text, found.end()):
            continue  # "2 may be enough"
        if from_day := _number(found["from_day"]):
            from_month = month if from_day < day else None
            yield SaidDate(found.start(), found.end("from_day"), Parts(year, from_month, from_day))
        end = found.start() + len(found[0].removesuffix("."))
        yield SaidDate(found.start("day"), end, Parts(year, month, day))


def _month_first(text: str, start: int) -> Iterator[SaidDate]:
    """Read "April 3rd" and "May 3-7, 2026"."""
    for found in _MONTH_FIRST.finditer(text, start):
        year, month, day = _number(found["year"]), _MONTHS[found["month"]], int(found["day"])
        to_day = _number(found["to_day"])
        if to_day and to_day > day:
            yield SaidDate(found.start("to_day"), found.end(), Parts(year, month, to_day))
        yield SaidDate(found.start(), found.end("ordinal") if to_day else found.end(), Parts(year, month, day))


def _month_alone(text: str, start: int) -> Iterator[SaidDate]:
    """Read "in March" and "May 2026", but not the verb "may"."""
    for found in _MONTH_ALONE.finditer(text, start):
        is_introduced = text.endswith(("in ", "of ", "for ", "since ", "until "), 0, found.start())
        if found["month"] != "may" or found["year"] or is_introduced:
            parts = Parts(_number(found["year"]), _MONTHS[found["month"]])
            yield SaidDate(*found.span(), parts, period=True, firm=False)


def _ordinal(text: str) -> Iterator[SaidDate]:
    """Read "on the 12th" and "the 2nd of next month"."""
    for found in _ORDINAL.finditer(text):
        if not 1 <= (day := int(found["day"])) <= 31:
            continue
        if found["which"]:
            yield SaidDate(*found.span(), Parts(day=day), days=day_of_month(day, found["which"]))
        else:
            is_introduced = text.endswith(("the ", "on ", "day "), 0, found.start())
            firm = is_introduced and _AFTER_DATE.match(text, found.end()) is not None
            yield SaidDate(*found.span(), Parts(day=day), firm=firm)


def _bare_day(text: str) -> Iterator[SaidDate]:
    """Read "what about the 11?", which may as well be a bus."""
    for found in _BARE_DAY.finditer(text):
        if _AFTER_DATE.match(text, found.end()):
            yield SaidDate(*found.span("day"), Parts(day=int(found["day"])), firm=False)


def _year_alone(text: str) -> Iterator[SaidDate]:
    """Read "in 1994"."""
    for found in _YEAR_ALONE.finditer(text):
        if text.endswith(_BEFORE_YEAR, 0, found.start()):
            yield SaidDate(*found.span("year"), Parts(int(found["year"])), period=True, firm=False)


def _candidates(prose: Prose) -> list[SaidDate]:
    """What each rule finds, the most specific first. Some of them overlap."""
    text = prose.text
    found: list[SaidDate] = []
    if prose.has_digits:
        found += _numeric(text)
        if not text.isascii():
            found += _ideographic(text)
    if months := prose.words & _MONTHS.keys():
        first_month = min(map(text.find, months))
        found += _day_first(text, max(0, first_month - 35))
        found += _month_first(text, first_month)
        found += _month_alone(text, first_month)
    if prose.has_digits:
        found += _ordinal(text)
        found += _bare_day(text)
        found += _year_alone(text)
    return found + relative_dates(prose)


def _join_weekdays(dates: list[SaidDate], passage: Passage) -> None:
    """Make one date of the two in "Friday, 3 April"."""
    for weekday, said in list(pairwise(dates)):
        gap = passage.folded[weekday.end : said.start].strip(" ,(")
        counts_something = not said.parts.month and _NOUN_FOLLOWS.match(passage.folded, said.end)
        if weekday.weekday is not None and said.parts.day and gap in ("", "the") and not counts_something:
            said.weekday, said.firm = weekday.weekday, True
            dates.remove(weekday)


def read_dates(passage: Passage) -> list[SaidDate]:
    """The dates that a passage names, in its order."""
    prose = passage.read(Prose)
    dates: list[SaidDate] = []
    taken: set[int] = set()
    for said in _candidates(prose):
        if said.start not in taken and said.end - 1 not in taken:
            taken.update(range(said.start, said.end))
            said.start, said.end = prose.place(said.start), prose.place(said.end)
            dates.append(said)
    if len(dates) > 1:
        dates.sort(key=lambda said: said.start)
        _join_weekdays(dates, passage)
    return dates
