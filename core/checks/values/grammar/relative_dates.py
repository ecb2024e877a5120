"""Dates that depend on today: "tomorrow", "next Friday", "in 3 days", "last month"."""

import re
from datetime import date, timedelta

from ...text.words import vocabulary
from ..passages import Prose
from .said_date import DayRanges, Days, Parts, SaidDate

_WEEKDAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAYS = {spelling: number for number, name in enumerate(_WEEKDAY_NAMES) for spelling in (name, name[:3])}
_WEEKDAYS |= {"tues": 1, "thur": 3, "thurs": 3}
_NEAR_DAYS = {"today": 0, "tonight": 0, "tomorrow": 1, "tmrw": 1, "tommorow": 1, "tomorow": 1, "yesterday": -1}
_DAYS_IN = {"day": 1, "week": 7, "fortnight": 14, "month": 30, "quarter": 91, "year": 365, "hour": 0, "minute": 0}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_STEPS = {"last": -1, "previous": -1, "past": -1, "next": 1, "following": 1}

_WHICH = "this coming|this|next|last|previous|past|coming|following|current"
_NEAR = re.compile(
    r"\b(?:(?:(?:(?P<count>\d\d?) |a )?(?P<length>day|week)s? (?P<direction>after|before|from) )?"
    rf"(?P<day>{'|'.join(_NEAR_DAYS)})|this (?:morning|afternoon|evening)|(?P<last_night>last night))\b"
)
_ON_WEEKDAY = re.compile(
    rf"\b(?:(?P<which>{_WHICH}) (?P<week>week(?:'s|,| on)? )?|(?P<weeks_on>a|\d) weeks? (?:from|on) )?"
    rf"(?P<weekday>{'|'.join(sorted(_WEEKDAYS, key=len, reverse=True))})\b"
    rf"(?:,? (?:of )?(?:the )?(?P<which_week>{_WHICH}) week\b| (?P<week_later>after next|week)\b)?"
)
_OFFSET = re.compile(
    rf"\b(?:(?P<lead>in|within|after|{_WHICH}) )?(?:(?P<count>\d{{1,3}})|an?|(?P<few>a couple of|a few)) "
    rf"(?P<working>business |working )?(?P<length>{'|'.join(_DAYS_IN)})s?\b(?: (?P<tail>ago|from now|back))?"
)
_HAS_NOT = re.compile(r"\b(?:has|have|had)(?:n'?t| not)\b[^.,;?!]*$")
_PERIOD = re.compile(
    r"(?<!\d\w\w of )"  # "the 2nd of next month" is one day
    rf"\b(?:(?P<which>{_WHICH}|the) (?P<length>weekend|week|month|quarter|year)(?P<after_next> after next)?"
    r"|q(?P<quarter>[1-4]))\b"
)


def _days_from(today: date, *offsets: int) -> DayRanges:
    days = [today + timedelta(offset) for offset in offsets]
    return [(day, day) for day in days]


def _months_from(month_number: int, length: int) -> tuple[date, date]:
    """The first and last day of so many months. Months are numbered on from January of the year 0."""
    first, following = (date(number // 12, number % 12 + 1, 1) for number in (month_number, month_number + length))
    return first, following - timedelta(1)


def day_of_month(day: int, which: str) -> Days:
    """What "the 2nd of next month" means."""

    def days(today: date) -> DayRanges:
        year, month = divmod(today.year * 12 + today.month - 1 + _STEPS.get(which, 0), 12)
        found = Parts(year, month + 1, day).as_date()
        return [(found, found)] if found else []

    return days


def _near(found: re.Match[str]) -> SaidDate:
    """Read "tomorrow", "last night" and "two weeks from today"."""
    offset = -1 if found["last_night"] else _NEAR_DAYS.get(found["day"], 0)
    if found["length"]:
        distance = int(found["count"] or 1) * _DAYS_IN[found["length"]]
        offset += -distance if found["direction"] == "before" else distance
    return SaidDate(*found.span(), days=lambda today: _days_from(today, offset))


def _on_weekday(found: re.Match[str]) -> SaidDate | None:
    """Read "Friday", "next Friday", "Friday next week" and "a week from Friday", in each way that people mean them."""
    weekday, which = _WEEKDAYS[found["weekday"]], found["which_week"] or found["which"]
    if found["weekday"] in ("sat", "sun") and not which and not found.string.endswith("on ", 0, found.start()):
        return None
    names_week, step = bool(found["which_week"] or found["week"]), _STEPS.get(which, 0)
    weeks_on = 1 if found["week_later"] or found["weeks_on"] == "a" else int(found["weeks_on"] or 0)

    def days(today: date) -> DayRanges:
        coming = (weekday - today.weekday()) % 7
        after_today = coming or 7
        # Weeks begin on Monday for some people and on Sunday for others.
        in_monday_week = weekday - today.weekday() + 7 * step
        in_sunday_week = (weekday + 1) % 7 - (today.weekday() + 1) % 7 + 7 * step
        if weeks_on:
            return _days_from(today, coming + 7 * weeks_on, after_today + 7 * weeks_on)
        if names_week and step:
            return _days_from(today, in_monday_week, in_sunday_week)
        if step:
            return _days_from(today, after_today if step > 0 else coming - 7, in_monday_week)
        if which:
            return _days_from(today, coming, in_monday_week, in_sunday_week)
        return _days_from(today, coming, after_today, coming - 7)

    return SaidDate(*found.span(), days=days, weekday=None if names_week or weeks_on else weekday)


def _offset(found: re.Match[str]) -> SaidDate | None:
    """Read "in 3 days" and "a month ago", and the periods "within a week" and "the last 30 days"."""
    lead, length, tail = found.group("lead", "length", "tail")
    if not lead and not tail:
        return None
    if lead == "in" and _HAS_NOT.search(found.string, max(0, found.start() - 100), found.start()):
        lead = "past"  # "who hasn't paid in 4 weeks"
    count = 3 if found["few"] else int(found["count"] or 1)
    distance, slack = count * _DAYS_IN[length], 0
    is_period = not tail and lead not in ("in", "after")
    if length in ("hour", "minute"):
        distance, is_period = (count // 24 + 1 if length == "hour" else 1), True
    elif found["few"] or found["working"]:
        slack = distance // 2 + 2
    elif length in _MONTHS_IN:
        slack = 3
    sign = -1 if tail in ("ago", "back") or _STEPS.get(lead) == -1 else 1
    nearest, farthest = (0 if is_period else distance - slack), distance + slack
    first, last = sorted((sign * nearest, sign * farthest))

    def days(today: date) -> DayRanges:
        return [(today + timedelta(first), today + timedelta(last))]

    return SaidDate(*found.span(), days=days, period=is_period)


def _period(found: re.Match[str]) -> SaidDate:
    """Read "next week", "this weekend", "last month" and "Q3"."""
    step = 2 if found["after_next"] else _STEPS.get(found["which"], 0)
    length = found["length"]

    def days(today: date) -> DayRanges:
        if found["quarter"]:
            years = (today.year - 1, today.year, today.year + 1)
            return [_months_from(year * 12 + 3 * (int(found["quarter"]) - 1), 3) for year in years]
        if months := _MONTHS_IN.get(length):
            this_month = today.year * 12 + today.month - 1
            by_calendar = _months_from((this_month // months + step) * months, months)
        else:
            monday = today + timedelta(7 * step - today.weekday())
            by_calendar = monday + timedelta(4 if length == "weekend" else -1), monday + timedelta(6)
        # "Last month" is also the thirty days that end today.
        rolling = today + timedelta(step * (_DAYS_IN.get(length, 7) + 1))
        return [by_calendar, (min(today, rolling), max(today, rolling))]

    return SaidDate(*found.span(), days=days, period=True)


# To save time, a pattern is tried only on a passage that has one of its words.
_RULES = (
    (vocabulary("morning afternoon evening night").union(_NEAR_DAYS), _NEAR, _near),
    (frozenset(_WEEKDAYS), _ON_WEEKDAY, _on_weekday),
    (frozenset(word + plural for word in _DAYS_IN for plural in ("", "s")), _OFFSET, _offset),
    (vocabulary("weekend week month quarter year q"), _PERIOD, _period),
)


def relative_dates(prose: Prose) -> list[SaidDate]:
    dates: list[SaidDate] = []
    for words, pattern, read in _RULES:
        if not words.isdisjoint(prose.words):
            dates += filter(None, map(read, pattern.finditer(prose.text)))
    return dates
