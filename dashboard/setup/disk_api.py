"""Disk use and its growth."""

from fastapi import APIRouter

from ...core.db.disk import DiskUse
from ...core.setup import service
from ..web.context import current

router = APIRouter(tags=["status"])


@router.get("/disk")
def disk() -> DiskUse:
    """The database's size in bytes, by part, and its growth over the last week."""
    return service.disk(current())
