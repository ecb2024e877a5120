"""When a tool's schema changed, or its service was released."""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Literal

from msgspec.structs import replace
from sqlalchemy import Connection

from ..filters import EARLIEST, LATEST, Filter, floor_time
from ..model import VARYING_VERSION
from ..store.history import first_days, first_time
from ..store.tables.rollups import DAY

_MOST_CHANGES = 8  # of each kind; more would not fit on a time axis


@dataclass
class Change:
    time: datetime  # of the first call with the new name
    kind: Literal["release", "version"]
    name: str
    previous: str


def changes_of(connection: Connection, where: Filter) -> list[Change]:
    """One tool's latest changes within the period, oldest first. Its first release and version are not changes."""
    start, end = where.start or EARLIEST, where.end or LATEST
    history, changes = first_days(connection, where), list[Change]()
    for kind in ("release", "version"):
        days: dict[str, datetime] = {}
        for row in history:
            if getattr(row, kind) not in ("", VARYING_VERSION):
                days.setdefault(getattr(row, kind), row.day)
        if len(days) < 2:
            continue
        recent = [name for name, day in days.items() if day >= floor_time(start, DAY)][-_MOST_CHANGES - 1 :]
        unnamed = replace(where, release=None, version=None)
        times = days | {name: first_time(connection, replace(unnamed, **{kind: name}), days[name]) for name in recent}
        order = sorted(times, key=times.__getitem__)
        changes += [
            Change(times[name], kind, name, previous)
            for previous, name in pairwise(order)
            if name in recent and start <= times[name] < end
        ]
    return sorted(changes, key=lambda change: change.time)
