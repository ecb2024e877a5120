"""A stored value as a person would say it, so that a wrong day or length is seen at a glance."""

import re
from datetime import UTC, date, datetime

from ...core import jsontext
from ...core.jsontext import Json
from ..components import plural

_SECONDS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}
_UNIT_WORDS = {
    **dict.fromkeys(("ms", "millis", "milliseconds"), 0.001),
    **dict.fromkeys(("secs", "seconds"), 1),
    **dict.fromkeys(("mins", "minutes"), 60),
    **dict.fromkeys(("hrs", "hours"), 3600),
}
_DATE_AND_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)? ?(Z|[+-]\d\d:?\d\d)?)?")
_CLOCK = re.compile(r"([01]\d|2[0-3]):([0-5]\d)(:00)?")
_ISO_DURATION = re.compile(r"P(?:(\d{1,6})D)?(?:T(?:(\d{1,6})H)?(?:(\d{1,6})M)?(?:(\d{1,9})S)?)?")
_EPOCH_SECONDS = range(946_684_800, 4_102_444_800)  # the years 2000 to 2099


def _length(seconds: float) -> str:
    parts = []
    for unit, size in _SECONDS.items():
        whole, seconds = divmod(seconds, size) if size > 1 else (seconds, 0)
        if whole:
            parts.append(plural(int(whole), unit) if whole == int(whole) else f"{whole:.4g} seconds")
    return " ".join(parts) or "no time"


def _day(day: date, today: date) -> str:
    return f"{day:%A} {day.day} {day:%B}" + ("" if day.year == today.year else f" {day.year}")


def _moment(time: datetime, today: date) -> str:
    clock = f"{time:%H:%M:%S}".removesuffix("" if time.second else ":00")
    return f"{_day(time.date(), today)}, {clock} {time.tzname() or ''}".rstrip()


def _from_text(text: str, today: date) -> str | None:
    if found := _DATE_AND_TIME.fullmatch(text):
        try:
            time = datetime.fromisoformat(text)
        except ValueError:
            return None
        return _moment(time, today) if found[1] else _day(time.date(), today)
    if found := _CLOCK.fullmatch(text):
        hour = int(found[1])
        return f"{(hour - 1) % 12 + 1}:{found[2]} {'am' if hour < 12 else 'pm'}"
    if (found := _ISO_DURATION.fullmatch(text)) and any(found.groups()):
        return _length(sum(int(part or 0) * size for part, size in zip(found.groups(), _SECONDS.values(), strict=True)))
    return None


def _from_number(number: float, parameter: str, today: date) -> str | None:
    words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", parameter).lower())
    last = words[-1] if words else ""
    if last in ("timestamp", "time", "at", "epoch") and isinstance(number, int) and number in _EPOCH_SECONDS:
        return _moment(datetime.fromtimestamp(number, UTC), today)
    if last in _UNIT_WORDS and 0 <= number * _UNIT_WORDS[last] < 1e9:
        return _length(round(number * _UNIT_WORDS[last], 3))
    if last == "cents" and isinstance(number, int):
        return f"{number / 100:,.2f}"
    return None


def as_written(value: Json) -> str:
    return value if isinstance(value, str) and value.strip() else jsontext.dump(value)


def readable(value: Json, parameter: str, today: date) -> str | None:
    """None where the value reads best as it is. The year is left out when it is that of `today`."""
    if isinstance(value, str):
        return _from_text(value, today)
    if type(value) in (int, float) and abs(value) < 1e15:
        return _from_number(value, parameter, today)
    return None
