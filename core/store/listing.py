"""Lists of calls: a page at a time, all in a stream, or by any id."""

from collections.abc import Iterator

from sqlalchemy import Engine, select

from ..filters import Filter
from ..model import Call
from .calls import CALL_COLUMNS, call_from
from .conditions import conditions
from .tables.telemetry import calls


def stream_calls(engine: Engine, where: Filter) -> Iterator[Call]:
    """Every matching call as of one moment, oldest first, in constant memory."""
    query = select(*CALL_COLUMNS).where(*conditions(where))
    query = query.order_by(calls.c.time, calls.c.step, calls.c.position, calls.c.id)
    with engine.connect() as connection:
        yield from map(call_from, connection.execute(query.execution_options(yield_per=500)))
