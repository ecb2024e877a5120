"""Draft the migration from the newest format to the tables as they are: python scripts/new_migration.py MESSAGE"""

import sys
import tempfile
from pathlib import Path

from alembic import command

from toolwatch.core.db.engine import open_database
from toolwatch.core.db.migrate import alembic_config, known_formats
from toolwatch.core.settings import Settings


def main(message: str) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        open_database(Settings(data_dir=Path(folder), database_url=None)) as engine,
        engine.begin() as connection,
    ):
        newest = int(known_formats()[-1])
        number = f"{newest + 1:04}"
        command.revision(alembic_config(connection), message, autogenerate=True, rev_id=number)


if __name__ == "__main__":
    main(sys.argv[1])
