"""Read a time in a file, however it is spelt."""

import warnings
from datetime import datetime, tzinfo

from dateutil import parser

from ...core.jsontext import Json
from ...core.model import DateOrder
from ..clocks import EARLIEST, UNITS

_YEARS = range(1971, 2200)
_LATEST_UNIX_TIME = 4 * 10**18  # 2096, in nanoseconds
# These fill in what a text leaves out. They differ in year, month and day.
_FIRST_DEFAULT = datetime.fromisoformat("2001-01-01")
_SECOND_DEFAULT = datetime.fromisoformat("2002-03-03")


def read_time(value: Json, zone: tzinfo, order: DateOrder | None) -> int:
    """Nanoseconds, or 0 for no time. Raises ValueError with the cause."""
    if value is None or value == "":
        return 0
    text = str(value).strip()
    if nanoseconds := _unix_time(text):
        return nanoseconds
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        time = _spelt_out(text, order)
    if time.year not in _YEARS:
        raise ValueError(f"time {text!r} is not between {_YEARS[0]} and {_YEARS[-1]}")
    if time.tzinfo is None:
        time = time.replace(tzinfo=zone)
    microseconds = round(time.timestamp() * 10**6)
    return microseconds * 1000


def _unix_time(text: str) -> int | None:
    """The number as nanoseconds, taken in whichever unit makes it a time of this century."""
    try:
        number = int(float(text))
    except (ValueError, OverflowError):
        return None
    readings = (number * unit for unit in (1, *UNITS))
    return next((reading for reading in readings if EARLIEST <= reading <= _LATEST_UNIX_TIME), None)


def _spelt_out(text: str, order: DateOrder | None) -> datetime:
    """Read the text twice, with opposite guesses. The readings agree only if it leaves nothing open."""
    if text[:4].isdigit():
        order = "mdy"  # after a year comes the month
    try:
        with warnings.catch_warnings(action="error"):
            first = parser.parse(text, default=_FIRST_DEFAULT, dayfirst=order != "mdy")
            second = parser.parse(text, default=_SECOND_DEFAULT, dayfirst=order == "dmy")
    except (ValueError, ArithmeticError, Warning):
        raise ValueError(f"time {text[:60]!r} cannot be read; write it as 2026-03-04T09:30:00Z") from None
    if first != second:
        raise ValueError(f"time {text!r} is ambiguous; write it as 2026-03-04T09:30:00Z, or set TOOLWATCH_DATE_ORDER")
    return first
