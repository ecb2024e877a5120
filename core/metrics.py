"""What Prometheus scrapes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import get_args

from prometheus_client import REGISTRY, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import Connection, Engine
from sqlalchemy.exc import SQLAlchemyError

from .model import Outcome
from .store.backlog import backlog
from .store.counters import LABELS, CounterName
from .store.series import OTHER, series

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_COUNTERS: dict[CounterName, str] = {
    "calls": "Live tool calls, each counted when its outcome is first known.",
    "validation_errors": "Validation errors of live calls.",
    "records": "Spans and log records accepted.",
    "refusals": "Requests and records that were refused or lost.",
}


@dataclass
class _Gathered(Collector):
    families: list[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.families


def _counter(connection: Connection, name: CounterName) -> Metric:
    values = series(connection, name)
    if name == "calls":
        # A series that first appears above zero hides its first failures from rate().
        tools = {labels[:2] for labels in values if labels[2] != OTHER}
        values = {(*tool, outcome): 0 for tool in tools for outcome in get_args(Outcome)} | values
    family = CounterMetricFamily(f"toolwatch_{name}", _COUNTERS[name], labels=LABELS[name])
    for labels, value in sorted(values.items()):
        family.add_metric(labels, value)
    return family


def _totals(connection: Connection) -> Iterator[Metric]:
    for name in _COUNTERS:
        yield _counter(connection, name)
    pending, age_seconds = backlog(connection)
    yield GaugeMetricFamily("toolwatch_backlog_traces", "Traces that await analysis.", pending)
    yield GaugeMetricFamily("toolwatch_backlog_age_seconds", "How long the oldest of them has waited.", age_seconds)


def exposition(engine: Engine, *, totals: bool) -> bytes:
    """This process's own health, and with `totals` the figures that all replicas share. It may wait on the database."""
    try:
        with engine.begin() as connection:
            families, up = list(_totals(connection)) if totals else [], True
    except SQLAlchemyError:
        families, up = [], False
    families.append(GaugeMetricFamily("toolwatch_database_up", "Whether this process reaches the database.", up))
    return generate_latest(_Gathered(families)) + generate_latest(REGISTRY)
