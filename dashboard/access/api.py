"""The audit log."""

from dataclasses import dataclass

from fastapi import APIRouter

from ...core.access import audit
from ..web.by_id import Cursor, Limit, next_cursor
from ..web.context import current

router = APIRouter(tags=["access"])


@dataclass
class Entries:
    entries: list[audit.Entry]
    next_cursor: str | None


@router.get("/audit")
def audit_log(cursor: Cursor = None, limit: Limit = 100) -> Entries:
    """Sign-ins, admin actions and exports, newest first. For admins."""
    current().require("admin")
    with current().engine.connect() as connection:
        found = audit.entries(connection, before=cursor, limit=limit + 1)
    return Entries(found[:limit], next_cursor(found, limit))
