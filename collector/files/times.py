"""A transcript's time, however it is spelt."""

import warnings
from contextlib import suppress
from datetime import UTC, datetime, tzinfo

from dateutil import parser

from ...core.jsontext import Json
from ...core.model import DateOrder
from ..clocks import EARLIEST, UNITS

_YEARS = range(1971, 2200)
_LATEST_UNIX_TIME = 4 * 10**18  # 2096, in nanoseconds


def read_time(value: Json, zone: tzinfo, order: DateOrder | None) -> int:
    """Nanoseconds, or 0 for no time. Raises ValueError with the cause."""
    if value is None or value == "":
        return 0
    text = str(value).strip()
    with suppress(ValueError, OverflowError):
        for unit in (1, *UNITS):
            if EARLIEST <= (nanoseconds := int(float(text)) * unit) <= _LATEST_UNIX_TIME:
                return nanoseconds
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        time = _spelt_out(text, order)
    if time.year not in _YEARS:
        raise ValueError(f"time {text!r} is not between {_YEARS[0]} and {_YEARS[-1]}")
    return round((time if time.tzinfo else time.replace(tzinfo=zone)).timestamp() * 10**6) * 1000


def _spelt_out(text: str, order: DateOrder | None) -> datetime:
    year_first = text[:4].isdigit()
    day_first = (False, False) if year_first else (order != "mdy", order == "dmy")
    # Two readings with different defaults agree only if the text leaves nothing open.
    defaults = datetime(2001, 1, 1, tzinfo=UTC), datetime(2002, 3, 3, tzinfo=UTC)
    try:
        with warnings.catch_warnings(action="error"):
            first, second = (
                parser.parse(text, default=default.replace(tzinfo=None), dayfirst=each)
                for default, each in zip(defaults, day_first, strict=True)
            )
    except (ValueError, ArithmeticError, Warning):
        raise ValueError(f"time {text[:60]!r} cannot be read; write it as 2026-03-04T09:30:00Z") from None
    if first != second:
        raise ValueError(f"time {text!r} is ambiguous; write it as 2026-03-04T09:30:00Z, or set TOOLWATCH_DATE_ORDER")
    return first
