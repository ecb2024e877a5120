"""Dates, times of day, and both together."""

import re
from datetime import date

from msgspec import Struct

from ....jsontext import Json
from ....model import SUSPECT_VERDICTS
from ..arguments import Argument
from ..clock import ClockTrail
from ..days import DayTrail
from ..findings import Finding, match, unchecked
from ..grammar.dates import read_dates
from ..grammar.times import read_times
from ..lines import line_of
from ..parameters import Parameter
from ..scene import Scene
from ..trail import find_source
from ..words import fold, vocabulary

RANK = 20

_NAMES = vocabulary(
    "date day time datetime when due deadline start end at on since until checkin checkout birthday dob"
)
_ISO = re.compile(
    r"(?:(\d{4})[-/]?(\d\d)[-/]?(\d\d))?(?:(?:^|[T ])(\d\d?):(\d\d)(?::\d\d(?:\.\d+)?)? ?(Z|UTC|[+-]\d\d:?\d\d)?)?"
)
_AS_WRITTEN = unchecked("It is not written as a full date or time.")


class Moment(Struct):
    """With neither a day nor minutes, it is words such as "next Friday" that were left for the tool to read."""

    day: date | None = None
    minutes: int | None = None
    offset: int | None = None  # minutes east of UTC


def _iso(found: re.Match[str]) -> Moment | None:
    year, month, number, hour, minute, zone = found.groups()
    try:
        day = date(int(year), int(month), int(number)) if year else None
    except ValueError:
        return None
    if (day and not 1800 < day.year < 8000) or (hour and (int(hour) > 24 or int(minute) > 59)):
        return None
    offset = None if not zone else 0 if zone[0] in "ZU" else int(zone[:3]) * 60 + int(zone[0] + zone[-2:])
    return Moment(day, (int(hour) * 60 + int(minute)) % 1440 if hour else None, offset)


def _in_words(value: str, parameter: Parameter) -> Moment | None:
    line = line_of(value)
    dates, times = line.read(read_dates), [said for said in line.read(read_times) if said.firm]
    if not dates and not times:
        return None
    day = None
    if len(dates) == 1 and not dates[0].days:
        readings = {"dd/mm": dates[0].parts, "mm/dd": dates[0].month_first or dates[0].parts}
        stated = [parts for order, parts in readings.items() if order in parameter.description.replace("-", "/")]
        year, month, number = stated[0] if stated else (None,) * 3 if dates[0].month_first else dates[0].parts
        found = _ISO.fullmatch(f"{year}-{month:02}-{number:02}") if year and month and number else None
        day = found and (moment := _iso(found)) and moment.day
    return Moment(day, times[0].minutes[0] if len(times) == 1 and len(times[0].minutes) == 1 else None)


def read(value: Json, parameter: Parameter) -> Moment | None:
    if not isinstance(value, str) or not 2 < len(value) < 40 or parameter.dimension or parameter.written:
        return None
    named = not parameter.words.isdisjoint(_NAMES) or parameter.schema.get("format") in ("date", "time", "date-time")
    if value[0].isdigit() and (named or not value.isdigit()) and (found := _ISO.fullmatch(value)):
        return _iso(found)
    return _in_words(value, parameter) if named and "enum" not in parameter.schema else None


def check(argument: Argument, scene: Scene) -> Finding:
    moment = argument.meaning
    if moment.day is None and moment.minutes is None:
        quote = find_source(scene, fold(argument.value))
        return match(quote) if quote else _AS_WRITTEN
    if moment.day is None:
        return ClockTrail(argument, scene).check()
    of_day = DayTrail(argument, scene).check()
    if moment.minutes is None:
        return of_day
    clock = ClockTrail(argument, scene)
    of_time = clock.check()
    if of_day.verdict in SUSPECT_VERDICTS:
        return (
            of_time
            if moment.offset == 0 and of_time.verdict == "unchecked" and _day_beside_fits(argument, scene)
            else of_day
        )
    return (
        of_time
        if of_time.verdict in SUSPECT_VERDICTS or of_day.verdict != "match" and of_time.verdict == "unchecked"
        else of_day
    )


def _day_beside_fits(argument: Argument, scene: Scene) -> bool:
    """An evening in America is the next day in UTC, and a morning in Asia the day before."""
    moment = argument.meaning
    beside = Moment(date.fromordinal(moment.day.toordinal() + (-1 if moment.minutes < 600 else 1)))
    moved = Argument(argument.steps, argument.value, argument.parameter, argument.kind, beside)
    return DayTrail(moved, scene).check().verdict == "match"


def differ(sent: Argument, stored: Argument) -> bool:
    one, other = sent.meaning, stored.meaning
    if one.offset != other.offset and None not in (one.minutes, other.minutes):
        if None in (one.offset, other.offset, one.day, other.day):
            return (one.minutes - other.minutes) % 15 != 0 or bool(
                one.day and other.day and abs((one.day - other.day).days) > 1
            )
        return (one.day - other.day).days * 1440 + one.minutes - one.offset != other.minutes - other.offset
    if one.day and other.day and one.day != other.day:
        return one.offset == other.offset or abs((one.day - other.day).days) > 1
    return None not in (one.minutes, other.minutes) and one.minutes != other.minutes
