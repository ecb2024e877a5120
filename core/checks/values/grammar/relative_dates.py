"""Dates that depend on today: "tomorrow", "next Friday", "in 3 days", "last month"."""

import re
from collections.abc import Callable
from datetime import date, timedelta

from ...text.words import vocabulary
from ..passages import Prose

Days = Callable[[date], list[tuple[date, date]]]  # given today, each run of days that the words may mean
Found = tuple[int, int, Days, int | None, bool]  # start, end, days, a bare weekday, and whether it is a period

_WEEKDAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAYS = {spelling: number for number, name in enumerate(_WEEKDAY_NAMES) for spelling in (name, name[:3])}
_WEEKDAYS |= {"tues": 1, "thur": 3, "thurs": 3}
_NEAR_DAYS = {"today": 0, "tonight": 0, "tomorrow": 1, "tmrw": 1, "tommorow": 1, "tomorow": 1, "yesterday": -1}
_NEAR_WORDS = vocabulary("morning afternoon evening night") | _NEAR_DAYS.keys()
_LENGTHS = {"day": 1, "week": 7, "fortnight": 14, "month": 30, "quarter": 91, "year": 365, "hour": 0, "minute": 0}
_LENGTH_WORDS = {word + plural for word in _LENGTHS for plural in ("", "s")}
_STEPS = {"last": -1, "previous": -1, "past": -1, "next": 1, "following": 1}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}

_WHICH = "this coming|this|next|last|previous|past|coming|following|current"
_WEEKDAY = "|".join(sorted(_WEEKDAYS, key=len, reverse=True))
_LENGTH = "|".join(_LENGTHS)
_NEAR = re.compile(
    rf"\b(?:(?:(day|a week|\d\d? (?:day|week)s?) (after|before|from) )?({'|'.join(_NEAR_DAYS)})"
    r"|this (?:morning|afternoon|evening)|(last) night)\b"
)
_ON_WEEKDAY = re.compile(
    rf"\b(?:({_WHICH}) (week(?:'s|,| on)? )?|(a week|\d weeks) (?:from|on) )?({_WEEKDAY})\b"
    rf"(?:,? (?:of )?(?:the )?({_WHICH}) week\b| (after next|week)\b)?"
)
_OFFSET = re.compile(
    rf"\b(?:(in|within|after|{_WHICH}) )?(\d{{1,3}}|an?|a couple of|a few) (business |working )?({_LENGTH})s?\b"
    r"( ago| from now| back)?"
)
_PERIOD = re.compile(rf"(?<!\d\w\w of )\b(?:({_WHICH}|the) (weekend|week|month|quarter|year)( after next)?|q([1-4]))\b")


def _single(today: date, *offsets: int) -> list[tuple[date, date]]:
    return [(day := today + timedelta(offset), day) for offset in offsets]


def _near(found: re.Match[str]) -> Found:
    offset = _NEAR_DAYS.get(found[3], -1 if found[4] else 0)
    if found[1]:
        count = int(found[1].split()[0]) if found[1][0].isdigit() else 1
        offset += count * (7 if "week" in found[1] else 1) * (-1 if found[2] == "before" else 1)
    return *found.span(), lambda today: _single(today, offset), None, False


def _on_weekday(found: re.Match[str]) -> Found | None:
    weekday, which = _WEEKDAYS[found[4]], found[5] or found[1]
    if found[4] in ("sat", "sun") and not which and not found.string.endswith("on ", 0, found.start()):
        return None
    names_week, step = bool(found[5] or found[2]), _STEPS.get(which, 0)
    weeks_on = int(found[3][0].replace("a", "1")) if found[3] else int(bool(found[6]))

    def days(today: date) -> list[tuple[date, date]]:
        ahead = (weekday - today.weekday()) % 7
        # Weeks begin on Monday for some people and on Sunday for others.
        in_week = (weekday - today.weekday(), (weekday + 1) % 7 - (today.weekday() + 1) % 7)
        if weeks_on:
            return _single(today, ahead + 7 * weeks_on, (ahead or 7) + 7 * weeks_on)
        if names_week:
            return _single(today, *(offset + 7 * step for offset in in_week), *([ahead] if not step else []))
        if step:
            return _single(today, ahead - 7 if step < 0 else ahead or 7, in_week[0] + 7 * step)
        return _single(today, ahead, in_week[0]) if which else _single(today, ahead, ahead or 7, ahead - 7)

    return *found.span(), days, None if names_week or weeks_on else weekday, False


def _offset(found: re.Match[str]) -> Found | None:
    lead, count, working, length, tail = found.groups()
    if not lead and not tail:
        return None
    vague = working or count.startswith("a ")
    span = (int(count) if count.isdigit() else 3 if vague else 1) * _LENGTHS[length]
    slack = span // 2 + 2 if vague else 3 if _LENGTHS[length] >= 30 else 0
    sign = -1 if tail in (" ago", " back") or _STEPS.get(lead) == -1 else 1
    period = not tail and lead not in ("in", "after")
    if not _LENGTHS[length]:
        span, period = int(count) // 24 + 1 if count.isdigit() and length == "hour" else 1, True

    def days(today: date) -> list[tuple[date, date]]:
        near, far = (today + timedelta(sign * offset) for offset in (0 if period else span - slack, span + slack))
        return [(min(near, far), max(near, far))]

    return *found.span(), days, None, period


def _month_start(months: int) -> date:
    return date(months // 12, months % 12 + 1, 1)


def _period(found: re.Match[str]) -> Found:
    step, length = 2 if found[3] else _STEPS.get(found[1], 0), found[2]

    def days(today: date) -> list[tuple[date, date]]:
        if found[4]:
            starts = [year * 12 + 3 * int(found[4]) - 3 for year in range(today.year - 1, today.year + 2)]
            return [(_month_start(start), _month_start(start + 3) - timedelta(1)) for start in starts]
        if months := _MONTHS_IN.get(length):
            start = ((today.year * 12 + today.month - 1) // months + step) * months
            first, last = _month_start(start), _month_start(start + months) - timedelta(1)
        else:
            monday = today + timedelta(7 * step - today.weekday())
            first, last = monday + timedelta(4 if length == "weekend" else -1), monday + timedelta(6)
        # "Last month" is also the thirty days that end today.
        rolling = today + timedelta(step * (_LENGTHS.get(length, 7) + 1))
        return [(first, last), (min(today, rolling), max(today, rolling))]

    return *found.span(), days, None, True


_WHICH_WORDS = vocabulary(_WHICH.replace("|", " "))
# A pattern is tried only on a passage with a word from each of its two sets.
_RULES = (
    (_NEAR_WORDS, vocabulary("this last").union(_NEAR_DAYS), _NEAR, _near),
    (frozenset(_WEEKDAYS), frozenset(_WEEKDAYS), _ON_WEEKDAY, _on_weekday),
    (_LENGTH_WORDS, _WHICH_WORDS | vocabulary("in within after ago now back"), _OFFSET, _offset),
    (vocabulary("weekend week month quarter year q"), _WHICH_WORDS | {"the", "q"}, _PERIOD, _period),
)
_CUES = frozenset(word for words, *_ in _RULES for word in words)


def relative_dates(prose: Prose) -> list[Found]:
    found: list[Found] = []
    if cues := prose.words & _CUES:
        for words, companions, pattern, build in _RULES:
            if not cues.isdisjoint(words) and not companions.isdisjoint(prose.words):
                found += filter(None, map(build, pattern.finditer(prose.text)))
    return found
