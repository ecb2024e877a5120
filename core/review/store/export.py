"""Labels with all that a regression case needs."""

from collections.abc import Iterator, Mapping
from typing import Any, get_args

from sqlalchemy import Connection, Engine, func, select

from ...calls.export import record_of
from ...filters import Filter
from ..model import Queue, Snapshot
from ..tables import draws, items, labels
from .items import item_conditions, present_ids
from .labels import Item, PastLabel, load_items
from .results import weighted_items

LABEL_FIELDS = (
    *("id", "item", "queue", "call", "time", "service", "conversation", "call_id", "model", "tool"),
    *("label", "parameters", "right_values", "note", "reviewer", "labelled_at", "settles", "final"),
    *("flagged", "hand_picked", "chance", "weight"),
    *("arguments", "values", "replacement", "messages", "schema"),
)
_BATCH = 50  # labels; each brings a conversation


def messages_of(snapshot: Snapshot) -> list[dict[str, Any]]:
    """`reviewed` marks the call itself and its result."""
    return [
        {"role": line.role, "text": line.text, "tool": line.tool or None, "reviewed": line.call == snapshot.call.id}
        for line in snapshot.messages
    ]


def schema_of(snapshot: Snapshot) -> dict[str, Any] | None:
    tool = snapshot.definition
    return tool and {"name": tool.name, "description": tool.description, "parameters": tool.parameters}


def _content(snapshot: Snapshot) -> dict[str, Any]:
    call = record_of(snapshot.call)
    copied = ("conversation", "call_id", "model", "tool", "arguments", "values", "replacement")
    return {**{name: call[name] for name in copied}, "messages": messages_of(snapshot), "schema": schema_of(snapshot)}


def _record(item: Item, label: PastLabel, call: str, chance: float | None, weight: float) -> dict[str, Any]:
    standing = [other for other in item.history if other.stands]
    settled = any(other.settles for other in standing)
    agreed = len({(other.action, tuple(other.rows)) for other in standing}) == 1
    names = dict(zip(label.rows, label.parameters, strict=True))
    counts = label.settles or not settled
    return dict.fromkeys(LABEL_FIELDS) | {
        "id": label.id,
        "item": item.id,
        "queue": item.queue,
        "call": call,
        "time": item.time,
        "service": item.service,
        "tool": item.tool,
        "label": label.action,
        "parameters": label.parameters,
        "right_values": [
            {"row": row if row in names else None, "parameter": names.get(row), "value": value}
            for row, value in label.right_values.items()
        ],
        "note": label.note,
        "reviewer": label.reviewer,
        "labelled_at": label.created_at,
        "settles": label.settles,
        "final": label.settles if settled else agreed and label is standing[0],
        "flagged": item.flagged,
        "hand_picked": item.picked,
        "chance": chance,
        "weight": weight / (1 if settled else len(standing)) if counts else 0,
        **(_content(item.snapshot) if item.snapshot else {}),
    }


def _batch(
    connection: Connection, where: Filter, after: int, weights: Mapping[int, float]
) -> tuple[int, list[dict[str, Any]]]:
    query = (
        select(labels.c.id, labels.c.item, items.c.trace_id)
        .join_from(labels, items)
        .where(labels.c.stands, labels.c.id > after, *item_conditions(where))
    )
    rows = connection.execute(query.order_by(labels.c.id).limit(_BATCH)).all()
    loaded = {item.id: item for item in load_items(connection, [row.item for row in rows])}
    renamed = present_ids(connection, {row.trace_id for row in rows})
    first = select(draws.c.item, func.array_agg(draws.c.chance).aggregate_order_by(draws.c.sample))
    drawn = connection.execute(first.where(draws.c.item.in_(list(loaded))).group_by(draws.c.item))
    chances = {item: own[0] for item, own in drawn}
    records = [
        _record(item, label, renamed.get(item.call, item.call), chances.get(item.id), weights.get(item.id, 0))
        for row in rows
        if (item := loaded.get(row.item))
        for label in item.history
        if label.id == row.id and label.stands
    ]
    return (rows[-1].id if rows else 0), records


def export_labels(engine: Engine, where: Filter) -> Iterator[dict[str, Any]]:
    """Every label that stands, oldest first. A filter that review does not know is refused at once."""
    item_conditions(where)
    with engine.connect() as connection:
        weighted = [item for queue in get_args(Queue) for item in weighted_items(connection, where, queue)]
    weights = {item.case.id: item.labelled for item in weighted}

    def records(after: int = 0) -> Iterator[dict[str, Any]]:
        while True:
            with engine.connect() as connection:
                after, batch = _batch(connection, where, after, weights)
            yield from batch
            if not after:
                return

    return records()
