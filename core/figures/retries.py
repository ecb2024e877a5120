"""Pairs of tools that the model confuses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace
from sqlalchemy import Connection

from ..calls.rollup_tables import retry_counts
from ..calls.tally import tally
from ..filters import Filter
from ..periods import Axis, coarser
from ..review.store import expected_pairs
from .counts import Tool, calls_by_tool, ranked_rows, trends


@dataclass
class Pair:
    """The calls of `tool` that the model replaced with a call of `replacement`."""

    service: str
    tool: str
    replacement: str
    calls: int
    wasted_ms: int
    tool_calls: int
    expected: bool  # a reviewer has said that this is how the two are meant to be used

    @property
    def names(self) -> tuple[str, str, str]:
        return self.service, self.tool, self.replacement


def pairs_of(connection: Connection, where: Filter, totals: Mapping[Tool, int]) -> list[Pair]:
    """The worst first."""
    expected = expected_pairs(connection)
    rows = ranked_rows(connection, retry_counts, where, ["replacement"], totals)
    return [Pair(**row, expected=(row["service"], row["tool"], row["replacement"]) in expected) for row in rows]


def pairs_around(connection: Connection, where: Filter, totals: Mapping[Tool, int]) -> list[Pair]:
    """The pairs that the filter's tool is on either side of, apart from the expected ones."""
    others = replace(where, tool=None, version=None, replacement=where.tool)
    arriving = pairs_of(connection, others, {})
    totals = {
        **totals,
        **calls_by_tool(connection, replace(others, replacement=None), {pair.tool for pair in arriving}),
    }
    for pair in arriving:
        pair.tool_calls = max(pair.calls, totals.get((pair.service, pair.tool), 0))
    return [pair for pair in (*pairs_of(connection, where, totals), *arriving) if not pair.expected]


def pair_trends(
    connection: Connection, where: Filter, axis: Axis, pairs: Sequence[Pair]
) -> dict[tuple[str, ...], list[int]]:
    return trends(
        connection, retry_counts, where, coarser(axis), ["replacement"], ["calls"], {pair.tool for pair in pairs}
    )


def retries_over_time(connection: Connection, where: Filter, axis: Axis, without: Sequence[Pair]) -> list[int]:
    found = {
        row["bucket"]: row["calls"]
        for row in tally(connection, retry_counts, where, step=axis.step, measures=["calls"])
    }
    counts = [found.get(bucket, 0) for bucket in axis.buckets]
    if without:
        own = trends(connection, retry_counts, where, axis, ["replacement"], ["calls"], {pair.tool for pair in without})
        for left_out in (own[pair.names] for pair in without if pair.names in own):
            counts = [max(0, count - less) for count, less in zip(counts, left_out, strict=True)]
    return counts
