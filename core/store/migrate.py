"""Bring the database to this program's format."""

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, Engine, text


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "toolwatch.migrations:.")
    return config


def migrate(engine: Engine) -> None:
    with engine.begin() as connection:
        connection.execute(text("select pg_advisory_xact_lock(hashtext('toolwatch migration'))"))
        command.upgrade(alembic_config(connection), "head")
