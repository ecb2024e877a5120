"""Passwords, hashed with Argon2id."""

import unicodedata
from functools import cache
from threading import BoundedSemaphore

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from ..errors import UserError
from .secrets import new_secret

SHORTEST, LONGEST = 12, 1000

_hasher = PasswordHasher()
_turns = BoundedSemaphore(2)  # each hash takes 64 MiB


def _encoded(password: str) -> bytes:
    # Keyboards differ in how they compose the same accented letter.
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


def hash_password(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise UserError(f"A password has {SHORTEST} to {LONGEST} characters.")
    with _turns:
        return _hasher.hash(_encoded(password))


@cache
def _decoy() -> str:
    return hash_password(new_secret())


def matches(password: str, stored: str | None) -> bool:
    """It takes as long without a stored hash, so that timing does not tell which accounts exist."""
    stored = stored or _decoy()
    try:
        with _turns:
            return _hasher.verify(stored, _encoded(password))
    except VerificationError:
        return False
