"""How much disk the database takes, and how fast that grows."""

import shutil
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection, cast, delete, func, insert, select, text
from sqlalchemy.dialects.postgresql import REGCLASS

from . import embedded
from .citus import ask_nodes, sharded_tables
from .tables import disk_samples

GROWTH_PERIOD = timedelta(days=7)  # whole weeks, so that a quiet weekend does not mislead
_SHORTEST_PERIOD = timedelta(minutes=50)

_PARTS = {
    "conversations": {"facts", "traces", "blocks"},
    "calls": {"calls", "links"},
    "rollups": {"call_counts", "error_counts", "flag_counts", "retry_counts", "latency_counts"},
}
_TABLE_SIZES = text(
    "select relname, pg_total_relation_size(relid) from pg_stat_user_tables where pg_table_is_visible(relid)"
)
_SIZE = "select pg_database_size(current_database())"


@dataclass
class DiskUse:
    bytes: int
    parts: dict[str, int]  # these add up to `bytes`
    bytes_per_day: int | None  # None until it has been watched for an hour
    free_bytes: int | None  # known only for the embedded database
    days_left: int | None  # until the disk is full, at this growth


def _total_size(connection: Connection) -> int:
    elsewhere = ask_nodes(connection, _SIZE) if sharded_tables(connection) else []
    return connection.execute(text(_SIZE)).scalar_one() + sum(map(int, elsewhere))


def record_size(connection: Connection) -> None:
    connection.execute(insert(disk_samples).values(time=func.now(), bytes=_total_size(connection)))
    connection.execute(delete(disk_samples).where(disk_samples.c.time < func.now() - GROWTH_PERIOD))


def disk_use(connection: Connection) -> DiskUse:
    sizes = {table: size or 0 for table, size in connection.execute(_TABLE_SIZES)}
    for table in sharded_tables(connection):
        sizes[table] = connection.execute(select(func.citus_total_relation_size(cast(table, REGCLASS)))).scalar_one()
    parts = {part: sum(sizes.get(table, 0) for table in tables) for part, tables in _PARTS.items()}
    total = _total_size(connection)
    parts["other"] = total - sum(parts.values())

    now = connection.execute(select(func.now())).scalar_one()
    oldest = connection.execute(select(disk_samples).order_by(disk_samples.c.time).limit(1)).first()
    growth = None
    if oldest and now - oldest.time >= _SHORTEST_PERIOD:
        growth = round((total - oldest.bytes) / ((now - oldest.time) / timedelta(days=1)))
    folder = embedded.folder_of(connection.engine.url)
    free = shutil.disk_usage(folder).free if folder else None
    days_left = None
    if free is not None and growth is not None and growth > 0:
        days_left = free // growth
    return DiskUse(total, parts, growth, free, days_left)
