"""The counters as Prometheus series, of which there is a bounded number."""

from sqlalchemy import BigInteger, Connection, cast, func, select
from sqlalchemy.dialects.postgresql import insert

from ..calls.counters import LABELS, CounterName
from ..calls.tables import counters
from ..db.locks import take_turn
from .tables import metric_series

MOST_SERIES = 5000  # for each counter: 1,000 tools with five outcomes each
OTHER = "(other)"

_JOINED = counters.outerjoin(
    metric_series, (metric_series.c.name == counters.c.name) & (metric_series.c.labels == counters.c.labels)
)


def _read(connection: Connection, name: CounterName) -> dict[tuple[str, ...], int]:
    """Counts that have no series of their own are summed under the empty tuple."""
    query = (
        select(metric_series.c.labels, cast(func.sum(counters.c.value), BigInteger))
        .select_from(_JOINED)
        .where(counters.c.name == name)
        .group_by(metric_series.c.labels)
    )
    return {tuple(labels or ()): value for labels, value in connection.execute(query)}


def _admit(connection: Connection, name: CounterName) -> None:
    take_turn(connection, "series")
    taken = connection.scalar(select(func.count()).where(metric_series.c.name == name)) or 0
    newcomers = (
        select(counters.c.name, counters.c.labels)
        .select_from(_JOINED)
        .where(counters.c.name == name, metric_series.c.name.is_(None))
        .order_by(counters.c.value.desc())
        .limit(max(0, MOST_SERIES - taken))
    )
    connection.execute(insert(metric_series).from_select(["name", "labels"], newcomers))


def series(connection: Connection, name: CounterName) -> dict[tuple[str, ...], int]:
    """Each series' total. Once there are `MOST_SERIES`, newcomers share one whose labels are all `OTHER`."""
    found = _read(connection, name)
    if () in found and len(found) <= MOST_SERIES:
        _admit(connection, name)
        found = _read(connection, name)
    # While there is room, a counter that appeared just now waits for the next scrape, or `OTHER` would fall again.
    if (rest := found.pop((), None)) is not None and len(found) >= MOST_SERIES:
        found[(OTHER,) * len(LABELS[name])] = rest
    return found
