"""Dates, times of day, and both together."""

import re
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from msgspec import Struct, structs

from ....jsontext import Json
from ....model import SUSPECT_VERDICTS
from ...history.records import DATE
from ...text.words import fold, vocabulary
from ..arguments import Argument
from ..assessments import CHOSEN, WORKED_OUT, Assessment, match, unchecked
from ..grammar.dates import read_dates
from ..grammar.said_date import Parts, SaidDate
from ..grammar.times import DAY, read_times
from ..parameters import Parameter
from ..passages import passage_of
from ..scene import Scene
from ..sources import find_source, quoted_in_request
from ..trails.clock import ZONE_OFFSETS, ClockTrail
from ..trails.day_verdicts import check_day
from ..trails.derived_times import may_be_derived

RANK = 20

_NAMES = vocabulary(
    "date day time datetime timestamp when due deadline start end at on since until checkin checkout birthday dob"
)
_RATIOS = vocabulary("aspect ratio scale odds score verse pace")  # written like a time of day
_ISO = re.compile(
    r"(?:(?P<year>\d{4})[-/]?(?P<month>\d\d)[-/]?(?P<day>\d\d))?"
    r"(?:(?:^|[T ])(?P<hour>\d\d?):(?P<minute>\d\d)(?::\d\d(?:\.\d+)?)? ?(?P<zone>Z|UTC|[+-]\d\d:?\d\d)?)?"
)
_YEARS = range(1800, 8000)  # outside them a date is a placeholder for "always"
_EPOCH_SECONDS = range(10**9, 4 * 10**9)  # 2001 to 2096
_BEST_FIRST = ("match", "unchecked", "ambiguous", "mismatch", "unsupported")
_ENDS_OF_DAY = (0, DAY - 1)
_IN_ANOTHER_ZONE = "It may be the same moment in another time zone."
_AS_WRITTEN = unchecked("It is not written as a full date or time.")


class Moment(Struct):
    day: date | None = None
    minutes: int | None = None
    offset: int | None = None  # minutes east of UTC
    unsettled: SaidDate | None = None  # "03/04" or "next Friday", left for the tool to read


def _minutes_east(zone: str) -> int:
    if zone in ("Z", "UTC"):
        return 0
    minutes = int(zone[1:3]) * 60 + int(zone[-2:])
    return -minutes if zone.startswith("-") else minutes


def _from_iso(found: re.Match[str]) -> Moment | None:
    year, month, day, hour, minute, zone = found.groups()
    moment = Moment(offset=_minutes_east(zone) if zone else None)
    if year:
        moment.day = Parts(int(year), int(month), int(day)).as_date()
        if not moment.day or moment.day.year not in _YEARS:
            return None
    if hour:
        if int(hour) > 24 or int(minute) > 59:
            return None
        moment.minutes = (int(hour) * 60 + int(minute)) % DAY
    return moment


def _from_words(value: str, parameter: Parameter) -> Moment | None:
    """Read an argument such as "3 April 2026" or "5:45 PM", as a user's words are read."""
    passage = passage_of(value)
    dates, times = passage.read(read_dates), [said for said in passage.read(read_times) if said.firm]
    minutes = times[0].minutes[0] if len(times) == 1 and len(times[0].minutes) == 1 else None
    if len(dates) != 1:
        return Moment(minutes=minutes) if dates or times else None
    said, layout = dates[0], parameter.description.replace("-", "/")
    if said.month_first and ("mm/dd/" in layout or "dd/mm" in layout):
        said = SaidDate(0, 0, said.parts if "dd/mm" in layout else said.month_first)
    day = said.parts.as_date()
    if day and day.year in _YEARS and not said.month_first:
        return Moment(day, minutes)
    return Moment(minutes=minutes, unsettled=said)


def _from_epoch(number: int) -> Moment | None:
    seconds = number // 1000 if number // 1000 in _EPOCH_SECONDS else number
    if seconds not in _EPOCH_SECONDS:
        return None
    moment = datetime.fromtimestamp(seconds, UTC)
    return Moment(moment.date(), moment.hour * 60 + moment.minute, 0)


@lru_cache(maxsize=4096)
def _is_named_as_moment(parameter: Parameter) -> bool:
    return not parameter.words.isdisjoint(_NAMES) or parameter.schema.get("format") in ("date", "time", "date-time")


def suits(parameter: Parameter, form: type) -> bool:
    if form is str:
        return parameter.dimension in (None, "time") and not parameter.written and parameter.words.isdisjoint(_RATIOS)
    return form is int and parameter.head in _NAMES


def read(value: Json, parameter: Parameter) -> Moment | None:
    if isinstance(value, int):
        return _from_epoch(value)
    if not 2 < len(value) < 40:
        return None
    if parameter.dimension and not DATE.match(value):
        return None  # only a date shows that `time_min` takes no minutes
    named = _is_named_as_moment(parameter)
    if value[0].isdigit() and (named or not value.isdigit()) and (found := _ISO.fullmatch(value)):
        return _from_iso(found)
    moment = _from_words(value, parameter) if named else None
    is_time_of_day = moment is not None and moment.minutes is not None and value[0].isdigit()
    return moment if is_time_of_day or "enum" not in parameter.schema else None  # such as "today" are options


def _check_time(argument: Argument, scene: Scene) -> Assessment:
    trail = ClockTrail(argument, scene)
    if found := trail.follow():
        return found
    moment, conflict, said = argument.meaning, trail.conflict, trail.conflict_mention
    spans_the_day = moment.day and moment.minutes in _ENDS_OF_DAY and argument.parameter.side
    if not conflict or not said or spans_the_day:
        return CHOSEN
    if may_be_derived(trail, conflict, said):
        return WORKED_OUT
    if trail.is_in_another_zone(argument, said, conflict.passage):
        return unchecked(_IN_ANOTHER_ZONE, conflict)
    return trail.blame(conflict)


def _check_as_day(argument: Argument, day: date, scene: Scene) -> Assessment:
    return check_day(structs.replace(argument, meaning=Moment(day, argument.meaning.minutes)), scene)


def _check_unsettled(argument: Argument, said: SaidDate | None, scene: Scene) -> Assessment:
    """Check a date that was left for the tool to read, such as "03/04", by its most favourable reading."""
    quote = find_source(scene, fold(argument.value))
    if quote and quote.passage is scene.request and said and not said.month_first:
        return match(quote)  # such as a card's "12/25"
    readings = (said.parts, said.month_first) if said and not said.days else ()
    days = [parts.as_date(scene.call.time.year) for parts in readings if parts]
    if assessments := [_check_as_day(argument, day, scene) for day in days if day and day.year in _YEARS]:
        return min(assessments, key=lambda assessment: _BEST_FIRST.index(assessment.verdict))
    return match(quote) if quote else _AS_WRITTEN


def _days_in_other_zones(moment: Moment, of_time: Assessment) -> list[date]:
    """The other days that the moment may fall on for the user, if its time is in UTC or seems to be in another zone."""
    if not moment.day or moment.minutes is None or of_time.verdict != "unchecked":
        return []
    if moment.offset == 0:
        # An evening in America is the next day in UTC, and a morning in Asia the day before.
        return [moment.day + timedelta(-1 if moment.minutes < 10 * 60 else 1)]
    return [moment.day + timedelta(days) for days in (-1, 1)] if of_time.reason == _IN_ANOTHER_ZONE else []


def check(argument: Argument, scene: Scene) -> Assessment:
    moment = argument.meaning
    if moment.day:
        # A date that is passed on as the user wrote it involves no reading of theirs.
        is_text = isinstance(argument.value, str) and moment.minutes is None
        quote = is_text and quoted_in_request(scene, argument.value)
        of_day = match(quote) if quote else check_day(argument, scene)
    elif moment.unsettled or moment.minutes is None:
        of_day = _check_unsettled(argument, moment.unsettled, scene)
    else:
        return _check_time(argument, scene)
    if moment.minutes is None:
        return of_day
    of_time = _check_time(argument, scene)
    if of_day.verdict not in SUSPECT_VERDICTS:
        return of_time if of_time.verdict in SUSPECT_VERDICTS else of_day
    beside = _days_in_other_zones(moment, of_time)
    return of_time if any(_check_as_day(argument, day, scene).verdict == "match" for day in beside) else of_day


def differ(sent: Argument, stored: Argument) -> bool | None:
    """A tool may report the same moment in another zone, or add or drop the time of day."""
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
