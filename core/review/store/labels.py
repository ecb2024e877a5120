"""Labels with their history, and the state of an item that follows from them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, exists, func, select, update
from sqlalchemy.dialects.postgresql import insert

from ...errors import UserError
from ...filters import Filter
from ..correction_tables import labels_to_apply
from ..labels import Item, Label, NoSuchItem, PastLabel
from ..model import Judgement, Queue, Vote, is_disputed
from ..tables import items, labels
from .items import item_conditions, snapshot_from


def load_votes(connection: Connection, *conditions: ColumnElement[bool]) -> dict[int, list[Vote]]:
    query = select(labels.c.item, labels.c.action, labels.c.rows, labels.c.settles).join_from(labels, items)
    votes = defaultdict(list)
    for item, action, rows, settles in connection.execute(
        query.where(labels.c.stands, *conditions).order_by(labels.c.id)
    ):
        votes[item].append(Vote(action, tuple(rows), settles))
    return votes


def _past_label(label: Row[Any], names: Sequence[str]) -> PastLabel:
    return PastLabel(
        **{name: getattr(label, name) for name in ("id", "reviewer", "action", "rows", "note", "settles", "stands")},
        parameters=[names[int(row)] for row in label.rows],
        right_values={int(row): value for row, value in label.right_values.items()},
        created_at=label.created_at,
    )


def load_items(connection: Connection, ids: Sequence[int]) -> list[Item]:
    """In the order asked for, without those that do not exist."""
    history = defaultdict(list)
    for label in connection.execute(select(labels).where(labels.c.item.in_(ids)).order_by(labels.c.id)):
        history[label.item].append(label)
    plain = ("id", "queue", "call", "time", "service", "tool", "flagged", "wanted", "open", "disputed")
    found = {}
    for row in connection.execute(select(items).where(items.c.id.in_(ids))):
        snapshot = snapshot_from(row.snapshot) if row.snapshot else None
        names = [value.parameter for value in snapshot.call.values] if snapshot else row.parameters
        found[row.id] = Item(
            **{name: getattr(row, name) for name in plain},
            picked=row.picked_at is not None,
            history=[_past_label(label, names) for label in history[row.id]],
            snapshot=snapshot,
        )
    return [found[item] for item in ids if item in found]


def labelled_items(
    connection: Connection,
    reviewer: str,
    scope: Filter,
    *,
    queue: Queue | None = None,
    judgement: Judgement | None = None,
    disputed: bool = False,
    before: int | None = None,
    limit: int = 50,
) -> tuple[list[Item], int | None]:
    """The most recently labelled first, without those that await this reviewer's opinion; and the next `before`."""
    latest = func.max(labels.c.id)
    query = select(labels.c.item, latest).join_from(labels, items).group_by(labels.c.item)
    query = query.where(
        labels.c.stands, ~items.c.open | items.c.labelled_by.contains([reviewer]), *item_conditions(scope)
    )
    if queue:
        query = query.where(items.c.queue == queue)
    if disputed:
        query = query.where(items.c.disputed)
    if judgement:
        query = query.where(labels.c.action == judgement)
    if before is not None:
        query = query.having(latest < before)
    rows = connection.execute(query.order_by(latest.desc()).limit(limit + 1)).all()
    page = load_items(connection, [item for item, _ in rows[:limit]])
    return page, rows[limit - 1][1] if len(rows) > limit else None


def _check(label: Label, item: Row[Any]) -> None:
    if label.action != "wrong" and (label.rows or label.right_values):
        raise UserError("only a wrong call has wrong rows or right values")
    # The right value of a retry, which has no rows, is the right tool.
    if not all(0 <= row < len(item.parameters) for row in label.rows):
        raise UserError(f"rows are counted from 0, and this item has {len(item.parameters)}")
    if not set(label.right_values) <= (set(label.rows) if item.queue == "values" else {0}):
        raise UserError("a right value belongs to one of the wrong rows, or for a retry to row 0")
    if label.settles and item.reviewers < 2 and label.action not in ("skip", "undo"):
        raise UserError("only an item with two labels can be settled")


def _refresh(connection: Connection, item: Row[Any], reviewer: str, skipped: bool) -> None:
    votes = load_votes(connection, items.c.id == item.id)[item.id]
    standing = select(labels.c.reviewer).where(labels.c.item == item.id, labels.c.stands, ~labels.c.settles)
    reviewers = list(connection.scalars(standing))
    other_skippers = [name for name in item.skipped_by if name != reviewer]
    state = {
        "labelled_by": reviewers,
        "skipped_by": [*other_skippers, reviewer] if skipped else other_skippers,
        "open": item.has_text and len(reviewers) < item.wanted,
        "disputed": item.has_text and is_disputed(votes),
    }
    connection.execute(update(items).where(items.c.id == item.id).values(state))


def save_label(
    connection: Connection, item_id: int, reviewer: str, label: Label, *, desk: str = "", token: str | None = None
) -> None:
    """Record it in place of the reviewer's earlier one. It needs no reservation: a late label is still a label."""
    columns = [items.c[name] for name in ("id", "queue", "parameters", "wanted", "skipped_by")]
    facts = items.c.snapshot.is_not(None).label("has_text"), func.cardinality(items.c.labelled_by).label("reviewers")
    item = connection.execute(
        select(*columns, *facts).where(items.c.id == item_id).with_for_update(key_share=True)
    ).first()
    if item is None:
        raise NoSuchItem(item_id)
    if token is not None and connection.scalar(select(exists().where(labels.c.token == token))):
        return
    _check(label, item)
    if label.action != "skip":
        # There is one settlement, whoever made it. A reviewer who changes their own label reopens the question.
        outdated = labels.c.settles if label.settles else labels.c.settles | (labels.c.reviewer == reviewer)
        connection.execute(update(labels).where(labels.c.item == item_id, outdated).values(stands=False))
    texts = {str(row): value for row, value in label.right_values.items() if item.has_text}
    connection.execute(
        insert(labels).values(
            item=item_id,
            token=token,
            reviewer=reviewer,
            action=label.action,
            settles=label.settles,
            stands=label.action not in ("skip", "undo"),
            rows=sorted(set(label.rows)),
            right_values=texts,
            note=label.note if item.has_text else "",
        )
    )
    _refresh(connection, item, reviewer, skipped=label.action == "skip")
    if label.action != "skip":
        # An update locks a row that is already there, so that nobody takes it away without seeing this label.
        to_apply = insert(labels_to_apply).values(item=item_id)
        connection.execute(to_apply.on_conflict_do_update(index_elements=["item"], set_={"item": item_id}))
    if label.action != "undo":
        own = (items.c.id == item_id, items.c.held_by == desk)
        connection.execute(update(items).where(*own).values(held_by=None, held_until=None))
