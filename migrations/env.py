"""Alembic's entry point. The caller supplies the connection and owns the transaction."""

from alembic import context

from toolwatch.core.db.metadata import all_tables

context.configure(connection=context.config.attributes["connection"], target_metadata=all_tables())
context.run_migrations()
