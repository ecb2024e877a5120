"""What a desk asks for between labels, and what it is told."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from ...core.filters import Filter
from ...core.review.sampling import top_up
from ...core.review.store import reservations
from ...core.review.store.labels import Item, load_items
from ...core.review.store.reservations import Desk, Line, SampleProgress, Turn, Waiting
from ..web.context import current

Token = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{8,64}$")]
ItemId = Annotated[int, Field(ge=1, lt=2**53)]


class Wanted(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    desk: Token
    """Any random name for this tab or program. Items are reserved in it."""
    queue: Line = "values"
    count: int = Field(default=1, ge=0, le=20)
    """How many more items to reserve."""
    holding: list[ItemId] = Field(default=[], max_length=200)
    """Items to stay reserved. The desk's others are released."""
    item: ItemId | None = None
    """One to take first, out of turn."""
    draw: bool = True
    """Draw a sample if the queue is empty."""
    restore_skipped: bool = False


@dataclass
class Standing:
    kept: list[int]  # those of `holding` that no other desk has taken
    samples: list[SampleProgress]
    waiting: Waiting
    skipped: int
    reserved_for_seconds: float


def desk_named(name: str) -> Desk:
    context = current()
    context.require("reviewer")
    # The reviewer's name is part of it, so nobody can release another person's items.
    return Desk(f"{name} {context.user}", context.user, timedelta(minutes=context.settings.review_reservation_minutes))


def take_turns(wanted: Wanted, scope: Filter) -> tuple[list[tuple[Item, int | None]], Standing]:
    """Newly reserved items, each with the sample that it is served from."""
    context, desk, line = current(), desk_named(wanted.desk), wanted.queue
    with context.engine.begin() as connection:
        kept = reservations.keep(connection, desk, wanted.holding)
        if wanted.restore_skipped:
            reservations.restore_skipped(connection, desk.reviewer, line, scope)
        turns = (
            [Turn(wanted.item, None)] if wanted.item and reservations.take_item(connection, desk, wanted.item) else []
        )
        turns += reservations.take(connection, desk, line, scope, max(0, wanted.count - len(turns)))
    dry = len(turns) < wanted.count and not (kept or wanted.item or any(turn.sample for turn in turns))
    if wanted.draw and dry and line != "disagreements":
        top_up(context.engine, context.settings, line, scope)
        with context.engine.begin() as connection:
            turns += reservations.take(connection, desk, line, scope, wanted.count - len(turns))
    sample_of = dict(turns)
    with context.engine.connect() as connection:
        items = [(item, sample_of[item.id]) for item in load_items(connection, list(sample_of)) if item.snapshot]
        return items, Standing(
            kept,
            reservations.progress(connection, desk, line, scope),
            reservations.waiting(connection, desk.reviewer, scope),
            reservations.count_skipped(connection, desk.reviewer, line, scope),
            desk.hold_for.total_seconds(),
        )
