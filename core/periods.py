"""A period cut into equal steps, for charts."""

from datetime import datetime, timedelta
from math import ceil
from typing import NamedTuple

from .filters import floor_time

_WEEK = 7 * 86400
_MOST_WEEKS = 120
_STEADY_CALLS, _FEWEST_BUCKETS = 15, 12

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


def axis_of(start: datetime, end: datetime, step: int | None = None) -> Axis:
    weeks = _WEEK * ceil((end - start).total_seconds() / _WEEK / _MOST_WEEKS)
    step = step or next((step for longest, step in _STEPS if end - start <= longest), weeks)
    first, length = floor_time(start, step), timedelta(seconds=step)
    return Axis(start, end, step, [first + index * length for index in range(ceil((end - first) / length))])


def coarser(axis: Axis) -> Axis:
    """The same period in days or hours where it is long enough, for many small trends at once."""
    length = axis.end - axis.start
    step = 86400 if length >= timedelta(days=5) else 3600 if length >= timedelta(hours=5) else 0
    return axis_of(axis.start, axis.end, max(axis.step, step))


def steadier(axis: Axis, calls: int) -> Axis:
    """The same period in longer steps where it is quiet: a rate from two calls a bucket is mostly noise."""
    for step in (900, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600):
        longer = axis_of(axis.start, axis.end, max(axis.step, step))
        if calls >= _STEADY_CALLS * len(axis.buckets) or len(longer.buckets) < _FEWEST_BUCKETS:
            break
        axis = longer
    return axis
