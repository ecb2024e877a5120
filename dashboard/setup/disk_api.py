"""Disk use and its growth."""

from fastapi import APIRouter

from ...core.db.disk import DiskUse, disk_use
from ..web.context import current

router = APIRouter(tags=["status"])


@router.get("/disk")
def disk() -> DiskUse:
    """The database's size in bytes, by part, and its growth over the last week."""
    with current().engine.connect() as connection:
        return disk_use(connection)
