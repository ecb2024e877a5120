"""Lists of calls: a page at a time, all in a stream, or by any id."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, Engine, false, or_, select, tuple_

from ..errors import UserError
from ..filters import EARLIEST, LATEST, Filter, narrowing
from ..model import Call
from .calls import CALL_COLUMNS, call_from, find_call
from .conditions import conditions
from .tables.rollups import DAY
from .tables.telemetry import calls, traces
from .tally import counting_of, tally

# No index finds a text or an agent, so one request reads at most this many calls: about 100 ms.
MOST_SEARCHED = 20_000
_SEARCHED = ("text", "agent")
_MOST_DAYS = 120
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


def _place(cursor: str) -> _Place:
    try:
        place = msgspec.json.decode(urlsafe_b64decode(cursor + "=="), type=_Place)
    except (ValueError, msgspec.DecodeError):
        place = None
    if place is None or not EARLIEST <= place[0] <= LATEST:
        raise UserError("cursor is not one that Toolwatch gave out")
    return place


def _where_to_look(connection: Connection, where: Filter, until: datetime | None, enough: int) -> ColumnElement[bool]:
    """The tools and days that hold the next matches, by the rollups. Without it, a rare kind of call is a long scan."""
    rollup, measure, counted, exact = counting_of(where)
    counted = replace(counted, end=min(counted.end or LATEST, until or LATEST))
    rows = tally(connection, rollup, counted, by=["tool"], step=DAY, measures=[measure])
    tools_by_day: dict[datetime, set[str]] = {}
    found = 0
    for row in reversed(rows):
        if exact and found >= enough and row["bucket"] not in tools_by_day:
            break
        if row[measure]:
            tools_by_day.setdefault(row["bucket"], set()).add(row["tool"])
            found += row[measure]
    spans = [(day, day, tools) for day, tools in tools_by_day.items()]
    if spans and (not exact or len(spans) > _MOST_DAYS):
        spans = [(min(tools_by_day), max(tools_by_day), set[str]().union(*tools_by_day.values()))]
    places = [
        calls.c.tool_group.in_(tools) & (calls.c.time >= first) & (calls.c.time < last + timedelta(seconds=DAY))
        for first, last, tools in spans
    ]
    return or_(false(), *places, *([calls.c.time == until] if until else []))


def list_calls(connection: Connection, where: Filter, cursor: str | None = None, limit: int = 50) -> Listing:
    """A page of calls, newest first. Calls that arrive meanwhile do not shift the later pages."""
    place, fields = _place(cursor) if cursor else None, narrowing(where).keys()
    bounds = [calls.c.time <= place[0], tuple_(*_ORDER) < place] if place else []  # only the first can use an index
    if where.user is not None:
        bounds.append(calls.c.trace_id.in_(select(traces.c.trace_id).where(traces.c.user_id == where.user)))
    elif fields - {"start", "end", "tool", *_SEARCHED} and not fields & _IDS:
        # With a margin, for calls that a worker changes between the two queries.
        bounds.append(_where_to_look(connection, where, place[0] if place else None, 2 * limit + 10))
    newest_first = [column.desc() for column in _ORDER]
    horizon = None
    if fields & _SEARCHED:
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
    """The calls of an id, in any period: a call's own, the model's, a trace's, a conversation's or a user's."""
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
