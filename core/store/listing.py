"""Lists of calls: a page at a time, all in a stream, or by any id."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, Engine, literal, select, tuple_

from ..errors import UserError
from ..filters import EARLIEST, LATEST, Filter, ceil_time, floor_time, narrowing
from ..model import Call
from .calls import CALL_COLUMNS, call_from, find_call
from .conditions import conditions
from .tables.rollups import DAY, call_counts
from .tables.telemetry import calls, traces
from .tally import tally

# No index finds a text or an agent, so one request reads at most this many calls: about 100 ms.
MOST_SEARCHED = 20_000
_SEARCHED = ("text", "agent")
_UNINDEXED_NAMES = frozenset({"service", "environment", "model", "release", "version", "imported"})
_IDS = frozenset({"id", "trace", "call_id", "conversation", "user"})

_ORDER = (calls.c.time, calls.c.trace_id, calls.c.position, calls.c.id)
_Id = Annotated[str, msgspec.Meta(pattern=r"^[ -~]*$")]
_Place = tuple[Annotated[datetime, msgspec.Meta(tz=True)], _Id, Annotated[int, msgspec.Meta(ge=0, lt=2**31)], _Id]


class Listing(NamedTuple):
    calls: list[Call]
    next: str | None  # the cursor of the next page, if there may be one
    searched_to: datetime | None = None  # where a search stopped before it had filled the page


def _cursor(place: tuple[Any, ...]) -> str:
    return urlsafe_b64encode(msgspec.json.encode(place)).decode().rstrip("=")


def _before(cursor: str) -> list[ColumnElement[bool]]:
    try:
        place = msgspec.json.decode(urlsafe_b64decode(cursor + "=="), type=_Place)
    except (ValueError, msgspec.DecodeError):
        raise UserError("cursor is not one that Toolwatch gave out") from None
    return [calls.c.time <= place[0], tuple_(*_ORDER) < place]  # only the first can use an index


def _shortcuts(connection: Connection, where: Filter) -> list[ColumnElement[bool]]:
    """Conditions that change no result, but lead to an index: a quiet service's tools, or an old release's days."""
    wanted = narrowing(where)
    if where.user is not None:
        return [calls.c.trace_id.in_(select(traces.c.trace_id).where(traces.c.user_id == where.user))]
    if not wanted.keys() & _UNINDEXED_NAMES or wanted.keys() & _IDS:
        return []
    names = Filter(**{name: value for name, value in wanted.items() if name in call_counts.filters})
    days = replace(names, start=floor_time(where.start or EARLIEST, DAY), end=ceil_time(where.end or LATEST, DAY))
    rows = tally(connection, call_counts, days, by=["tool"], step=DAY, measures=["calls"])
    if not rows:
        return [literal(False)]
    first, last = rows[0]["bucket"], rows[-1]["bucket"] + timedelta(seconds=DAY)
    return [calls.c.tool_group.in_({row["tool"] for row in rows}), calls.c.time >= first, calls.c.time < last]


def list_calls(connection: Connection, where: Filter, cursor: str | None = None, limit: int = 50) -> Listing:
    """A page of calls, newest first. Calls that arrive meanwhile do not shift the later pages."""
    bounds = [*(_before(cursor) if cursor else ()), *_shortcuts(connection, where)]
    newest_first = [column.desc() for column in _ORDER]
    horizon = None
    if narrowing(where).keys() & _SEARCHED:
        candidates = select(*_ORDER).where(*bounds, *conditions(replace(where, **dict.fromkeys(_SEARCHED))))
        if horizon := connection.execute(candidates.order_by(*newest_first).offset(MOST_SEARCHED).limit(1)).first():
            bounds += [calls.c.time >= horizon.time, tuple_(*_ORDER) >= tuple(horizon)]
    query = select(*CALL_COLUMNS).where(*bounds, *conditions(where)).order_by(*newest_first).limit(limit + 1)
    found = [call_from(row) for row in connection.execute(query)]
    if len(found) > limit:
        last = found[limit - 1]
        return Listing(found[:limit], _cursor((last.time, last.trace_id, last.position, last.id)))
    return Listing(found, _cursor(tuple(horizon)), horizon.time) if horizon else Listing(found, None)


def filter_for_id(connection: Connection, text: str, *, users: bool) -> Filter | None:
    """The calls that an id names, in any period: Toolwatch's own, a trace's, the model's, a conversation's or a user's."""
    if found := find_call(connection, text):
        return Filter(id=found[0].id)
    for where in (Filter(trace=text.lower()), Filter(call_id=text), Filter(conversation=text)):
        if connection.scalar(select(calls.c.id).where(*conditions(where)).limit(1)):
            return where
    if users and connection.scalar(select(traces.c.trace_id).where(traces.c.user_id == text).limit(1)):
        return Filter(user=text)
    return None


def stream_calls(engine: Engine, where: Filter) -> Iterator[Call]:
    """Every matching call as of one moment, oldest first, in constant memory."""
    query = select(*CALL_COLUMNS).where(*conditions(where))
    query = query.order_by(calls.c.time, calls.c.step, calls.c.position, calls.c.id)
    with engine.connect() as connection:
        yield from map(call_from, connection.execute(query.execution_options(yield_per=500)))
