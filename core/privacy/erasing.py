"""Remove a conversation or a user from every table."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import msgspec
from sqlalchemy import Connection, Engine, delete, func, select, text, update

from ..access import audit
from ..calls.facts import delete_facts
from ..calls.links import links_at
from ..calls.queue import backlog, enqueue
from ..calls.tables import calls, links, queue, traces
from ..calls.traces import replace_traces, span_of_calls
from ..db.bulk import among, by_column, insert_many
from ..db.locks import lock_traces
from ..db.packing import unpack
from ..errors import UserError
from ..jsontext import storable
from ..model import Trace
from ..review.store import count_items, erase_items
from .erasures import Subject, digest_of
from .tables import erasures

Kind = Literal["conversation", "user"]

BATCH = 300  # traces in one transaction, so that workers are not held up
_LONGEST_ID = 200  # the collector stores no more of one
_LABELS: dict[Kind, str] = {"conversation": "conversation", "user": "user_id"}
_trace_decoder = msgspec.msgpack.Decoder(Trace)


@dataclass
class Extent:
    """What goes, or went."""

    traces: int
    calls: int
    review_items: int
    first_call: datetime | None
    last_call: datetime | None
    pending: int  # queued traces of anybody: workers drop those that belong to the subject


@dataclass
class _Found:
    own: set[str]
    touched: set[str]  # other people's traces that were assembled together with these, and so may quote them


def subject_of(conversation: str | None, user: str | None) -> tuple[Kind, str]:
    if (conversation is None) == (user is None) or not (name := conversation or user or "").strip():
        raise UserError("name either one conversation or one user")
    return "user" if conversation is None else "conversation", storable(name[:_LONGEST_ID])


def _be_patient(connection: Connection) -> None:
    """No index leads from a user to calls or from a trace to links: ingest would pay for it all day."""
    connection.execute(text("set local statement_timeout = '10min'"))


def _labelled(connection: Connection, kind: Kind, name: str) -> set[str]:
    found: set[str] = set()
    for table in (traces, calls):
        found.update(connection.scalars(select(table.c.trace_id).distinct().where(table.c[_LABELS[kind]] == name)))
    if kind == "user":
        # Turns without a user id, in conversations that no other user has part in.
        joined = set(connection.scalars(select(traces.c.conversation).where(traces.c.user_id == name))) - {None}
        others = select(traces.c.conversation).distinct().where(traces.c.user_id != name)
        joined.difference_update(connection.scalars(others.where(among(traces.c.conversation, joined))))
        found.update(connection.scalars(select(traces.c.trace_id).where(among(traces.c.conversation, joined))))
    return found


def _neighbours(connection: Connection, trace_ids: Collection[str]) -> dict[str, bool]:
    """The traces that these are linked to, and whether one ran a call that the other requested."""
    own = connection.execute(select(links.c.key, links.c.offered).distinct().where(among(links.c.trace_id, trace_ids)))
    facing = {(key, not offered) for key, offered in own}
    posted = links_at(connection, {key for key, _ in facing})
    found: dict[str, bool] = {}
    for time, other in (link for side in facing for link in posted.get(side, ())):
        found[other] = found.get(other, False) or not time
    successors = select(traces.c.continued_in).where(among(traces.c.trace_id, trace_ids))
    return found | {other: True for other in connection.scalars(successors) if other}


def _find(connection: Connection, kind: Kind, name: str) -> _Found:
    """The subject's traces, and those without a label that continue them: a history repeats what was said."""
    _be_patient(connection)
    found = _Found(_labelled(connection, kind, name), set())
    fresh = set(found.own)
    while fresh:
        near = _neighbours(connection, fresh)
        rows = select(traces.c.trace_id, traces.c[_LABELS[kind]], traces.c.body)
        rows = rows.where(among(traces.c.trace_id, near.keys() - found.own), ~traces.c.expired)
        fresh = set()
        for other, label, body in connection.execute(rows):
            by_time_alone = not near[other] and body is not None and unpack(body, _trace_decoder).inferred
            (found.touched if label or by_time_alone else fresh).add(other)
        found.own |= fresh
    found.touched -= found.own
    return found


def _extent(connection: Connection, found: _Found) -> Extent:
    count, first, last = span_of_calls(connection, found.own)
    items = count_items(connection, found.own | found.touched)
    return Extent(len(found.own), count, items, first, last, backlog(connection).pending)


def preview(engine: Engine, kind: Kind, name: str) -> Extent:
    with engine.begin() as connection:
        return _extent(connection, _find(connection, kind, name))


def remember(connection: Connection, digests: Collection[str]) -> None:
    if digests:
        rows = by_column((digest,) for digest in sorted(digests))
        connection.execute(insert_many([erasures.c.digest]).on_conflict_do_nothing(), rows)


def _locked_batches(engine: Engine, trace_ids: Collection[str]) -> Iterator[tuple[Connection, list[str]]]:
    ordered = sorted(trace_ids)
    for start in range(0, len(ordered), BATCH):
        with engine.begin() as connection:
            _be_patient(connection)
            lock_traces(connection, batch := ordered[start : start + BATCH])
            yield connection, batch


def erase_traces(engine: Engine, trace_ids: Collection[str]) -> None:
    for connection, batch in _locked_batches(engine, trace_ids):
        subjects: list[Subject] = [("trace", trace_id) for trace_id in batch]
        remember(connection, [digest_of(subject) for subject in subjects])
        erase_items(connection, batch)
        delete_facts(connection, batch)
        connection.execute(delete(traces).where(among(traces.c.trace_id, batch)))
        replace_traces(connection, [], batch)
    with engine.begin() as connection:
        _be_patient(connection)
        connection.execute(delete(links).where(among(links.c.trace_id, trace_ids)))


def erase(engine: Engine, kind: Kind, name: str, *, by: str) -> Extent:
    """Erase, and turn away whatever comes under this name later. If it is cut short, running it again finishes it."""
    digest = digest_of((kind, name))
    with engine.begin() as connection:
        remember(connection, [digest])
        audit.record(connection, by, f"erase {kind}", {"digest": digest[:12]})
    with engine.begin() as connection:
        # A worker that began before that commit may yet store one of the traces, so wait for those at work.
        _be_patient(connection)
        lock_traces(connection, connection.scalars(select(queue.c.trace_id).where(queue.c.attempts > 0)).all())
    with engine.begin() as connection:
        found = _find(connection, kind, name)
        extent = _extent(connection, found)
        unlabelled = found.own - _labelled(connection, kind, name)
    # The labelled traces go last, because only they lead to the rest.
    erase_traces(engine, unlabelled)
    erase_traces(engine, found.own - unlabelled)
    for connection, batch in _locked_batches(engine, found.touched):
        erase_items(connection, batch)
        connection.execute(update(traces).where(among(traces.c.trace_id, batch)).values(body=None))
        enqueue(connection, batch)
    return extent


def erase_again(engine: Engine) -> None:
    """Remove the traces that `erasures` names, which a restored backup may still hold."""
    with engine.begin() as connection:
        _be_patient(connection)
        digest = func.encode(func.sha256(func.convert_to("trace:" + traces.c.trace_id, "utf8")), "hex")
        trace_ids = connection.scalars(select(traces.c.trace_id).where(digest.in_(select(erasures.c.digest)))).all()
    erase_traces(engine, trace_ids)
