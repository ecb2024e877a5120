"""The audit log: who changed or exported what."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

import msgspec
from sqlalchemy import Connection, insert, select

from ..jsontext import storable
from .tables import audit_log

_LONGEST_DETAIL = 2000


@dataclass
class AuditEntry:
    id: int
    time: datetime
    user: str
    action: str
    detail: str


def record(connection: Connection, user: str, action: str, detail: str | Mapping[str, object] = "") -> None:
    """Call it in the transaction that acts. Entries outlive retention and erasure, so keep content out of them."""
    text = detail if isinstance(detail, str) else msgspec.json.encode(detail, enc_hook=str).decode()
    connection.execute(insert(audit_log).values(user=user, action=action, detail=storable(text[:_LONGEST_DETAIL])))


def entries(connection: Connection, *, before: int | None = None, limit: int = 100) -> list[AuditEntry]:
    """Newest first. `before` is the id of the last entry of the previous page."""
    query = select(audit_log).order_by(audit_log.c.id.desc()).limit(limit)
    if before is not None:
        query = query.where(audit_log.c.id < before)
    return [AuditEntry(*row) for row in connection.execute(query)]
