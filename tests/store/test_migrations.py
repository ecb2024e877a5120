from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from toolwatch.core.discovery import modules_of
from toolwatch.core.store import tables


def test_migrations_and_tables_agree(engine):
    modules_of(tables)
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
