"""Live traffic as the alert rules see it. Windows are whole buckets, so only rollups are read."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import cache
from typing import Any, NamedTuple

from msgspec.structs import replace
from sqlalchemy import Connection, select

from ...calls.conditions import conditions
from ...calls.rollup_tables import FIVE_MINUTES, call_counts, error_counts
from ...calls.rollups import bucket_of
from ...calls.tables import FAILED, calls
from ...calls.tally import tally
from ...figures.model import FAILED_OUTCOMES
from ...filters import Filter, floor_time
from ...model import UNKNOWN_TOOL, VARYING_VERSION
from ..model import Count, Place, Subject, live_calls

WHOLE = Subject()

_SAMPLE = 2000  # failures read to tell a looping conversation from an incident

CountsByPlace = Mapping[Place, Mapping[Subject, Count]]


class BucketCount(NamedTuple):
    start: datetime
    own: Count
    tool_calls: int


def bucket_start(time: datetime) -> datetime:
    return floor_time(time, FIVE_MINUTES)


def failures_in(row: Mapping[str, Any]) -> int:
    return sum(row[outcome] for outcome in FAILED_OUTCOMES)


def _place(row: Mapping[str, Any]) -> Place:
    return Place(row["service"], row["environment"], row["tool"])


class Traffic:
    """The counts for one check. Each window is read once, for all tools together."""

    def __init__(self, connection: Connection, now: datetime) -> None:
        self.connection, self.now = connection, now
        self.end = bucket_start(now + timedelta(seconds=FIVE_MINUTES, microseconds=-1))
        self.outcomes = cache(self._outcomes)
        self.errors = cache(self._errors)

    def start_of(self, window: timedelta) -> datetime:
        return bucket_start(self.now - window)

    def _outcomes(self, start: datetime, end: datetime) -> CountsByPlace:
        """For each service, each tool, and each of a tool's versions and models."""
        found = defaultdict[Place, dict[Subject, Count]](dict)

        def add(place: Place, subject: Subject, failures: int, total: int) -> None:
            so_far = found[place].get(subject, Count())
            found[place][subject] = Count(so_far.failures + failures, so_far.calls + total)

        where, by = Filter(start=start, end=end, imported=False), (*Place._fields, "version", "model")
        for row in tally(self.connection, call_counts, where, by=by, measures=("calls", *FAILED_OUTCOMES)):
            place, count = _place(row), (failures_in(row), row["calls"])
            add(place._replace(tool=""), WHOLE, *count)
            # Every call of an invented tool fails, so these are measured against all of the service's calls.
            add(place._replace(tool=UNKNOWN_TOOL), WHOLE, row["unknown_tool"], row["calls"])
            if place.tool not in ("", UNKNOWN_TOOL):
                add(place, WHOLE, *count)
                if row["version"] not in ("", VARYING_VERSION):
                    add(place, Subject(version=row["version"]), *count)
                if row["model"]:
                    add(place, Subject(model=row["model"]), *count)
        return dict(found)

    def _errors(self, start: datetime, end: datetime) -> CountsByPlace:
        """For each tool's parameters and rules."""
        found = defaultdict[Place, dict[Subject, Count]](dict)
        where, by = Filter(start=start, end=end, imported=False), (*Place._fields, "parameter", "rule")
        for row in tally(self.connection, error_counts, where, by=by, measures=("calls",)):
            place = _place(row)
            total = max(row["calls"], self.count(place, WHOLE, start, end).calls)
            found[place][Subject(row["parameter"], row["rule"])] = Count(row["calls"], total)
        return dict(found)

    def count(self, place: Place, subject: Subject, start: datetime, end: datetime) -> Count:
        if subject.rule is None:
            return self.outcomes(start, end).get(place, {}).get(subject, Count())
        none_failed = Count(0, self.count(place, WHOLE, start, end).calls)
        return self.errors(start, end).get(place, {}).get(subject, none_failed)

    def failures_per_episode(self, place: Place, subject: Subject, start: datetime) -> float:
        """An episode is one trace in one minute. A model that loops fails many times in one."""
        where = replace(live_calls(place, start, self.end), **subject._asdict())
        query = select(calls.c.trace_id, bucket_of(calls.c.time, 60)).where(
            FAILED, calls.c.outcome.in_(FAILED_OUTCOMES)
        )
        rows = self.connection.execute(query.where(*conditions(where)).order_by(calls.c.time.desc()).limit(_SAMPLE))
        episodes = [tuple(row) for row in rows]
        return len(episodes) / len(set(episodes)) if episodes else 1.0

    def series(self, place: Place, subject: Subject, start: datetime) -> list[BucketCount]:
        """The buckets in which the tool was called, newest first."""
        where = live_calls(place._replace(tool="") if place.tool == UNKNOWN_TOOL else place, start, self.end)

        def by_bucket(narrowed: Filter) -> dict[datetime, dict[str, Any]]:
            rollup, measures = (error_counts, ()) if narrowed.rule is not None else (call_counts, FAILED_OUTCOMES)
            rows = tally(self.connection, rollup, narrowed, step=FIVE_MINUTES, measures=("calls", *measures))
            return {row["bucket"]: row for row in rows}

        whole = by_bucket(where)
        narrowed = replace(live_calls(place, start, self.end), **subject._asdict())
        part = whole if narrowed == where else by_bucket(narrowed)
        buckets = []
        for bucket, row in reversed(whole.items()):
            own = part.get(bucket, defaultdict(int))
            failures = failures_in(own) if subject.rule is None else own["calls"]
            total = own["calls"] if subject.version or subject.model else row["calls"]
            buckets.append(BucketCount(bucket, Count(failures, total), row["calls"]))
        return buckets
