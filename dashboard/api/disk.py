"""Disk use and its growth."""

from fastapi import APIRouter

from ...core.store.disk import DiskUse, disk_use
from ..context import current

router = APIRouter(tags=["status"])


@router.get("/disk")
def disk() -> DiskUse:
    """The database's size in bytes, by part, and its growth over the last week."""
    with current().engine.connect() as connection:
        return disk_use(connection)
