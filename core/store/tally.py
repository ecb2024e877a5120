"""Exact counts for any period: whole buckets from a rollup, and the minutes at either edge from the calls."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from msgspec.structs import replace
from sqlalchemy import BigInteger, Connection, Select, Subquery, cast, func, literal_column, select, union_all

from ..filters import EARLIEST, LATEST, Filter, ceil_time, floor_time, narrowing
from .conditions import conditions
from .rollups import bucket_of, recount
from .tables.rollups import ROLLUPS, Rollup, call_counts, error_counts


def _pieces(start: datetime, end: datetime, grains: Sequence[int]) -> Iterator[tuple[int | None, datetime, datetime]]:
    """Cover the period with the coarsest buckets that fit. What no grain fits has None."""
    if start >= end:
        return
    if not grains:
        yield None, start, end
        return
    *finer, grain = grains
    first = ceil_time(start, grain)
    last = floor_time(end, grain)
    if first >= last:
        yield from _pieces(start, end, finer)
        return
    yield from _pieces(start, first, finer)
    yield grain, first, last
    yield from _pieces(last, end, finer)


def _rollup_filter(rollup: Rollup, where: Filter) -> dict[str, Any] | None:
    """The filter as values of the rollup's dimensions, or None if it narrows by something that the rollup lacks."""
    wanted = narrowing(replace(where, start=None, end=None))
    return (
        {rollup.filters[name]: value for name, value in wanted.items()}
        if wanted.keys() <= rollup.filters.keys()
        else None
    )


def _parts(rollup: Rollup, where: Filter, step: int | None) -> tuple[list[Select[Any]], list[Select[Any]]]:
    """What the rollup holds of the period, and what must be counted from the calls."""
    dimensions = _rollup_filter(rollup, where)
    grains = [] if dimensions is None else [grain for grain in rollup.grains if not step or step % grain == 0]
    table, kept, edges = rollup.table, list[Select[Any]](), list[Select[Any]]()
    start, end = where.start or EARLIEST, where.end or LATEST
    for grain, first, last in list(_pieces(start, end, grains)) or [(None, start, start)]:
        if grain is None:
            own = [
                rollup.dimensions[name] == getattr(where, field)
                for field, name in rollup.filters.items()
                if getattr(where, field) is not None
            ]
            edge = conditions(replace(where, start=first, end=last, **dict.fromkeys(rollup.filters)))
            edges.append(recount(rollup, step or rollup.grains[0]).where(*edge, *own))
        else:
            kept.append(
                select(table.c.bucket, *(table.c[name] for name in (*rollup.dimensions, *rollup.measures))).where(
                    table.c.grain == grain,
                    table.c.bucket >= first,
                    table.c.bucket < last,
                    *(table.c[name] == value for name, value in (dimensions or {}).items()),
                )
            )
    return kept, edges


def counted(rollup: Rollup, where: Filter, step: int | None = None) -> Subquery:
    """Rows of `bucket`, dimensions and measures, to be summed. No row spans two steps of that many seconds."""
    kept, edges = _parts(rollup, where, step)
    return union_all(*kept, *edges).subquery()


def tally(
    connection: Connection,
    rollup: Rollup,
    where: Filter,
    *,
    by: Sequence[str] = (),
    step: int | None = None,
    measures: Sequence[str] = (),
    tools: Collection[str] | None = None,
) -> list[dict[str, Any]]:
    """The measures (by default all), summed for each combination of `by`, and for each `bucket` if given a step.

    With nothing to group by there is exactly one row. A filter that the rollup lacks is counted from the calls,
    which is slow over a long period. `tools` narrows to several tools at once.
    """
    positions = [literal_column(str(position + 1)) for position in range(bool(step) + len(by))]

    def summed(parts: Sequence[Select[Any]], only: Collection[str] | None = None) -> Select[Any]:
        rows = union_all(*parts).subquery()
        groups = [*([bucket_of(rows.c.bucket, step).label("bucket")] if step else []), *(rows.c[name] for name in by)]
        sums = [
            cast(func.coalesce(func.sum(rows.c[name]), 0), BigInteger).label(name)
            for name in measures or rollup.measures
        ]
        return select(*groups, *sums).where(*([] if only is None else [rows.c.tool.in_(only)])).group_by(*positions)

    kept, edges = _parts(rollup, where, step)
    query = summed(kept or edges, tools)
    if kept and edges:
        # The rollup is summed apart, or Citus would copy all its rows to a file to unite them with the shards'.
        query = summed([select(query.cte().prefix_with("MATERIALIZED")), summed(edges, tools)])
    result = connection.execute(query.order_by(*positions))
    names = tuple(result.keys())
    return [dict(zip(names, row, strict=True)) for row in result.all()]


class Counting(NamedTuple):
    """Where a filter's calls are counted. Unless it is `exact`, the count may be higher than the truth."""

    rollup: Rollup
    measure: str
    where: Filter
    exact: bool


def counting_of(where: Filter) -> Counting:
    """The rollup and measure that come closest to the filter."""
    further = {
        name: value for name, value in narrowing(where).items() if name not in ("start", "end", *call_counts.filters)
    }
    rollup = next((one for one in ROLLUPS if further.keys() & one.filters.keys()), call_counts)
    rest = {name: value for name, value in further.items() if name not in rollup.filters}
    named = {"outcome": where.outcome, "recovery": where.recovery, "failure": f"failure_{where.failure}"}
    measures = [named.get(name, name) for name, value in rest.items() if value is not False]
    measure = next((one for one in reversed(measures) if one in rollup.measures), None)
    # One call can break two rules for one parameter, or one rule for two, so only both together count calls.
    once_each = rollup is not error_counts or None not in (where.parameter, where.rule)
    exact = once_each and len(rest) == bool(measure)
    return Counting(rollup, measure or "calls", replace(where, **dict.fromkeys(rest)), exact)
