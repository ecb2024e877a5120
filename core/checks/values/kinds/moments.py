"""Dates, times of day, and both together."""

import re
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from msgspec import Struct, structs

from ....jsontext import Json
from ....model import SUSPECT_VERDICTS
from ...text.words import fold, vocabulary
from ..arguments import Argument
from ..assessments import Assessment, match, unchecked
from ..grammar.dates import SaidDate, read_dates
from ..grammar.times import DAY, read_times
from ..parameters import Parameter
from ..passages import passage_of
from ..scene import Scene
from ..sources import find_source, quoted_outright
from ..trails.clock import ZONE_OFFSETS, ClockTrail
from ..trails.days import DayTrail

RANK = 20

_NAMES = vocabulary(
    "date day time datetime timestamp when due deadline start end at on since until checkin checkout birthday dob"
)
_ISO = re.compile(
    r"(?:(\d{4})[-/]?(\d\d)[-/]?(\d\d))?(?:(?:^|[T ])(\d\d?):(\d\d)(?::\d\d(?:\.\d+)?)? ?(Z|UTC|[+-]\d\d:?\d\d)?)?"
)
_YEARS = range(1800, 8000)  # outside them a date is a placeholder for "always"
_EPOCH_SECONDS = range(10**9, 4 * 10**9)  # 2001 to 2096
_BEST_FIRST = ("match", "unchecked", "ambiguous", "mismatch", "unsupported")
_AS_WRITTEN = unchecked("It is not written as a full date or time.")


class Moment(Struct):
    day: date | None = None
    minutes: int | None = None
    offset: int | None = None  # minutes east of UTC
    unsettled: SaidDate | None = None  # "03/04" or "next Friday", left for the tool to read


def _iso(found: re.Match[str]) -> Moment | None:
    year, month, number, hour, minute, zone = found.groups()
    try:
        day = date(int(year), int(month), int(number)) if year else None
    except ValueError:
        return None
    if (day and day.year not in _YEARS) or (hour and (int(hour) > 24 or int(minute) > 59)):
        return None
    offset = None if not zone else 0 if zone[0] in "ZU" else int(zone[:3]) * 60 + int(zone[0] + zone[-2:])
    return Moment(day, (int(hour) * 60 + int(minute)) % 1440 if hour else None, offset)


def _in_words(value: str, parameter: Parameter) -> Moment | None:
    passage = passage_of(value)
    dates, times = passage.read(read_dates), [said for said in passage.read(read_times) if said.firm]
    minutes = times[0].minutes[0] if len(times) == 1 and len(times[0].minutes) == 1 else None
    if len(dates) != 1:
        return Moment(minutes=minutes) if dates or times else None
    said, form = dates[0], parameter.description.replace("-", "/")
    if said.month_first and ("mm/dd/" in form or "dd/mm" in form):
        said = SaidDate(0, 0, said.parts if "dd/mm" in form else said.month_first)
    if said.day and said.day.year in _YEARS and not said.month_first:
        return Moment(said.day, minutes)
    return Moment(minutes=minutes, unsettled=said)


def _from_epoch(number: int) -> Moment | None:
    seconds = number // 1000 if number // 1000 in _EPOCH_SECONDS else number
    if seconds not in _EPOCH_SECONDS:
        return None
    moment = datetime.fromtimestamp(seconds, UTC)
    return Moment(moment.date(), moment.hour * 60 + moment.minute, 0)


@lru_cache(maxsize=4096)
def _is_named(parameter: Parameter) -> bool:
    return not parameter.words.isdisjoint(_NAMES) or parameter.schema.get("format") in ("date", "time", "date-time")


def suits(parameter: Parameter, form: type) -> bool:
    if form is str:
        return not parameter.dimension and not parameter.written
    return form is int and parameter.head in _NAMES


def read(value: Json, parameter: Parameter) -> Moment | None:
    if isinstance(value, int):
        return _from_epoch(value)
    if not 2 < len(value) < 40:
        return None
    named = _is_named(parameter)
    if value[0].isdigit() and (named or not value.isdigit()) and (found := _ISO.fullmatch(value)):
        return _iso(found)
    return _in_words(value, parameter) if named and "enum" not in parameter.schema else None


def _check_day(argument: Argument, day: date, scene: Scene) -> Assessment:
    return DayTrail(structs.replace(argument, meaning=Moment(day, argument.meaning.minutes)), scene).check()


def _check_unsettled(argument: Argument, said: SaidDate | None, scene: Scene) -> Assessment:
    """Check a date that was left for the tool to read, such as "03/04", by its most favourable reading."""
    readings = (said.parts, said.month_first) if said and not said.days else ()
    days = [SaidDate(0, 0, (parts[0] or scene.call.time.year, *parts[1:])).day for parts in readings if parts]
    if assessments := [_check_day(argument, day, scene) for day in days if day and day.year in _YEARS]:
        return min(assessments, key=lambda assessment: _BEST_FIRST.index(assessment.verdict))
    quote = find_source(scene, fold(argument.value))
    return match(quote) if quote else _AS_WRITTEN


def check(argument: Argument, scene: Scene) -> Assessment:
    moment = argument.meaning
    if moment.day:
        # A date that is passed on as the user wrote it involves no reading of theirs.
        is_text = isinstance(argument.value, str) and moment.minutes is None
        quote = is_text and quoted_outright(argument.value, argument, scene)
        of_day = match(quote) if quote else DayTrail(argument, scene).check()
    elif moment.unsettled or moment.minutes is None:
        of_day = _check_unsettled(argument, moment.unsettled, scene)
    else:
        return ClockTrail(argument, scene).check()
    if moment.minutes is None:
        return of_day
    of_time = ClockTrail(argument, scene).check()
    if of_day.verdict not in SUSPECT_VERDICTS:
        return of_time if of_time.verdict in SUSPECT_VERDICTS else of_day
    if moment.day and moment.offset == 0 and of_time.verdict == "unchecked":
        # An evening in America is the next day in UTC, and a morning in Asia the day before.
        beside = moment.day + timedelta(-1 if moment.minutes < 10 * 60 else 1)
        return of_time if _check_day(argument, beside, scene).verdict == "match" else of_day
    return of_day


def differ(sent: Argument, stored: Argument) -> bool | None:
    one, other = sent.meaning, stored.meaning
    if one.unsettled:
        return None
    days = (other.day - one.day).days if one.day and other.day else 0
    if one.minutes is None or other.minutes is None:
        midnight_in_utc = other.offset == 0 and other.minutes and days == -1
        return days != 0 and not midnight_in_utc
    apart = days * DAY + other.minutes - one.minutes
    if one.offset is not None and other.offset is not None:
        return apart != other.offset - one.offset
    if one.offset == other.offset:
        return apart != 0
    return apart not in ZONE_OFFSETS and -apart not in ZONE_OFFSETS  # one side names no zone
