from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from toolwatch.core.db.metadata import all_tables


def test_migrations_and_tables_agree(engine):
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), all_tables()) == []
