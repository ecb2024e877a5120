"""What there is to look at: when calls were made, and by whom."""

from datetime import UTC, datetime, timedelta
from difflib import get_close_matches

from msgspec.structs import replace
from sqlalchemy import Connection, func, select

from ..errors import UserError
from ..filters import EARLIEST, LATEST, Filter, ceil_time, floor_time
from ..periods import Axis, axis_of
from .rollup_tables import DAY, call_counts
from .tables import calls
from .tally import tally

_NAMED = ("service", "environment", "model")


def first_and_last(connection: Connection) -> tuple[datetime, datetime] | None:
    """The times of the oldest and the newest call, or None if there are none."""
    query = select(func.min(calls.c.time), func.max(calls.c.time)).where(
        calls.c.time >= EARLIEST, calls.c.time < LATEST
    )
    first, last = connection.execute(query).one()
    return (first, last) if first else None


def axis_for(connection: Connection, where: Filter, step: int | None = None) -> Axis:
    """The filter's period in steps. An open side ends where the calls do."""
    start, end = where.start, where.end
    if start is None or end is None:
        first, last = first_and_last(connection) or (datetime.now(UTC),) * 2
        if end:
            first = min(first, end - timedelta(hours=1))
        start = start or floor_time(first, 3600)
        end = end or floor_time(max(last, start), 3600) + timedelta(hours=1)
    return axis_of(start, end, step)


def _whole_days(where: Filter) -> Filter:
    return Filter(start=where.start and floor_time(where.start, DAY), end=where.end and ceil_time(where.end, DAY))


def names_in(connection: Connection, where: Filter) -> dict[str, list[str]]:
    """The services, environments and models with calls on the days of the filter's period."""
    rows = tally(connection, call_counts, _whole_days(where), by=_NAMED, measures=["calls"])
    return {dimension: sorted({row[dimension] for row in rows}) for dimension in _NAMED}


def tools_in(connection: Connection, where: Filter) -> list[str]:
    """The tools with calls on the days of the filter's period, in its service if it has one."""
    rows = tally(
        connection, call_counts, replace(_whole_days(where), service=where.service), by=["tool"], measures=["calls"]
    )
    return [row["tool"] for row in rows]


def require_calls_of(connection: Connection, **wanted: str | None) -> None:
    """Refuse a `service` or `environment` that no call has, so that a mistyped one cannot pass for a quiet one."""
    given = {dimension: name for dimension, name in wanted.items() if name is not None}
    known = names_in(connection, Filter()) if given else {}
    for dimension, name in given.items():
        if name not in known[dimension]:
            nearest = get_close_matches(name, known[dimension], n=1, cutoff=0.4)
            hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
            raise UserError(f"no call has the {dimension} {name!r}.{hint}")
