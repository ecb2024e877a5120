"""The audit log."""

from dataclasses import dataclass

from fastapi import APIRouter

from ...core.access import service
from ...core.access.audit import AuditEntry
from ..web.by_id import Cursor, Limit, next_cursor
from ..web.context import current

router = APIRouter(tags=["access"])


@dataclass
class Entries:
    entries: list[AuditEntry]
    next_cursor: str | None


@router.get("/audit")
def audit_log(cursor: Cursor = None, limit: Limit = 100) -> Entries:
    """Sign-ins, admin actions and exports, newest first. For admins."""
    found = service.audit_entries(current(), cursor, limit + 1)
    return Entries(found[:limit], next_cursor(found, limit))
