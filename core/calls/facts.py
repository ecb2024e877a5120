"""The stored facts of traces."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from hashlib import blake2b
from itertools import groupby
from typing import NamedTuple

import msgspec
import zstandard
from msgspec import Struct
from sqlalchemy import Connection, Engine, LargeBinary, delete, func, select, true
from sqlalchemy.dialects.postgresql import insert

from ..db.bulk import among, by_column, insert_many
from ..db.packing import unpack
from .tables import facts, queue, traces

_FRAME_HEADER_BYTES = 18  # the longest that Zstandard writes; it holds the unpacked size
_ROWS_AT_ONCE = 20
_SPAN_DIGEST_BYTES = 8


class StoredFacts(NamedTuple):
    digest: int
    received_at: datetime
    body: bytes


class HeadLabels(Struct, array_like=True, gc=False):
    service: str = ""
    environment: str = ""
    release: str = ""
    process: str = ""
    conversation: str = ""
    user: str = ""


class FactHead(Struct, array_like=True, gc=False):
    """The fields that every stored fact begins with. Only the collector knows the rest."""

    kind: int
    span: str
    parent: str
    start: int
    end: int
    labels: HeadLabels


class Heads(Struct, array_like=True):
    """The beginning of a stored bundle."""

    sent_id: str
    imported: bool
    facts: list[FactHead]


_heads_decoder = msgspec.msgpack.Decoder(Heads)
_inserted = (
    insert_many([facts.c.trace_id, facts.c.digest, facts.c.body])
    .on_conflict_do_nothing()
    .returning(facts.c.trace_id)
    .cte()
)
_APPEND = insert(queue).from_select(["trace_id", "new_facts"], select(_inserted.c.trace_id, true()))
_HEADERS = (
    select(facts.c.trace_id, facts.c.digest, func.substr(facts.c.body, 1, _FRAME_HEADER_BYTES, type_=LargeBinary))
    .where(among(facts.c.trace_id, (), "ids"))
    .order_by(facts.c.received_at)
)


def append_facts(engine: Engine, rows: Sequence[tuple[str, int, bytes]]) -> None:
    """Commit rows of trace id, digest and body, and queue the traces of those that are new."""
    # One statement is its own transaction, which halves the round trips of a small request.
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(_APPEND, by_column(sorted(rows)))  # in key order, or two copies of a request deadlock


def unpacked_size(body: bytes) -> int:
    return zstandard.frame_content_size(body)


def unpacked_sizes(connection: Connection, trace_ids: Collection[str]) -> dict[str, dict[int, int]]:
    """For each trace, the unpacked bytes of its rows by digest, oldest first. It loads no body."""
    found: dict[str, dict[int, int]] = {}
    if trace_ids:
        for trace_id, digest, header in connection.execute(_HEADERS, {"ids": list(trace_ids)}):
            found.setdefault(trace_id, {})[digest] = unpacked_size(header)
    return found


def load_facts(
    connection: Connection, trace_ids: Collection[str], *, digests: Collection[int] | None = None
) -> dict[str, list[StoredFacts]]:
    """Each trace's rows, oldest first: all of them, or those with these digests."""
    found: dict[str, list[StoredFacts]] = {}
    if trace_ids:
        query = select(facts).where(among(facts.c.trace_id, trace_ids)).order_by(facts.c.received_at)
        if digests is not None:
            query = query.where(among(facts.c.digest, digests))
        for trace_id, digest, received_at, body in connection.execute(query):
            found.setdefault(trace_id, []).append(StoredFacts(digest, received_at, body))
    return found


def load_heads(connection: Connection, trace_ids: Collection[str]) -> Iterator[tuple[str, Heads]]:
    """The heads of each trace's facts. Only a few bodies are in memory at a time."""
    query = select(facts.c.trace_id, facts.c.body).where(among(facts.c.trace_id, trace_ids)).order_by(facts.c.trace_id)
    rows = connection.execute(query.execution_options(yield_per=_ROWS_AT_ONCE))
    for trace_id, own_rows in groupby(rows, key=lambda row: row.trace_id):
        heads, *later = (unpack(row.body, _heads_decoder) for row in own_rows)
        heads.facts += (fact for each in later for fact in each.facts)
        yield trace_id, heads


def span_digest(span: str, start: int, end: int) -> bytes:
    """What recognises a fact that is sent again."""
    return blake2b(f"{span} {start} {end}".encode(), digest_size=_SPAN_DIGEST_BYTES).digest()


def joined_digests(seen_spans: bytes | None, more: Iterable[bytes]) -> bytes:
    """A value for `traces.seen_spans`, with more digests."""
    return b"".join(sorted(digests_in(seen_spans).union(more)))


def digests_in(seen_spans: bytes | None) -> set[bytes]:
    joined = seen_spans or b""
    return {joined[at : at + _SPAN_DIGEST_BYTES] for at in range(0, len(joined), _SPAN_DIGEST_BYTES)}


def trace_ids_after(connection: Connection, after: str, most: int) -> Sequence[str]:
    """The next traces that have facts, in the order of their ids."""
    query = select(facts.c.trace_id).distinct().where(facts.c.trace_id > after)
    return connection.scalars(query.order_by(facts.c.trace_id).limit(most)).all()


def unanalysed_traces(connection: Connection) -> dict[str, datetime]:
    """The traces with facts that no analysis has seen, and when the newest came. This reads every row's key."""
    query = (
        select(facts.c.trace_id, func.max(facts.c.received_at))
        .select_from(facts.outerjoin(traces, traces.c.trace_id == facts.c.trace_id))
        .where(traces.c.trace_id.is_(None) | traces.c.expired | (facts.c.received_at > traces.c.received_at))
        .group_by(facts.c.trace_id)
    )
    return dict(connection.execute(query).all())


def delete_facts(connection: Connection, trace_ids: Collection[str]) -> None:
    if trace_ids:
        connection.execute(delete(facts).where(among(facts.c.trace_id, trace_ids)))


def move_facts(
    connection: Connection, trace_id: str, old: Sequence[StoredFacts], to: str, new: Sequence[StoredFacts]
) -> None:
    """Replace just these rows. Others may have arrived since they were read."""
    old_digests = [row.digest for row in old]
    connection.execute(delete(facts).where(facts.c.trace_id == trace_id, among(facts.c.digest, old_digests)))
    if new:
        connection.execute(insert(facts).on_conflict_do_nothing(), [{"trace_id": to, **row._asdict()} for row in new])
