"""The counters as Prometheus series, of which there is a bounded number."""

from collections import Counter

from sqlalchemy import Connection, insert, select

from ..calls.counters import LABELS, CounterName
from ..calls.tables import counters
from ..db.locks import take_turn
from .tables import metric_series

Labels = tuple[str, ...]

MOST_SERIES = 5000  # for each counter: 1,000 tools with five outcomes each
MOST_FURTHER_SERVICES = 500  # that keep their name in the series past that limit
OTHER = "(other)"

# These have few values, and are kept past every limit, so that rates by them stay right.
_FIXED_LABELS = frozenset({"outcome", "rule", "kind", "signal", "use", "reason"})


def _admitted(connection: Connection, list_name: str) -> set[Labels]:
    rows = connection.scalars(select(metric_series.c.labels).where(metric_series.c.name == list_name))
    return {tuple(labels) for labels in rows}


def _admit(connection: Connection, list_name: str, wanted: list[Labels], most: int) -> set[Labels]:
    """Add to a stored list, in order, as far as it has room, and return the whole list."""
    admitted = _admitted(connection, list_name)
    if len(admitted) >= most or admitted.issuperset(wanted):
        return admitted
    take_turn(connection, "series")
    admitted = _admitted(connection, list_name)  # another scrape may have added some meanwhile
    room = max(0, most - len(admitted))
    newcomers = [labels for labels in dict.fromkeys(wanted) if labels not in admitted][:room]
    if newcomers:
        connection.execute(insert(metric_series), [{"name": list_name, "labels": list(each)} for each in newcomers])
    return admitted.union(newcomers)


def _identity(name: CounterName, labels: Labels) -> Labels:
    """Return the labels that say what is counted, such as the service and the tool without the outcome."""
    return tuple(value for label, value in zip(LABELS[name], labels, strict=True) if label not in _FIXED_LABELS)


def _folded(name: CounterName, labels: Labels, *, keep_service: bool) -> Labels:
    kept = _FIXED_LABELS | {"service"} if keep_service else _FIXED_LABELS
    return tuple(value if label in kept else OTHER for label, value in zip(LABELS[name], labels, strict=True))


def series(connection: Connection, name: CounterName) -> dict[Labels, int]:
    """Return each series' total. Past `MOST_SERIES`, new tools and parameters are summed as `OTHER`.

    A tool has a series for all its outcomes or for none: with only some, its failure rate would be wrong.
    """
    query = select(counters.c.labels, counters.c.value).where(counters.c.name == name)
    busiest_first = connection.execute(query.order_by(counters.c.value.desc()))
    totals = {tuple(labels): value for labels, value in busiest_first}
    named = {_identity(name, labels) for labels in _admit(connection, name, list(totals), MOST_SERIES)}
    found = Counter({labels: value for labels, value in totals.items() if _identity(name, labels) in named})

    rest = [labels for labels in totals if labels not in found]
    services = _admit(connection, f"{name} services", [labels[:1] for labels in rest], MOST_FURTHER_SERVICES)
    for labels in rest:
        found[_folded(name, labels, keep_service=labels[:1] in services)] += totals[labels]
    return dict(found)
