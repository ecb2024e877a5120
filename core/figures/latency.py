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
    holding = (order[bisect_left(running, share * running[-1])] for share in (0.5, 0.9, 0.95, 0.99))
    return Latency(model, running[-1], *(round(LATENCY_BASE ** (band + 0.5), 1) for band in holding))


def latencies_of(connection: Connection, where: Filter) -> list[Latency]:
    """For all models together, then for each."""
    bands: dict[str | None, Counter[int]] = defaultdict(Counter)
    for row in tally(connection, latency_counts, where, by=["model", "band"]):
        for model in (None, row["model"]):
            bands[model][row["band"]] += row["calls"]
    return [_latency(model, counts) for model, counts in bands.items()]
