"""How long tools take."""

from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import accumulate

from sqlalchemy import Connection

from ..calls.rollup_tables import LATENCY_BASE, latency_counts
from ..calls.tally import tally
from ..filters import Filter


@dataclass
class Latency:
    """Percentiles in milliseconds, each right within 12%."""

    model: str | None  # null for all models together
    calls: int  # those whose duration is known
    p50: float
    p90: float
    p95: float
    p99: float


def _latency(model: str | None, bands: Counter[int]) -> Latency:
    order = sorted(bands)
    running = list(accumulate(bands[band] for band in order))
    calls = running[-1]

    def percentile(share: float) -> float:
        band = order[bisect_left(running, share * calls)]
        return round(LATENCY_BASE ** (band + 0.5), 1)  # the middle of the band

    return Latency(model, calls, percentile(0.5), percentile(0.9), percentile(0.95), percentile(0.99))


def latencies_of(connection: Connection, where: Filter) -> list[Latency]:
    """The percentiles for all models together, then for each."""
    bands: dict[str | None, Counter[int]] = defaultdict(Counter)
    for row in tally(connection, latency_counts, where, by=["model", "band"]):
        for model in (None, row["model"]):
            bands[model][row["band"]] += row["calls"]
    return [_latency(model, counts) for model, counts in bands.items()]
