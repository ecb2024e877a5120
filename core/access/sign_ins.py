"""Signing in and out, throttled alike on every replica."""

from datetime import timedelta

from sqlalchemy import Connection, delete, func, insert, select

from ..db.locks import take_turn
from ..errors import UserError
from .accounts import ACCOUNTS, Account
from .secrets import digest_of, new_secret
from .tables import accounts, sign_in_attempts, sign_ins

SIGN_IN_LASTS = timedelta(days=14)
THROTTLE_WINDOW = timedelta(minutes=15)
# Failures allowed in that window. The tightest limit is for the pair, so that one stranger cannot lock anyone out.
PER_PAIR, PER_ADDRESS, PER_NAME = 5, 30, 100


class Throttled(UserError):
    """There have been too many failed attempts to sign in."""


def count_attempt(connection: Connection, name: str, address: str) -> None:
    """Count an attempt as failed until `forget_attempts` is called. Raise `Throttled` if it is one too many."""
    attempts = sign_in_attempts.c
    take_turn(connection, "sign-in")
    connection.execute(delete(sign_in_attempts).where(attempts.time < func.now() - THROTTLE_WINDOW))
    same_name = attempts.name_digest == digest_of(name)
    same_address = attempts.address == address
    limits = [(same_name & same_address, PER_PAIR), (same_address, PER_ADDRESS), (same_name, PER_NAME)]
    reached = select(*(func.count().filter(same) >= limit for same, limit in limits))
    if any(connection.execute(reached).one()):
        raise Throttled("Too many failed attempts. Try again in 15 minutes.")
    connection.execute(insert(sign_in_attempts).values(name_digest=digest_of(name), address=address))


def forget_attempts(connection: Connection, name: str, address: str) -> None:
    own = (sign_in_attempts.c.name_digest == digest_of(name)) & (sign_in_attempts.c.address == address)
    connection.execute(delete(sign_in_attempts).where(own))


def password_hash_of(connection: Connection, name: str) -> str | None:
    return connection.scalar(select(accounts.c.password_hash).where(accounts.c.name == name))


def sign_in(connection: Connection, name: str) -> str:
    """Sign a browser in, and return the secret for its cookie."""
    secret = new_secret()
    connection.execute(delete(sign_ins).where(sign_ins.c.expires_at <= func.now()))
    expires_at = func.now() + SIGN_IN_LASTS
    connection.execute(insert(sign_ins).values(digest=digest_of(secret), account=name, expires_at=expires_at))
    return secret


def signed_in_account(connection: Connection, secret: str) -> Account | None:
    query = ACCOUNTS.join(sign_ins).where(sign_ins.c.digest == digest_of(secret), sign_ins.c.expires_at > func.now())
    row = connection.execute(query).first()
    return Account(*row) if row else None


def sign_out(connection: Connection, secret: str) -> None:
    connection.execute(delete(sign_ins).where(sign_ins.c.digest == digest_of(secret)))
