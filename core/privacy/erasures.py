"""What has been erased, remembered without its name."""

from collections.abc import Collection
from hashlib import sha256
from typing import Literal

from sqlalchemy import ColumnElement, Connection, func, select

from ..db.bulk import among, by_column, insert_many
from ..model import Trace
from .tables import erasures

SubjectKind = Literal[
    "conversation",
    "user",
    "own conversation",  # an erased user's: its turns without a user id are theirs
    "trace",  # it held something erased
    "span",  # an erased span, after its trace's id
    "label",  # a user or conversation that erased spans had, after their trace's id
    "call",  # an erased call, as a later history repeats it
]
Subject = tuple[SubjectKind, str]

_SHORTEST_UNIQUE_ID = 12  # characters of a call id; many models count from "call_0"
_REMEMBER = insert_many([erasures.c.digest]).on_conflict_do_nothing()


def digest_of(subject: Subject) -> str:
    return sha256(":".join(subject).encode()).hexdigest()


def is_erased(spelled: ColumnElement[str]) -> ColumnElement[bool]:
    """The SQL condition that a subject, spelled as "kind:name", is remembered."""
    digest = func.encode(func.sha256(func.convert_to(spelled, "utf8")), "hex")
    return digest.in_(select(erasures.c.digest))


def opening_of(trace: Trace) -> str | None:
    """The first words that the user said."""
    return next((message.text for message in trace.messages if message.role == "user"), None)


def call_subjects(call_ids: Collection[str | None], opening: str | None) -> list[Subject]:
    """What recognises calls in a later history: their ids, with the first words that the user said."""
    if not opening:
        return []
    unique = [call_id for call_id in call_ids if call_id and len(call_id) >= _SHORTEST_UNIQUE_ID]
    return [("call", f"{call_id}:{opening[:200]}") for call_id in unique]


def remember_digests(connection: Connection, digests: Collection[str]) -> None:
    if digests:
        connection.execute(_REMEMBER, by_column((digest,) for digest in sorted(digests)))


def remember(connection: Connection, subjects: Collection[Subject]) -> None:
    remember_digests(connection, {digest_of(subject) for subject in subjects})


def anything_erased(connection: Connection) -> bool:
    return connection.scalar(select(erasures.c.digest).limit(1)) is not None


def erased_among(connection: Connection, subjects: Collection[Subject]) -> set[Subject]:
    by_digest = {digest_of(subject): subject for subject in subjects}
    wanted = among(erasures.c.digest, by_digest)
    return {by_digest[digest] for digest in connection.scalars(select(erasures.c.digest).where(wanted))}
