"""What has been erased, remembered without its name."""

from collections.abc import Collection
from hashlib import sha256
from typing import Literal

from sqlalchemy import Connection, select

from ..db.bulk import among
from .tables import erasures

Subject = tuple[Literal["conversation", "user", "trace"], str]


def digest_of(subject: Subject) -> str:
    return sha256(":".join(subject).encode()).hexdigest()


def anything_erased(connection: Connection) -> bool:
    return connection.scalar(select(erasures.c.digest).limit(1)) is not None


def erased_among(connection: Connection, subjects: Collection[Subject]) -> set[Subject]:
    by_digest = {digest_of(subject): subject for subject in subjects}
    wanted = among(erasures.c.digest, by_digest)
    return {by_digest[digest] for digest in connection.scalars(select(erasures.c.digest).where(wanted))}
