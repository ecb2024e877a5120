"""The key of the masks. All replicas share it, so that a secret has one mask."""

import secrets

from sqlalchemy import Engine, select
from sqlalchemy.dialects.postgresql import insert

from .tables import mask_keys


def mask_key(engine: Engine) -> bytes:
    stored = select(mask_keys.c.key)
    with engine.begin() as connection:
        if key := connection.scalar(stored):
            return key
        connection.execute(insert(mask_keys).values(id=1, key=secrets.token_bytes(32)).on_conflict_do_nothing())
        return connection.execute(stored).scalar_one()
