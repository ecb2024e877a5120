"""When a tool's schema changed, or its service was released."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Any, NamedTuple

from msgspec.structs import replace
from sqlalchemy import Connection

from ..calls.rollup_tables import DAY
from ..filters import EARLIEST, LATEST, Filter, floor_time
from ..model import VARYING_VERSION
from .history import first_days, first_time
from .rollbacks import Field, rollbacks_of

_MOST_CHANGES = 8  # of each kind; more would not fit on a time axis


@dataclass
class Change:
    """Another release, another version of the schema, or both."""

    time: datetime  # of the first call that had it
    release: str | None = None
    version: str | None = None
    previous_version: str | None = None
    release_restored: bool = False  # the release had been in use before, and left
    version_restored: bool = False


class _Succession(NamedTuple):
    time: datetime
    name: str
    previous: str
    restored: bool


def _successions(connection: Connection, where: Filter, history: Sequence[Any], field: Field) -> list[_Succession]:
    """When each of the latest names first appeared or came back, with the one before it."""
    days: dict[str, datetime] = {}
    for row in history:
        if getattr(row, field) not in ("", VARYING_VERSION):
            days.setdefault(getattr(row, field), row.day)
    if len(days) < 2:
        return []
    recent = [name for name, day in days.items() if day >= floor_time(where.start or EARLIEST, DAY)]
    exact = {
        name: first_time(connection, replace(where, **{"release": None, "version": None, field: name}), days[name])
        for name in recent[-_MOST_CHANGES - 1 :]
    }
    times = days | exact
    rollbacks = rollbacks_of(connection, where, field)
    found = [_Succession(*rollback, restored=True) for rollback in rollbacks]
    for older, name in pairwise(sorted(times, key=times.__getitem__)):
        if name in exact and (where.start or EARLIEST) <= times[name] < (where.end or LATEST):
            between = [one.name for one in rollbacks if times[older] < one.time < times[name]]
            found.append(_Succession(times[name], name, between[-1] if between else older, restored=False))
    return sorted(found)[-_MOST_CHANGES:]


def changes_of(connection: Connection, where: Filter) -> list[Change]:
    """One tool's latest changes within the period, oldest first. Its first release and version are not changes."""
    history = first_days(connection, where)
    changes = {
        time: Change(time, release, release_restored=restored)
        for time, release, _, restored in _successions(connection, where, history, "release")
    }
    for time, version, previous, restored in _successions(connection, where, history, "version"):
        change = changes.setdefault(time, Change(time))
        change.version, change.previous_version, change.version_restored = version, previous, restored
    return sorted(changes.values(), key=lambda change: change.time)
