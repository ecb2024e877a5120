"""Exact counts for any period: whole buckets from a rollup, and the minutes at either edge from the calls."""

import dataclasses
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec.structs import replace
from sqlalchemy import (
    BigInteger,
    Connection,
    Select,
    Subquery,
    Table,
    bindparam,
    cast,
    func,
    literal_column,
    select,
    union_all,
)

from ..db.bulk import among
from ..filters import EARLIEST, LATEST, Filter, ceil_time, floor_time, narrowing
from .conditions import conditions
from .rollup_tables import ROLLUPS, Rollup, call_counts, error_counts, flag_counts
from .rollups import bucket_of, recount
from .tables import calls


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


class _QueryShape(NamedTuple):
    """All that a count's SQL depends on. The period's times and the dimensions' values are bound to it."""

    table: Table
    grains: tuple[int | None, ...]  # of the period's pieces
    narrowed: tuple[str, ...]  # dimensions
    rest: Filter  # what the rollup lacks
    step: int | None


def _shape(rollup: Rollup, where: Filter, step: int | None) -> tuple[_QueryShape, dict[str, Any]]:
    """The shape of a count's query, and the values to bind to it."""
    own = {rollup.filters[field]: value for field, value in narrowing(where).items() if field in rollup.filters}
    rest = replace(where, start=None, end=None, **dict.fromkeys(rollup.filters))
    grains = [] if narrowing(rest) else [grain for grain in rollup.grains if not step or step % grain == 0]
    start, end = where.start or EARLIEST, where.end or LATEST
    pieces = list(_pieces(start, end, grains)) or [(None, start, start)]
    values = dict(own)
    for at, (_, first, last) in enumerate(pieces):
        values |= {f"start_{at}": first, f"end_{at}": last}
    return _QueryShape(rollup.table, tuple(grain for grain, *_ in pieces), tuple(own), rest, step), values


def _parts(shape: _QueryShape, columns: Collection[str]) -> tuple[list[Select[Any]], list[Select[Any]]]:
    """What the rollup holds of the period, and what must be counted from the calls."""
    table, rollup = shape.table, next(one for one in ROLLUPS if one.table is shape.table)
    dimensions = {name: value for name, value in rollup.dimensions.items() if name in columns}
    measures = {name: value for name, value in rollup.measures.items() if name in columns}
    kept, edges = list[Select[Any]](), list[Select[Any]]()
    for at, grain in enumerate(shape.grains):
        if grain is None:
            part = recount(
                dataclasses.replace(rollup, dimensions=dimensions, measures=measures), shape.step or rollup.grains[0]
            )
            part, time, source = part.where(*conditions(shape.rest)), calls.c.time, rollup.dimensions
        else:
            part = select(table.c.bucket, *(table.c[name] for name in (*dimensions, *measures)))
            part, time, source = part.where(table.c.grain == literal_column(str(grain))), table.c.bucket, table.c
        part = part.where(time >= bindparam(f"start_{at}"), time < bindparam(f"end_{at}"))
        part = part.where(*(source[name] == bindparam(name) for name in shape.narrowed))
        (edges if grain is None else kept).append(part)
    return kept, edges


def counted(rollup: Rollup, where: Filter, step: int | None = None) -> Subquery:
    """Rows of `bucket`, dimensions and measures, to be summed. No row spans two steps of that many seconds."""
    shape, values = _shape(rollup, where, step)
    kept, edges = _parts(shape, (*rollup.dimensions, *rollup.measures))
    return union_all(*kept, *edges).params(values).subquery()


@lru_cache(maxsize=500)  # building a statement takes longer than running it
def _statement(shape: _QueryShape, by: tuple[str, ...], measures: tuple[str, ...], some_tools: bool) -> Select[Any]:
    step = shape.step
    positions = [literal_column(str(position + 1)) for position in range(bool(step) + len(by))]

    def summed(parts: Sequence[Select[Any]], narrow: bool = False) -> Any:
        rows = union_all(*parts).subquery()
        groups = [*([bucket_of(rows.c.bucket, step).label("bucket")] if step else []), *(rows.c[name] for name in by)]
        sums = [cast(func.coalesce(func.sum(rows.c[name]), 0), BigInteger).label(name) for name in measures]
        query = select(*groups, *sums).group_by(*positions)
        return query.where(among(rows.c.tool, (), "tools")) if narrow else query

    kept, edges = _parts(shape, {*by, *measures, *(["tool"] if some_tools else [])})
    query = summed(kept or edges, some_tools)
    if kept and edges:
        # The rollup is summed apart, or Citus would copy all its rows to a file to unite them with the shards'.
        query = summed([select(query.cte().prefix_with("MATERIALIZED")), summed(edges, some_tools)])
    return query.order_by(*positions)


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
    shape, values = _shape(rollup, where, step)
    statement = _statement(shape, tuple(by), tuple(measures or rollup.measures), tools is not None)
    result = connection.execute(statement, values if tools is None else {**values, "tools": list(tools)})
    names = tuple(result.keys())
    return [dict(zip(names, row, strict=True)) for row in result.all()]


class Counting(NamedTuple):
    """Where a filter's calls are counted. Unless it is `exact`, the count may be higher than the truth."""

    rollup: Rollup
    measure: str
    where: Filter
    exact: bool
    uncounted: list[str]  # the filter's fields that the count leaves out


def _measure_for(where: Filter, field: str) -> str:
    """The name of the measure that would count the calls that one field of the filter picks out."""
    if field == "failure":
        return f"failure_{where.failure}"
    return getattr(where, field) if field in ("outcome", "recovery") else field


def counting_of(where: Filter) -> Counting:
    """The rollup and measure that come closest to the filter."""
    common = ("start", "end", *call_counts.filters)
    further = {field: value for field, value in narrowing(where).items() if field not in common}
    rollup = next((one for one in ROLLUPS if further.keys() & one.filters.keys()), call_counts)
    lacking = {field: value for field, value in further.items() if field not in rollup.filters}

    # A measure can stand in for one of the fields that the rollup lacks.
    countable = [
        field
        for field, value in lacking.items()
        if value is not False and _measure_for(where, field) in rollup.measures
    ]
    measure = _measure_for(where, countable[-1]) if countable else "calls"
    uncounted = [field for field in lacking if field not in countable[-1:]]
    if rollup is flag_counts and None in (where.flag, where.suspect_parameter):
        measure = "calls_of_parameter" if where.flag is None else "calls_of_kind"

    # One call can break two rules for one parameter, or one rule for two, so only both together count calls.
    counts_once = rollup is not error_counts or None not in (where.parameter, where.rule)
    return Counting(rollup, measure, replace(where, **dict.fromkeys(lacking)), counts_once and not uncounted, uncounted)
