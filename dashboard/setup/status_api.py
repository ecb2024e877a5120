"""How much is stored, and how much still awaits analysis."""

from dataclasses import dataclass

from fastapi import APIRouter

from ...core.calls.queue import backlog
from ...core.calls.rollup_tables import call_counts
from ...core.calls.tally import tally
from ...core.filters import Filter
from ..web.context import current

router = APIRouter(tags=["status"])


@dataclass
class Status:
    calls: int
    pending: int
    backlog_age_seconds: float


@router.get("/status")
def status() -> Status:
    """How many calls are stored. `pending` is 0 exactly when everything acknowledged has been analysed."""
    with current().engine.connect() as connection:
        # In this order, so that a `pending` of 0 comes with the final count.
        waiting = backlog(connection)
        stored = tally(connection, call_counts, Filter(), measures=["calls"])[0]["calls"]
    return Status(stored, waiting.pending, waiting.age_seconds)
