"""How far samples and queues have come."""

from dataclasses import dataclass
from datetime import datetime

from .model import Origin, Queue, Unit


@dataclass(frozen=True)
class SampleSummary:
    id: int
    queue: Queue
    unit: Unit
    origin: Origin
    week: str | None
    filter: dict[str, str]
    seed: int
    drawn_at: datetime
    items: int
    labelled: int


@dataclass(frozen=True)
class SampleProgress:
    id: int
    origin: Origin
    unit: Unit
    week: str | None
    done: int
    total: int


@dataclass(frozen=True)
class Waiting:
    """Items that this reviewer could still be given."""

    values: int
    retries: int
    disagreements: int
