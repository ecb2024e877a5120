"""Mask a secret in the facts that were stored before it was known."""

from collections.abc import Callable, Collection, Iterable, Iterator

import msgspec
from sqlalchemy import Connection, Engine

from ..core.calls.facts import StoredFacts, load_facts, move_facts, unpacked_sizes
from ..core.calls.queue import enqueue
from ..core.calls.traces import outdate_analysis, states_of
from ..core.db.locks import lock_traces
from ..core.privacy.masking.repeats import Repeats
from ..core.privacy.masking_store import mask_review_items_and_verdicts
from .bundles import pack_bundle, unpack_bundle
from .scrubbing import mask_repeats

MOST_LOADED_BYTES = 8 << 20  # unpacked; a trace that is larger is loaded alone


def mask_stored_traces(
    engine: Engine, trace_ids: Collection[str], repeats_of: Callable[[str], Repeats]
) -> dict[str, set[str]]:
    """Mask these traces' stored facts, and return the session ids that each names. Call `sweep` afterwards."""
    autocommit = engine.execution_options(isolation_level="AUTOCOMMIT")
    session_ids: dict[str, set[str]] = {trace_id: set() for trace_id in trace_ids}
    trace_of_part = {trace_id: trace_id for trace_id in trace_ids}  # a very long trace is continued under other ids
    while trace_of_part:
        trace_of_next_part: dict[str, str] = {}
        for parts in _in_groups(autocommit, trace_of_part):
            with autocommit.connect() as connection:
                loaded = load_facts(connection, parts)
                states = states_of(connection, parts)
            for part, rows in loaded.items():
                trace_id = trace_of_part[part]
                repeats = repeats_of(trace_id)
                if _masked_rows(rows, repeats, session_ids[trace_id]):  # only then is a worker worth waiting for
                    with engine.begin() as connection:
                        _rewrite(connection, part, repeats)
            for part, state in states.items():
                if state.continued_in:
                    trace_of_next_part[state.continued_in] = trace_of_part[part]
        trace_of_part = trace_of_next_part
    return session_ids


def _in_groups(engine: Engine, trace_ids: Collection[str]) -> Iterator[list[str]]:
    """The traces in groups that are small enough to be loaded together."""
    with engine.connect() as connection:
        sizes = unpacked_sizes(connection, trace_ids)
    group: list[str] = []
    held = 0
    for trace_id in trace_ids:
        size = sum(sizes.get(trace_id, {}).values())
        if group and held + size > MOST_LOADED_BYTES:
            yield group
            group, held = [], 0
        group.append(trace_id)
        held += size
    yield group


def _masked_rows(
    rows: Iterable[StoredFacts], repeats: Repeats, session_ids: set[str]
) -> dict[StoredFacts, StoredFacts]:
    """Each row that holds a repeat, with its masked form. The session ids that the rows name are added."""
    changes: dict[StoredFacts, StoredFacts] = {}
    for row in rows:
        bundle = unpack_bundle([row.packed])
        session_ids |= bundle.session_ids
        unmasked = msgspec.msgpack.encode(bundle)
        mask_repeats(bundle.facts, repeats)
        if msgspec.msgpack.encode(bundle) != unmasked:
            packed = pack_bundle(bundle)
            # A guess could be tested against the old digest. That of a merged row is zero, and stays so.
            changes[row] = row._replace(packed=packed, digest=row.digest and packed.digest)
    return changes


def _rewrite(connection: Connection, trace_id: str, repeats: Repeats) -> None:
    lock_traces(connection, [trace_id])
    rows = load_facts(connection, [trace_id]).get(trace_id, [])
    if changes := _masked_rows(rows, repeats, set()):
        move_facts(connection, trace_id, list(changes), trace_id, list(changes.values()))
        outdate_analysis(connection, trace_id)
        enqueue(connection, [trace_id], new_facts=True)
    mask_review_items_and_verdicts(connection, trace_id, repeats.mask)
