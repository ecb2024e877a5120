"""Alembic's entry point. The caller supplies the connection and owns the transaction."""

from alembic import context

from toolwatch.core.discovery import modules_of
from toolwatch.core.store import tables

modules_of(tables)
context.configure(connection=context.config.attributes["connection"], target_metadata=tables.metadata)
context.run_migrations()
