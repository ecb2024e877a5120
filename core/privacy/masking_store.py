"""The fingerprints of secrets, and what must be masked again when one is found."""

from collections.abc import Callable, Collection, Mapping
from datetime import timedelta
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, bindparam, delete, func, select, true, update

from ..calls.queue import queued_in
from ..calls.tables import traces
from ..db.bulk import among, by_column, insert_many
from ..db.packing import pack, unpack
from ..review.store.items import snapshot_from
from ..review.tables import items
from .erasures import Subject, digest_of
from .masking_tables import secret_fingerprints
from .tables import erasures
from .verdicts import mask_verdicts

FINGERPRINTS_LAST = timedelta(days=1)

_bytes_decoder = msgspec.msgpack.Decoder(bytes)
_fingerprints = secret_fingerprints.c

_LOAD = select(_fingerprints.subject, _fingerprints.fingerprint, _fingerprints.applied).where(
    among(_fingerprints.subject, [], "subjects")
)
_ADD = insert_many([_fingerprints.subject, _fingerprints.fingerprint])
_ANALYSED = select(traces.c.trace_id).where(traces.c.conversation == bindparam("session_id")).limit(bindparam("most"))


class Fingerprint(NamedTuple):
    text: str
    applied: bool


def load_fingerprints(connection: Connection, subjects: Collection[Subject]) -> dict[Subject, list[Fingerprint]]:
    digests = {subject: digest_of(subject) for subject in subjects}
    result = connection.execute(_LOAD, {"subjects": list(digests.values())})
    by_digest: dict[str, list[Fingerprint]] = {}
    for digest, text, applied in result:
        by_digest.setdefault(digest, []).append(Fingerprint(text, applied))
    return {subject: by_digest[digest] for subject, digest in digests.items() if digest in by_digest}


def save_fingerprints(connection: Connection, new: Mapping[Subject, Collection[str]], *, applied: bool) -> None:
    """Add those that are missing; with `applied`, also record that the stored facts are free of them."""
    rows = sorted((digest_of(subject), text) for subject, texts in new.items() for text in texts)
    if not rows:
        return
    if applied:
        statement = _ADD.on_conflict_do_update(index_elements=secret_fingerprints.primary_key, set_={"applied": true()})
    else:
        statement = _ADD.on_conflict_do_nothing()
    connection.execute(statement, by_column(rows))


def delete_fingerprints(connection: Connection, subjects: Collection[Subject]) -> None:
    connection.execute(delete(secret_fingerprints).where(among(_fingerprints.subject, map(digest_of, subjects))))


def traces_to_mask(connection: Connection, conversations: Collection[Subject], most: int) -> dict[Subject, set[str]]:
    """The traces of each, analysed or not. A conversation that has more than `most` is left out."""
    # The queue is read first: a worker moves a trace from there to `traces` in one transaction.
    queued = queued_in(connection, [session_id for _, session_id in conversations], most + 1)
    found: dict[Subject, set[str]] = {}
    for subject in conversations:
        _, session_id = subject
        analysed = connection.scalars(_ANALYSED, {"session_id": session_id, "most": most + 1})
        if len(trace_ids := {*queued[session_id], *analysed}) <= most:
            found[subject] = trace_ids
    return found


def mask_review_items_and_verdicts(connection: Connection, trace_id: str, mask: Callable[[str], str]) -> None:
    """Mask the copies that were made of a trace for review, and the judge's reasons. Hold its lock."""
    mask_verdicts(connection, trace_id, mask)
    copies = select(items.c.id, items.c.snapshot).where(items.c.trace_id == trace_id, items.c.snapshot.is_not(None))
    for item, body in connection.execute(copies.with_for_update()).all():
        masked = pack(mask(unpack(body, _bytes_decoder).decode()).encode())
        changes = {"snapshot": masked}
        try:
            snapshot_from(masked)
        except msgspec.ValidationError:  # the secret equals one of the snapshot's own words, so its text expires
            changes = {"snapshot": None, "open": False, "disputed": False}
        connection.execute(update(items).where(items.c.id == item).values(changes))


def forget_old(connection: Connection, content_lasts: timedelta | None) -> None:
    """Delete the rows that are past their time, and the fingerprints of what has been erased."""
    lasts = FINGERPRINTS_LAST if content_lasts is None else min(FINGERPRINTS_LAST, content_lasts)
    is_erased = _fingerprints.subject.in_(select(erasures.c.digest))
    connection.execute(delete(secret_fingerprints).where((_fingerprints.seen_at < func.now() - lasts) | is_erased))
