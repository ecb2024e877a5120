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
from .conditions import conditions
from .rollup_tables import DAY, HOUR
from .rows import CALL_COLUMNS, call_from, find_call
from .tables import calls, traces
from .tally import Counting, counting_of, tally

# Nothing finds a text, an agent or two kinds of problem at once, so a request reads at most this many calls: 100 ms.
MOST_SEARCHED = 20_000
_MOST_SPANS = 120
_MOST_SORTED = 2000  # Postgres may read all the matches in the spans that it is given
_IDS = frozenset({"id", "trace", "call_id", "conversation", "user"})

_Buckets = dict[datetime, set[str]]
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


def _newest_buckets(connection: Connection, counting: Counting, step: int, enough: int) -> tuple[_Buckets, int]:
    """The tools with matches in each bucket, back to where there are enough, and how many those are."""
    rows = tally(connection, counting.rollup, counting.where, by=["tool"], step=step, measures=[counting.measure])
    buckets: _Buckets = {}
    found = 0
    for row in reversed(rows):
        if counting.exact and found >= enough and row["bucket"] not in buckets:
            break
        if row[counting.measure]:
            buckets.setdefault(row["bucket"], set()).add(row["tool"])
            found += row[counting.measure]
    return buckets, found


def _where_to_look(connection: Connection, where: Filter, until: datetime | None, enough: int) -> ColumnElement[bool]:
    """The tools and times that hold the next matches, by the rollups. Without it, a rare kind is a long scan."""
    counting, step = counting_of(replace(where, end=min(where.end or LATEST, until or LATEST))), DAY
    buckets, found = _newest_buckets(connection, counting, step, enough)
    if counting.exact and found > _MOST_SORTED and max(buckets) - min(buckets) <= timedelta(days=1):
        latest, step = replace(counting.where, start=max(min(buckets), where.start or EARLIEST)), HOUR
        buckets, found = _newest_buckets(connection, counting._replace(where=latest), step, enough)
    spans = [(start, start, tools) for start, tools in buckets.items()]
    if spans and (not counting.exact or len(spans) > _MOST_SPANS):
        spans = [(min(buckets), max(buckets), set[str]().union(*buckets.values()))]
    places = [
        calls.c.tool_group.in_(tools) & (calls.c.time >= first) & (calls.c.time < last + timedelta(seconds=step))
        for first, last, tools in spans
    ]
    return or_(false(), *places, *([calls.c.time == until] if until else []))


def list_calls(connection: Connection, where: Filter, cursor: str | None = None, limit: int = 50) -> Listing:
    """A page of calls, newest first. Calls that arrive meanwhile do not shift the later pages."""
    place, fields = _place(cursor) if cursor else None, narrowing(where).keys() - {"start", "end"}
    bounds = [calls.c.time <= place[0], tuple_(*_ORDER) < place] if place else []  # only the first can use an index
    searched = set(counting_of(where).uncounted) - _IDS
    unsearched = replace(where, **dict.fromkeys(searched))
    # Calls of one kind lie a page apart, and a second kind's index is walked through every tool's.
    most = MOST_SEARCHED // (1 if fields == searched else 2 if searched <= {"text", "agent"} else 10)
    if where.user is not None:
        bounds.append(calls.c.trace_id.in_(select(traces.c.trace_id).where(traces.c.user_id == where.user)))
    elif fields - searched - {"tool"} and not fields & _IDS:
        # With a margin, for calls that a worker changes between the two queries.
        enough = (most if searched else limit) + limit + 10
        bounds.append(_where_to_look(connection, unsearched, place[0] if place else None, enough))
    newest_first = [column.desc() for column in _ORDER]
    horizon = None
    if searched:
        candidates = select(*_ORDER).where(*bounds, *conditions(unsearched))
        if horizon := connection.execute(candidates.order_by(*newest_first).offset(most).limit(1)).first():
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
