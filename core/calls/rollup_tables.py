"""Counts of calls by time bucket. Each rollup is defined once, as expressions over `calls`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    FromClause,
    Index,
    Integer,
    Table,
    Uuid,
    cast,
    column,
    func,
    true,
)
from sqlalchemy.dialects.postgresql import JSONB

from ..db.metadata import Moment, Name, metadata
from ..model import Failure, Gap, Outcome, Recovery
from .tables import COUNTED_AS_FLAGGED, COUNTED_AS_REPLACED, FAILED, FLAGGED, HAS_FLAGS, REPLACED, SUSPECT, calls

# The grains, in seconds.
FIVE_MINUTES = 300
HOUR = 3600
DAY = 86400

SLOW_MS = 15_000
LATENCY_BASE = 1.25  # band n holds durations from 1.25^n ms, so a percentile is right within 12%

Expressions = Mapping[str, ColumnElement[Any]]


@dataclass(frozen=True)
class Rollup:
    """A table of counts, and the expressions over `calls` that fill it."""

    table: Table
    grains: tuple[int, ...]  # seconds, finest first
    source: FromClause
    condition: ColumnElement[bool]
    dimensions: Expressions
    measures: Expressions  # `calls` is zero only when nothing is left in the row
    filters: Mapping[str, str]  # the dimension that each field of a `Filter` narrows


def _rollup(
    name: str,
    dimensions: Expressions,
    measures: Expressions,
    *,
    source: FromClause = calls,
    condition: ColumnElement[bool] = true(),  # noqa: B008
    grains: tuple[int, ...] = (FIVE_MINUTES, HOUR, DAY),
    filters: Mapping[str, str] | None = None,
) -> Rollup:
    """Define a rollup and its table, with the dimensions that all rollups share added."""
    common = {
        "service": calls.c.service,
        "environment": calls.c.environment,
        "model": func.coalesce(calls.c.model, ""),
        "release": calls.c.release,
        "tool": calls.c.tool_group,
        "version": calls.c.version,
        "imported": calls.c.imported,
    }
    dimensions = {**common, **dimensions}
    table = Table(
        name,
        metadata,
        Column("grain", Integer, primary_key=True),
        Column("bucket", Moment, primary_key=True),
        Column("key", Uuid, primary_key=True),  # a digest of the dimensions
        *(Column(key, _storage_type(value), nullable=False) for key, value in dimensions.items()),
        *(Column(key, BigInteger, nullable=False) for key in measures),
        Index(None, "tool", "grain", "bucket"),
    )
    common_filters = {dimension: dimension for dimension in common}
    return Rollup(table, grains, source, condition, dimensions, measures, common_filters | dict(filters or {}))


def _storage_type(expression: ColumnElement[Any]) -> Any:
    return Name if expression.type.python_type is str else expression.type


def _count(condition: ColumnElement[bool]) -> ColumnElement[int]:
    return func.count().filter(condition)


def _total(milliseconds: ColumnElement[float]) -> ColumnElement[int]:
    return cast(func.coalesce(func.sum(cast(milliseconds, BigInteger)), 0), BigInteger)


_recoveries = {recovery: _count(calls.c.recovery == recovery) for recovery in get_args(Recovery)}
_fault = func.jsonb_array_elements(calls.c.faults).table_valued(column("value", JSONB), name="fault")
_flag = func.jsonb_array_elements(calls.c.flag_keys).table_valued(column("value", JSONB), name="flag")
_log_duration = func.ln(func.greatest(calls.c.duration_ms, 1)) / func.ln(LATENCY_BASE)

call_counts = _rollup(
    "call_counts",
    {},
    {
        "calls": func.count(),
        **{outcome: _count(calls.c.outcome == outcome) for outcome in get_args(Outcome)},
        **{f"failure_{failure}": _count(calls.c.failure == failure) for failure in get_args(Failure)},
        **{f"gap_{gap}": _count(calls.c.gaps.contains([gap])) for gap in get_args(Gap)},
        **_recoveries,
        "accepted": _count(calls.c.accepted),
        "replaced": _count(COUNTED_AS_REPLACED),
        "retries_rejected": _count(REPLACED & ~COUNTED_AS_REPLACED),
        "has_values": _count(calls.c.has_values),
        "flagged": _count(COUNTED_AS_FLAGGED),
        "flags_rejected": _count(FLAGGED & ~COUNTED_AS_FLAGGED),
        "suspect": _count(SUSPECT),
        # A flagged call that failed is counted as a failure, so that the two can be added.
        "silent": _count(calls.c.accepted | (COUNTED_AS_FLAGGED & calls.c.outcome.in_(["ok", "unknown"]))),
        "slow": _count(calls.c.duration_ms > SLOW_MS),
    },
)

error_counts = _rollup(
    "error_counts",
    {"parameter": _fault.c.value[0].astext, "rule": _fault.c.value[1].astext},
    {"calls": func.count(), "accepted": _count(calls.c.accepted), **_recoveries},
    source=calls.join(_fault, true()),
    condition=FAILED,
    filters={"parameter": "parameter", "rule": "rule"},
)

flag_counts = _rollup(
    "flag_counts",
    {"kind": _flag.c.value[0].astext, "parameter": _flag.c.value[1].astext, "basis": _flag.c.value[4].astext},
    {
        "calls": func.count(),
        # Summed over parameters, or over kinds, these count each call once.
        "calls_of_kind": _count(_flag.c.value[2].as_boolean()),
        "calls_of_parameter": _count(_flag.c.value[3].as_boolean()),
    },
    source=calls.join(_flag, true()),
    condition=HAS_FLAGS & _flag.c.value[5].astext.is_(None),
    filters={"flag": "kind", "suspect_parameter": "parameter", "basis": "basis"},
)

retry_counts = _rollup(
    "retry_counts",
    {"replacement": calls.c.replacement},
    {"calls": func.count(), "wasted_ms": _total(calls.c.wasted_ms)},
    condition=COUNTED_AS_REPLACED,
    filters={"replacement": "replacement"},
)

latency_counts = _rollup(
    "latency_counts",
    {"band": cast(func.floor(_log_duration), Integer)},
    {"calls": func.count()},
    condition=calls.c.duration_ms.is_not(None),
    grains=(HOUR, DAY),
)

ROLLUPS = (call_counts, error_counts, flag_counts, retry_counts, latency_counts)
