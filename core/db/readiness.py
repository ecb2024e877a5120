"""Find out whether the database can do its work, for `/readyz`."""

import shutil

from sqlalchemy import Engine, text

from . import embedded
from .citus import ask_nodes, sharded_tables
from .failures import DATABASE_ERRORS, Failure, failure_of, log_failure

_WAL_SEGMENT_BYTES = 16 << 20  # with less room than this, Postgres may stop, and fail to start again

# These rows do not fit in the least memory that Postgres allows, so it writes about 200 kB to a temporary file.
# That finds a full disk on any server, needs no privilege, and leaves nothing behind.
_LEAST_MEMORY = text("set local work_mem = '64kB'")
_SPILL_TO_DISK = text("select count(*) from generate_series(1, 15000)")


def _embedded_disk_is_full(engine: Engine) -> bool:
    folder = embedded.folder_of(engine.url)
    return folder is not None and shutil.disk_usage(folder).free < _WAL_SEGMENT_BYTES


def why_not_ready(engine: Engine, *, writes: bool) -> Failure | None:
    """Return what is wrong with the database, if anything. A process that `writes` cannot use a read-only one."""
    try:
        with engine.connect() as connection:
            connection.execute(_LEAST_MEMORY)
            connection.execute(_SPILL_TO_DISK)
            if sharded_tables(connection):
                ask_nodes(connection, "select 1")
            if writes and connection.scalar(text("show transaction_read_only")) == "on":
                return Failure.READ_ONLY
    except DATABASE_ERRORS as error:
        log_failure(error)
        if _embedded_disk_is_full(engine):
            return Failure.DISK_FULL
        return failure_of(error) or Failure.UNREACHABLE
    return None
