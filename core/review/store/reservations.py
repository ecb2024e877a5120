"""Hand items to desks, each to one desk at a time, in the order that keeps a half-finished sample random."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, Select, and_, exists, func, null, or_, select, tuple_, update

from ...filters import Filter
from ..model import Worklist
from ..progress import SampleProgress, Waiting
from ..tables import draws, items, samples
from .items import item_conditions


class Desk(NamedTuple):
    """One browser tab, or one program. A person may have several."""

    id: str
    reviewer: str
    hold_for: timedelta


class Turn(NamedTuple):
    item: int
    sample: int | None  # None for a hand-picked item, or a disagreement


def _is_free() -> ColumnElement[bool]:
    return or_(items.c.held_by.is_(None), items.c.held_until <= func.now())


def _needs(worklist: Worklist, reviewer: str) -> ColumnElement[bool]:
    if worklist == "disagreements":
        return items.c.disputed.is_(True)
    return and_(items.c.open, items.c.queue == worklist, ~items.c.labelled_by.contains([reviewer]))


def _awaits(worklist: Worklist, reviewer: str) -> ColumnElement[bool]:
    return _needs(worklist, reviewer) & ~items.c.skipped_by.contains([reviewer])


def _hold(connection: Connection, desk: Desk, *conditions: ColumnElement[bool]) -> list[int]:
    statement = update(items).where(*conditions).values(held_by=desk.id, held_until=func.now() + desk.hold_for)
    return list(connection.scalars(statement.returning(items.c.id)))


def keep(connection: Connection, desk: Desk, holding: Collection[int]) -> list[int]:
    """Renew the desk's hold on these items and release its others. Returns those that are still its own."""
    others = (items.c.held_by == desk.id, items.c.id.not_in(holding))
    connection.execute(update(items).where(*others).values(held_by=None, held_until=None))
    return _hold(connection, desk, items.c.held_by == desk.id, items.c.id.in_(holding)) if holding else []


def take_item(connection: Connection, desk: Desk, item: int) -> bool:
    """Hold one item out of turn, unless another desk has it."""
    return bool(_hold(connection, desk, items.c.id == item, _is_free() | (items.c.held_by == desk.id)))


def _sampled(desk: Desk) -> Select[Any, Any]:
    """Newest sample first. A conversation that another desk has begun is left to it."""
    other_draws, other_items = draws.alias(), items.alias()
    elsewhere = (
        select(other_draws.c.sample, other_draws.c.cluster)
        .join_from(other_draws, other_items, other_draws.c.item == other_items.c.id)
        .where(other_items.c.held_by != desk.id, other_items.c.held_until > func.now())
    )
    return (
        select(items.c.id, draws.c.sample)
        .join_from(items, draws)
        .where(tuple_(draws.c.sample, draws.c.cluster).not_in(elsewhere))
        .order_by(draws.c.sample.desc(), draws.c.position)
    )


def take(connection: Connection, desk: Desk, worklist: Worklist, scope: Filter, count: int) -> list[Turn]:
    """Hold up to `count` more items: hand-picked ones first, then each sample in its order."""
    within = item_conditions(scope)
    if worklist == "disagreements":
        sources = [select(items.c.id, null()).where(*within).order_by(items.c.id)]
    else:
        picked = select(items.c.id, null()).where(items.c.picked_at.is_not(None), *within)
        sources = [picked.order_by(items.c.picked_at.desc()), _sampled(desk).where(*within)]
    turns: dict[int, Turn] = {}
    for source in sources:
        query = source.where(_awaits(worklist, desk.reviewer), _is_free(), items.c.id.not_in(list(turns)))
        for item, sample in connection.execute(
            query.limit(count - len(turns)).with_for_update(of=items, skip_locked=True, key_share=True)
        ):
            turns.setdefault(item, Turn(item, sample))
    if turns:
        _hold(connection, desk, items.c.id.in_(list(turns)))
        unlabelled = exists().where(items.c.id == draws.c.item, func.cardinality(items.c.labelled_by) == 0)
        served = tuple_(draws.c.item, draws.c.sample).in_([turn for turn in turns.values() if turn.sample])
        connection.execute(update(draws).where(served, unlabelled).values(served_under=msgspec.to_builtins(scope)))
    return list(turns.values())


def progress(connection: Connection, desk: Desk, worklist: Worklist, scope: Filter) -> list[SampleProgress]:
    """For each sample that the desk is at: how much of it, within the filter, no longer waits for this reviewer."""
    held = connection.scalars(select(draws.c.sample).join(items).where(items.c.held_by == desk.id).distinct()).all()
    about = (samples.c.id, samples.c.origin, samples.c.unit, samples.c.week)
    query = (
        select(*about, func.count().filter(~_awaits(worklist, desk.reviewer)), func.count())
        .select_from(samples.join(draws).join(items))
        .where(samples.c.id.in_(held), *item_conditions(scope))
        .group_by(samples.c.id)
    )
    return [SampleProgress(*row) for row in connection.execute(query)]


def waiting(connection: Connection, reviewer: str, scope: Filter) -> Waiting:
    counts = [func.count().filter(_awaits(worklist, reviewer)) for worklist in ("values", "retries", "disagreements")]
    query = select(*counts).where(items.c.open | items.c.disputed, *item_conditions(scope))
    return Waiting(*connection.execute(query).one())


def _skipped(worklist: Worklist, reviewer: str, scope: Filter) -> list[ColumnElement[bool]]:
    return [_needs(worklist, reviewer), items.c.skipped_by.contains([reviewer]), *item_conditions(scope)]


def count_skipped(connection: Connection, reviewer: str, worklist: Worklist, scope: Filter) -> int:
    return connection.execute(select(func.count()).where(*_skipped(worklist, reviewer, scope))).scalar_one()


def restore_skipped(connection: Connection, reviewer: str, worklist: Worklist, scope: Filter) -> None:
    others = func.array_remove(items.c.skipped_by, reviewer)
    connection.execute(update(items).where(*_skipped(worklist, reviewer, scope)).values(skipped_by=others))
