"""Bring the database to this program's format."""

import logging
from importlib.resources import files
from typing import TYPE_CHECKING

from sqlalchemy import Connection, Engine, text

from ..errors import UserError
from .citus import sharded_tables

if TYPE_CHECKING:
    from alembic.config import Config

log = logging.getLogger(__name__)


def known_formats() -> list[str]:
    """The migrations' revisions, oldest first. They are read off the files' names: Alembic is slow to import."""
    names = (path.name for path in (files("toolwatch.migrations") / "versions").iterdir())
    return sorted(name.partition("_")[0] for name in names if name[0].isdigit() and name.endswith(".py"))


def stored_format(connection: Connection) -> str | None:
    """The database's revision, or None if it is empty. One that this program does not know is refused."""
    if connection.scalar(text("select to_regclass('alembic_version')")) is None:
        return None
    stored = connection.scalar(text("select version_num from alembic_version"))
    if stored is None or stored in known_formats():
        return stored
    if len(stored) != len(known_formats()[-1]):
        raise UserError("this database holds another program's tables: give Toolwatch a database of its own")
    raise UserError(
        f"the database has format {stored}, from a newer Toolwatch, and this one reads up to {known_formats()[-1]}: "
        "upgrade Toolwatch"
    )


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "toolwatch.migrations:.")
    return config


def _upgrade_aloud(connection: Connection, stored: str) -> None:
    """Apply the migrations after `stored`, and log each as it begins. Warnings are what every command shows."""
    from alembic import command
    from alembic.script import ScriptDirectory

    config = alembic_config(connection)
    newest_first = list(ScriptDirectory.from_config(config).iterate_revisions("head", stored))
    for number, step in enumerate(reversed(newest_first), 1):
        log.warning("upgrading the database, step %d of %d: %s", number, len(newest_first), step.doc)
        command.upgrade(config, step.revision)


def _gather_statistics(engine: Engine) -> None:
    """New columns have no statistics, and Postgres itself gathers none until a tenth of their table has changed."""
    log.warning("upgrading the database: gathering statistics")
    with engine.begin() as connection:
        connection.execute(text("set local statement_timeout = 0"))
        connection.execute(text("analyze"))


def migrate(engine: Engine) -> None:
    """Apply the missing migrations in one transaction. Of processes that start together, the others wait."""
    with engine.connect() as connection:
        if stored_format(connection) == known_formats()[-1]:
            return

    from alembic import command

    from .sharding import changing_tables, shard_keys, shard_the_rest

    with changing_tables(engine) as connection:
        if stored := stored_format(connection):  # read again: another program may have held the lock
            _upgrade_aloud(connection, stored)
        else:
            command.upgrade(alembic_config(connection), "head")
        if sharded_tables(connection) & shard_keys().keys():
            shard_the_rest(connection)
    if stored not in (None, known_formats()[-1]):
        _gather_statistics(engine)
