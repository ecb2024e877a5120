"""A period cut into equal steps, for charts."""

from datetime import datetime, timedelta
from math import ceil
from typing import NamedTuple

from .filters import floor_time

_WEEK = 7 * 86400
_MOST_WEEKS = 120
_STEADY_CALLS = 15  # in a bucket
_FEWEST_BUCKETS = 12
_FEWEST_COARSE_STEPS = 5

# The step for periods up to each length. A step reads the coarsest rollup that divides it, and five-minute rows are
# twelve times as many as hourly ones, so each finer rollup serves only short periods.
_STEPS = (
    (timedelta(minutes=35), 60),
    (timedelta(hours=7), 300),
    (timedelta(hours=12), 900),
    (timedelta(days=3, hours=2), 3600),
    (timedelta(days=10), 3 * 3600),
    (timedelta(days=130), 86400),
)


class Axis(NamedTuple):
    start: datetime
    end: datetime
    step: int  # seconds
    buckets: list[datetime]  # the first may begin before `start`


def _step_for(length: timedelta) -> int:
    for longest, step in _STEPS:
        if length <= longest:
            return step
    return _WEEK * ceil(length.total_seconds() / _WEEK / _MOST_WEEKS)


def axis_of(start: datetime, end: datetime, step: int | None = None) -> Axis:
    """The period in steps of so many seconds; by default, of a length that suits a chart."""
    step = step or _step_for(end - start)
    first, length = floor_time(start, step), timedelta(seconds=step)
    return Axis(start, end, step, [first + index * length for index in range(ceil((end - first) / length))])


def coarser(axis: Axis) -> Axis:
    """The same period in days or hours where it is long enough, for many small trends at once."""
    length = axis.end - axis.start
    for step in (86400, 3600):
        if length.total_seconds() >= _FEWEST_COARSE_STEPS * step:
            return axis_of(axis.start, axis.end, max(axis.step, step))
    return axis


def steadier(axis: Axis, calls: int) -> Axis:
    """The same period in longer steps where it is quiet: a rate from two calls a bucket is mostly noise."""
    for step in (900, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600):
        longer = axis_of(axis.start, axis.end, max(axis.step, step))
        if calls >= _STEADY_CALLS * len(axis.buckets) or len(longer.buckets) < _FEWEST_BUCKETS:
            break
        axis = longer
    return axis
