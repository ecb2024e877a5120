"""A period cut into equal steps, for charts."""

from datetime import datetime, timedelta
from math import ceil
from typing import NamedTuple

from .filters import floor_time

_MINUTE = 60
_HOUR = 60 * _MINUTE
_DAY = 24 * _HOUR
_WEEK = 7 * _DAY
_MOST_BUCKETS = 120  # of a period that is cut into weeks
_STEADY_CALLS = 15  # in a bucket
_FEWEST_BUCKETS = 12
_FEWEST_COARSE_STEPS = 5
_STEADIER_STEPS = (15 * _MINUTE, 30 * _MINUTE, _HOUR, 3 * _HOUR, 6 * _HOUR, 12 * _HOUR)

# The step for periods up to each length. A step reads the coarsest rollup that divides it, and five-minute rows are
# twelve times as many as hourly ones, so each finer rollup serves only short periods.
_STEPS = (
    (timedelta(minutes=35), _MINUTE),
    (timedelta(hours=7), 5 * _MINUTE),
    (timedelta(hours=12), 15 * _MINUTE),
    (timedelta(days=3, hours=2), _HOUR),
    (timedelta(days=10), 3 * _HOUR),
    (timedelta(days=130), _DAY),
)


class Axis(NamedTuple):
    """A chart's time axis: a period, and the start of each step in it."""

    start: datetime
    end: datetime
    step: int  # seconds
    buckets: list[datetime]  # the first may begin before `start`


def _step_for(length: timedelta) -> int:
    for longest, step in _STEPS:
        if length <= longest:
            return step
    weeks = length.total_seconds() / _WEEK
    return _WEEK * ceil(weeks / _MOST_BUCKETS)


def axis_of(start: datetime, end: datetime, step: int | None = None) -> Axis:
    """Cut a period into steps of so many seconds; by default, of a length that suits a chart."""
    step = step or _step_for(end - start)
    first = floor_time(start, step)
    length = timedelta(seconds=step)
    count = ceil((end - first) / length)
    return Axis(start, end, step, [first + index * length for index in range(count)])


def coarser(axis: Axis) -> Axis:
    """Cut the same period into days or hours where it is long enough, for many small trends at once."""
    length = axis.end - axis.start
    for step in (_DAY, _HOUR):
        if length.total_seconds() >= _FEWEST_COARSE_STEPS * step:
            return axis_of(axis.start, axis.end, max(axis.step, step))
    return axis


def steadier(axis: Axis, calls: int) -> Axis:
    """Cut the same period into longer steps where it has few calls."""
    # A rate from two calls a bucket is mostly noise.
    for step in _STEADIER_STEPS:
        longer = axis_of(axis.start, axis.end, max(axis.step, step))
        if calls >= _STEADY_CALLS * len(axis.buckets) or len(longer.buckets) < _FEWEST_BUCKETS:
            break
        axis = longer
    return axis
