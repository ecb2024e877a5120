"""The calls that a sample is drawn from, reached by rank through the rollups, so that none is scanned for it."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, func, select, text

from ...calls.conditions import conditions
from ...calls.rollup_tables import DAY, FIVE_MINUTES, HOUR, call_counts
from ...calls.tables import FLAGGED, REPLACED, calls, queue
from ...calls.tally import tally
from ...filters import EARLIEST, Filter
from ..model import Queue, Stratum

_ROWS_WORTH_READING = 300  # about the cost of asking the rollups once more
_LONGEST_CONVERSATION = 1000  # calls; past it the id is taken for one that all traffic shares


def arrived_before(connection: Connection) -> datetime:
    """A time before which everything received has been analysed: nothing older is queued, or still being written."""
    writing = text(
        "(select min(xact_start) from pg_stat_activity where datname = current_database() and backend_xid is not null)"
    )
    return connection.execute(select(func.least(func.now(), func.min(queue.c.queued_at), writing))).scalar_one()


class _Sizes(NamedTuple):
    """How many calls a tool or a bucket has in each of a queue's strata, and how many it has at all."""

    unflagged: int
    flagged: int
    calls: int

    def of(self, flagged: bool | None) -> int:
        if flagged is None:
            return self.unflagged + self.flagged
        return self.flagged if flagged else self.unflagged


def _flagged_without_values(connection: Connection, where: Filter, step: int | None) -> Counter[Any]:
    group = calls.c.tool_group if step is None else func.date_bin(timedelta(seconds=step), calls.c.time, EARLIEST)
    query = select(group.label("own_group"), func.count()).where(FLAGGED, ~calls.c.has_values, *conditions(where))
    return Counter(dict(connection.execute(query.group_by(text("own_group"))).all()))


def _sizes(connection: Connection, name: Queue, where: Filter, step: int | None = None) -> dict[Any, _Sizes]:
    """Count a queue's calls by tool, or, given a step, by bucket in order of time."""
    measures = ["calls", "has_values", "flagged", "flags_rejected", "replaced", "retries_rejected"]
    rows = tally(connection, call_counts, where, by=[] if step else ["tool"], step=step, measures=measures)
    for row in rows:  # the strata are what the rules found, so that no label or verdict moves a call between them
        row["flagged"] += row["flags_rejected"]
        row["replaced"] += row["retries_rejected"]
    groups = {row["bucket" if step else "tool"]: row for row in rows}
    if name == "retries":
        return {
            key: _Sizes(row["calls"] - row["replaced"], row["replaced"], row["calls"]) for key, row in groups.items()
        }
    without_values = _flagged_without_values(connection, where, step)
    sizes = {}
    for key, row in groups.items():
        flagged_with_values = row["flagged"] - without_values[key]
        sizes[key] = _Sizes(row["has_values"] - flagged_with_values, row["flagged"], row["calls"])
    return sizes


def stratum_counts(connection: Connection, name: Queue, scope: Filter) -> dict[Stratum, int]:
    """The calls in each stratum that has any. The values queue takes calls that have a value or a flag."""
    return {
        Stratum(tool, flagged): sizes.of(flagged)
        for tool, sizes in _sizes(connection, name, scope).items()
        for flagged in (False, True)
        if sizes.of(flagged) > 0
    }


class Frame:
    """One queue's calls in a fixed order. Use it within one snapshot, where the rollups and the calls agree."""

    def __init__(self, connection: Connection, name: Queue) -> None:
        self.connection = connection
        self.name: Queue = name
        self._buckets: dict[tuple[Filter, int], dict[datetime, _Sizes]] = {}

    def _conditions(self, where: Filter, flagged: bool | None = None) -> list[ColumnElement[bool]]:
        found = conditions(where)
        if self.name == "values":
            found.append(calls.c.has_values | FLAGGED)
        if flagged is not None:
            is_flagged = FLAGGED if self.name == "values" else REPLACED
            found.append(is_flagged if flagged else ~is_flagged)
        return found

    def _read(self, where: Filter, flagged: bool | None, ranks: Sequence[int]) -> list[str]:
        rank = (func.row_number().over(order_by=(calls.c.time, calls.c.id)) - 1).label("rank")
        ranked = select(calls.c.id, rank).where(*self._conditions(where, flagged)).subquery()
        return list(
            self.connection.scalars(select(ranked.c.id).where(ranked.c.rank.in_(ranks)).order_by(ranked.c.rank))
        )

    def _descend(self, where: Filter, flagged: bool | None, ranks: Sequence[int], steps: Sequence[int]) -> list[str]:
        """Find the bucket of each rank, and read it if it is small, or else look in its finer buckets."""
        step, *finer = steps
        if (where, step) not in self._buckets:
            self._buckets[where, step] = _sizes(self.connection, self.name, where, step)
        found, before = [], 0
        for start, sizes in self._buckets[where, step].items():
            count = sizes.of(flagged)
            inside = [rank - before for rank in ranks[bisect_left(ranks, before) : bisect_left(ranks, before + count)]]
            before += count
            if not inside:
                continue
            end = start + timedelta(seconds=step)
            bucket = replace(where, start=max(start, where.start or start), end=min(end, where.end or end))
            if finer and sizes.calls > _ROWS_WORTH_READING * len(inside):
                found += self._descend(bucket, flagged, inside, finer)
            else:
                found += self._read(bucket, flagged, inside)
        return found

    def at_ranks(self, where: Filter, flagged: bool | None, ranks: Collection[int]) -> list[str]:
        """The ids of the calls at these places, counted from 0 in order of time."""
        return self._descend(where, flagged, sorted(ranks), (DAY, HOUR, FIVE_MINUTES)) if ranks else []

    def conversation_of(self, call_id: str, trace_id: str, scope: Filter) -> list[str]:
        """The frame's calls in the conversation of this one, in order. Without a usable session id, in its trace."""
        own = select(calls.c.service, calls.c.conversation).where(calls.c.trace_id == trace_id, calls.c.id == call_id)
        if (found := self.connection.execute(own).first()) is None:
            return []
        service, conversation = found
        together = [calls.c.trace_id == trace_id, calls.c.conversation.is_not_distinct_from(conversation)]
        if conversation is not None:
            members = select(calls.c.id).where(calls.c.conversation == conversation).limit(_LONGEST_CONVERSATION + 1)
            if len(self.connection.scalars(members).all()) <= _LONGEST_CONVERSATION:
                together = [calls.c.conversation == conversation]
        query = select(calls.c.id).where(*together, calls.c.service == service, *self._conditions(scope))
        return list(self.connection.scalars(query.order_by(calls.c.time, calls.c.position, calls.c.id)))
