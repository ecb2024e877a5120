"""toolwatch import"""

from pathlib import Path
from typing import Annotated

import typer

from ..options import DatabaseUrl, DataDir

app = typer.Typer()


@app.command("import")
def import_(
    files: Annotated[list[Path], typer.Argument(help="OTLP files or chat transcripts, gzipped or not.")],
    service: Annotated[
        str | None, typer.Option(help="The service to file them under. Unset: the one in the file, or `imported`.")
    ] = None,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Import files and analyse them. Exits 1 if a part could not be read; the rest is imported."""
    from ...core.db.engine import open_database
    from ...core.settings import load_settings
    from ..importing import import_files

    settings = load_settings(data_dir=data_dir, database_url=database_url)
    with open_database(settings) as engine:
        complete = import_files(engine, settings, files, service)
    raise typer.Exit(0 if complete else 1)
