"""Load no more facts than fit in memory, merge a trace's rows, and continue a trace that grows too long."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from hashlib import blake2b

from msgspec.structs import replace
from sqlalchemy import Connection

from ..core.calls.bodies import Lender
from ..core.calls.facts import (
    StoredFacts,
    digests_in,
    joined_digests,
    load_facts,
    move_facts,
    span_digest,
    unpacked_sizes,
)
from ..core.calls.queue import enqueue
from ..core.calls.traces import TraceState, states_of, update_traces
from .bundles import Bundle, pack_bundle, unpack_bundle
from .facts import AnyFact
from .stretches import lines_in

MOST_FACTS = 20_000  # past this a trace is continued under another id, so that no assembly takes over a few seconds
# The limits below count unpacked bytes. Assembled and checked, facts take several times as much memory.
MOST_BATCH_BYTES = 24 << 20
MOST_TRACE_BYTES = 48 << 20  # past this, too, a trace is continued
_MOST_ROWS = 8  # past this a trace's rows are merged, and their histories stored once
_MERGED = 0  # the digest of a merged row


class BatchTooLarge(Exception):
    """The worker halves a batch that fails."""


@dataclass
class StoredTrace:
    """The rows of one trace that a worker has loaded, and their facts."""

    id: str
    rows: list[StoredFacts]
    has_more: bool = False  # rows that did not fit in memory

    @cached_property
    def bundle(self) -> Bundle:
        return unpack_bundle(row.packed for row in self.rows)

    @property
    def first_arrival(self) -> datetime:
        oldest_row = self.rows[0].received_at
        return min(oldest_row, self.bundle.first_arrival or oldest_row)

    @property
    def size(self) -> int:
        return sum(row.packed.unpacked_size for row in self.rows)

    @property
    def lender(self) -> Lender:
        """The blocks of its rows, from which its analysed conversation can borrow its texts."""
        blocks = list({block.address: block for row in self.rows for block in row.packed.blocks}.values())
        return Lender(blocks, [line.text for line in lines_in(blocks)])

    @property
    def is_full(self) -> bool:
        return len(self.bundle.facts) > MOST_FACTS or self.size > MOST_TRACE_BYTES

    def rewrite(self, connection: Connection, facts: list[AnyFact]) -> None:
        """Store these facts, as one row, in place of the loaded rows."""
        self.bundle = replace(self.bundle, facts=facts, first_arrival=self.first_arrival)
        merged = [StoredFacts(_MERGED, self.rows[-1].received_at, pack_bundle(self.bundle))] if facts else []
        move_facts(connection, self.id, self.rows, self.id, merged)
        self.rows = merged


def _first_rows(sizes: dict[int, int]) -> list[int]:
    """The digests of the merged row, and of as many of the oldest others as make up the limit of a trace."""
    chosen, total = [_MERGED], 0
    for digest, size in sizes.items():
        if digest != _MERGED and total <= MOST_TRACE_BYTES:
            chosen.append(digest)
            total += size
    return chosen


def load_batch(connection: Connection, trace_ids: Collection[str]) -> dict[str, StoredTrace]:
    """Those of the traces that have facts. Raises `BatchTooLarge` before it loads any, unless there is only one."""
    sizes = unpacked_sizes(connection, trace_ids)
    too_large = sum(sum(rows.values()) for rows in sizes.values()) > MOST_BATCH_BYTES
    if too_large and len(trace_ids) > 1:
        raise BatchTooLarge
    digests = _first_rows(*sizes.values()) if too_large else None
    loaded = load_facts(connection, trace_ids, digests=digests)
    batch = {trace_id: StoredTrace(trace_id, rows) for trace_id, rows in loaded.items()}
    for trace in batch.values():
        trace.has_more = len(trace.rows) < len(sizes.get(trace.id, ()))
    return batch


def _digest(fact: AnyFact) -> bytes:
    return span_digest(fact.span, fact.start, fact.end)


def unseen(facts: list[AnyFact], seen_spans: bytes | None) -> list[AnyFact]:
    """Without the facts that a trace had before it expired or outgrew the limit."""
    seen = digests_in(seen_spans)
    return [fact for fact in facts if _digest(fact) not in seen]


def merge_rows(connection: Connection, trace: StoredTrace) -> None:
    """Make one row of a long trace's many."""
    if len(trace.rows) > _MOST_ROWS or trace.is_full:
        trace.bundle = unpack_bundle(row.packed for row in trace.rows)  # assembly changes the facts that it is given
        trace.rewrite(connection, trace.bundle.facts)


def continue_if_full(connection: Connection, trace: StoredTrace, state: TraceState | None) -> None:
    """Send a trace's further facts to a new trace, once it has outgrown the limits even with its rows merged."""
    if trace.is_full:
        seen = joined_digests(state and state.seen_spans, map(_digest, trace.bundle.facts))
        successor = blake2b(trace.id.encode(), digest_size=16).hexdigest()
        update_traces(connection, [trace.id], continued_in=successor, seen_spans=seen)


def forward(connection: Connection, trace: StoredTrace, state: TraceState) -> None:
    """Pass a full trace's new facts on to its last successor, except those that were sent before."""
    new_rows = [row for row in trace.rows if row.digest != _MERGED]
    if not new_rows:
        return
    bundle = unpack_bundle(row.packed for row in new_rows)
    successor, full = trace.id, state
    while full and full.continued_in:
        bundle.facts = unseen(bundle.facts, full.seen_spans)
        successor = full.continued_in
        full = states_of(connection, [successor]).get(successor)
    moved = []
    if bundle.facts:
        packed = pack_bundle(bundle)
        moved.append(StoredFacts(packed.digest, new_rows[-1].received_at, packed))
        enqueue(connection, [successor], new_facts=True)
    move_facts(connection, trace.id, new_rows, successor, moved)
    trace.rows = [row for row in trace.rows if row.digest == _MERGED]
    trace.bundle = unpack_bundle(row.packed for row in trace.rows) if trace.rows else replace(bundle, facts=[])
