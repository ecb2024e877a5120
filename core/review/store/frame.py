"""The calls that a sample is drawn from, reached by rank through the rollups, so that none is scanned for it."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any

from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, func, select, text

from ...calls.conditions import conditions
from ...calls.rollup_tables import DAY, FIVE_MINUTES, HOUR, call_counts
from ...calls.tables import REPLACED, SUSPECT, calls, queue
from ...calls.tally import tally
from ...filters import Filter
from ..allocation import Stratum
from ..model import Queue

_MEASURES: dict[Queue, tuple[str, str]] = {"values": ("has_values", "suspect"), "retries": ("calls", "replaced")}
_ROWS_WORTH_READING = 300  # about the cost of asking the rollups once more
_LONGEST_CONVERSATION = 1000  # calls; past it the id is taken for one that all traffic shares


def arrived_before(connection: Connection) -> datetime:
    """A time before which everything received has been analysed: nothing older is queued, or still being written."""
    writing = text(
        "(select min(xact_start) from pg_stat_activity where datname = current_database() and backend_xid is not null)"
    )
    return connection.execute(select(func.least(func.now(), func.min(queue.c.queued_at), writing))).scalar_one()


def stratum_counts(connection: Connection, name: Queue, scope: Filter) -> dict[Stratum, int]:
    total, flagged = _MEASURES[name]
    counts = {}
    for row in tally(connection, call_counts, scope, by=["tool"], measures=[total, flagged]):
        counts[Stratum(row["tool"], False)] = row[total] - row[flagged]
        counts[Stratum(row["tool"], True)] = row[flagged]
    return {stratum: count for stratum, count in counts.items() if count > 0}


class Frame:
    """One queue's calls in a fixed order. Use it within one snapshot, where the rollups and the calls agree."""

    def __init__(self, connection: Connection, name: Queue) -> None:
        self.connection = connection
        self.name: Queue = name
        self._buckets: dict[tuple[Filter, int], list[dict[str, Any]]] = {}

    def _conditions(self, where: Filter, flagged: bool | None = None) -> list[ColumnElement[bool]]:
        flag = SUSPECT if self.name == "values" else REPLACED
        found = [*conditions(where), *([] if flagged is None else [flag if flagged else ~flag])]
        return [*found, calls.c.has_values] if self.name == "values" else found

    def _read(self, where: Filter, flagged: bool | None, ranks: Sequence[int]) -> list[str]:
        rank = (func.row_number().over(order_by=(calls.c.time, calls.c.id)) - 1).label("rank")
        ranked = select(calls.c.id, rank).where(*self._conditions(where, flagged)).subquery()
        return list(
            self.connection.scalars(select(ranked.c.id).where(ranked.c.rank.in_(ranks)).order_by(ranked.c.rank))
        )

    def _descend(self, where: Filter, flagged: bool | None, ranks: Sequence[int], steps: Sequence[int]) -> list[str]:
        step, *finer = steps
        total, flag = _MEASURES[self.name]
        if (where, step) not in self._buckets:
            measures = list({"calls", total, flag})
            self._buckets[where, step] = tally(self.connection, call_counts, where, step=step, measures=measures)
        found, before = [], 0
        for row in self._buckets[where, step]:
            count = row[total] if flagged is None else row[flag] if flagged else row[total] - row[flag]
            inside = [rank - before for rank in ranks[bisect_left(ranks, before) : bisect_left(ranks, before + count)]]
            before += count
            if not inside:
                continue
            start, end = row["bucket"], row["bucket"] + timedelta(seconds=step)
            bucket = replace(where, start=max(start, where.start or start), end=min(end, where.end or end))
            if finer and row["calls"] > _ROWS_WORTH_READING * len(inside):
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
