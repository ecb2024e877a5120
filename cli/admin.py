"""What the commands for accounts and tokens share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlalchemy import Connection


@contextmanager
def transaction(data_dir: Path | None, database_url: str | None) -> Iterator[tuple["Connection", str]]:
    """A connection, and the user's name for the audit log."""
    from ..core.access.requests import local_user
    from ..core.db.engine import open_database
    from ..core.settings import load_settings

    settings = load_settings(data_dir=data_dir, database_url=database_url)
    with open_database(settings) as engine, engine.begin() as connection:
        yield connection, local_user()


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str | datetime | None]], when_empty: str) -> None:
    from rich import print as rich_print
    from rich.table import Column, Table

    table = Table(*(Column(heading, overflow="fold") for heading in headings), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(f"{cell:%Y-%m-%d %H:%M} UTC" if isinstance(cell, datetime) else cell for cell in row))
    rich_print(table if rows else when_empty)
