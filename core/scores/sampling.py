"""Read a bounded sample of calls in which each has the same chance, without scanning them."""

from datetime import datetime, timedelta
from math import ceil
from typing import NamedTuple

from sqlalchemy import Connection, select

from ..calls.conditions import conditions
from ..calls.rollup_tables import HOUR
from ..calls.tables import calls
from ..calls.tally import counting_of, tally
from ..filters import Filter

MOST_CALLS = 4000
_STRETCHES = 24  # enough that a week's sample covers all times of day


class SampledCall(NamedTuple):
    id: str
    trace_id: str
    conversation: str | None
    is_transcript: bool


class CallSample(NamedTuple):
    calls: list[SampledCall]
    share: float  # of the matching calls


class _Stretch(NamedTuple):
    start: datetime
    end: datetime
    calls: int


def _stretches(connection: Connection, where: Filter) -> list[_Stretch]:
    """Cut the period, at whole hours, into parts with about as many matching calls each. The rollups count them."""
    counting = counting_of(where)
    rows = tally(connection, counting.rollup, counting.where, step=HOUR, measures=[counting.measure])
    hours = [(row["bucket"], row[counting.measure]) for row in rows if row[counting.measure]]
    total = sum(count for _, count in hours)
    enough = total if total <= MOST_CALLS else total / _STRETCHES
    stretches: list[_Stretch] = []
    for hour, count in hours:
        earlier = stretches.pop() if stretches and stretches[-1].calls < enough else _Stretch(hour, hour, 0)
        stretches.append(_Stretch(earlier.start, hour + timedelta(hours=1), earlier.calls + count))
    return stretches


def sample_calls(connection: Connection, where: Filter) -> CallSample:
    """All matching calls if they are few, and otherwise the same share of each part of the period: its newest."""
    stretches = _stretches(connection, where)
    total = sum(stretch.calls for stretch in stretches)
    query = select(calls.c.id, calls.c.trace_id, calls.c.conversation, calls.c.span_id == "").where(*conditions(where))
    query = query.order_by(calls.c.time.desc(), calls.c.trace_id)  # imported calls may all have one time
    sampled: list[SampledCall] = []
    for start, end, count in stretches:
        quota = min(count, ceil(count * MOST_CALLS / total))
        rows = connection.execute(query.where(calls.c.time >= start, calls.c.time < end).limit(quota)).all()
        sampled += (SampledCall(*row) for row in rows)
    return CallSample(sampled, len(sampled) / total if total > MOST_CALLS else 1.0)
