"""Pairs of tools where the model gave one up for the other."""

from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from ..calls.rollup_tables import retry_counts
from ..calls.tally import tally
from ..filters import Filter
from .counter import CallCounter, base_calls
from .fallbacks import PairKey
from .model import Rank, ToolKey, rank


@dataclass
class Pair:
    """The calls of `tool` that the model replaced with a call of `replacement`."""

    service: str
    tool: str
    replacement: str
    calls: int
    wasted_ms: int
    tool_calls: int
    expected: bool  # somebody has said that this is how the two are meant to be used
    routine: bool  # nobody has, but the traffic shows it

    @property
    def key(self) -> PairKey:
        return PairKey(self.service, self.tool, self.replacement)

    @property
    def is_fallback(self) -> bool:
        return self.expected or self.routine


def pairs_of(counter: CallCounter, where: Filter, calls_by_tool: Mapping[ToolKey, int]) -> list[Pair]:
    """The worst first."""
    pairs = []
    for row in tally(counter.connection, retry_counts, where, by=PairKey._fields):
        basis = counter.fallbacks.get(PairKey(row["service"], row["tool"], row["replacement"]))
        tool_calls = max(row["calls"], calls_by_tool.get(ToolKey(row["service"], row["tool"]), 0))
        pairs.append(Pair(**row, tool_calls=tool_calls, expected=basis == "expected", routine=basis == "routine"))
    bases = base_calls(calls_by_tool.items())

    def rank_of(pair: Pair) -> Rank:
        return rank(pair.calls, bases.get(ToolKey(pair.service, pair.tool), pair.tool_calls))

    return sorted(pairs, key=rank_of, reverse=True)


def pairs_arriving(counter: CallCounter, where: Filter) -> list[Pair]:
    """The pairs in which the filter's tool is the replacement, without the fallbacks."""
    any_tool = replace(where, tool=None, version=None)
    pairs = [pair for pair in pairs_of(counter, replace(any_tool, replacement=where.tool), {}) if not pair.is_fallback]
    if pairs:
        calls = counter.calls_by_tool(any_tool, {pair.tool for pair in pairs})
        for pair in pairs:
            pair.tool_calls = max(pair.calls, calls.get(ToolKey(pair.service, pair.tool), 0))
    return pairs
