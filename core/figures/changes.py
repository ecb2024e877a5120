"""When a tool's schema changed, or its service was released."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Any

from msgspec.structs import replace
from sqlalchemy import Connection

from ..filters import EARLIEST, LATEST, Filter, floor_time
from ..model import VARYING_VERSION
from ..store.history import first_days, first_time
from ..store.tables.rollups import DAY

_MOST_CHANGES = 8  # of each kind; more would not fit on a time axis


@dataclass
class Change:
    """A new release, a new version of the schema, or both."""

    time: datetime  # of the first call that had it
    release: str | None = None
    version: str | None = None
    previous_version: str | None = None


def _successions(
    connection: Connection, where: Filter, history: Sequence[Any], field: str
) -> Iterator[tuple[datetime, str, str]]:
    """When each of the latest names first appeared, with the one before it."""
    days: dict[str, datetime] = {}
    for row in history:
        if getattr(row, field) not in ("", VARYING_VERSION):
            days.setdefault(getattr(row, field), row.day)
    if len(days) < 2:
        return
    recent = [name for name, day in days.items() if day >= floor_time(where.start or EARLIEST, DAY)]
    exact = {
        name: first_time(connection, replace(where, **{"release": None, "version": None, field: name}), days[name])
        for name in recent[-_MOST_CHANGES - 1 :]
    }
    times = days | exact
    for previous, name in pairwise(sorted(times, key=times.__getitem__)):
        if name in exact and (where.start or EARLIEST) <= times[name] < (where.end or LATEST):
            yield times[name], name, previous


def changes_of(connection: Connection, where: Filter) -> list[Change]:
    """One tool's latest changes within the period, oldest first. Its first release and version are not changes."""
    history = first_days(connection, where)
    changes = {time: Change(time, release) for time, release, _ in _successions(connection, where, history, "release")}
    for time, version, previous in _successions(connection, where, history, "version"):
        change = changes.setdefault(time, Change(time))
        change.version, change.previous_version = version, previous
    return sorted(changes.values(), key=lambda change: change.time)
