"""toolwatch import"""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..options import DatabaseUrl, DataDir

app = typer.Typer()


def _path_option(name: str, text: str) -> Any:
    return typer.Option(name, metavar="PATH", help=text, rich_help_panel="For JSON in any other shape")


@app.command("import")
def import_(
    files: Annotated[
        list[Path],
        typer.Argument(help="OTLP files, chat transcripts, or exports of Langfuse, LangSmith or Phoenix."),
    ],
    service: Annotated[
        str | None, typer.Option(help="The service to file them under. Unset: the one in the file, or `imported`.")
    ] = None,
    messages: Annotated[
        list[str] | None,
        _path_option("--messages", "The messages, as in `request.messages`. Repeat it to join several."),
    ] = None,
    tools: Annotated[str | None, _path_option("--tools", "The definitions of the tools on offer.")] = None,
    conversation: Annotated[str | None, _path_option("--id", "The conversation's id.")] = None,
    time: Annotated[str | None, _path_option("--time", "When the conversation took place.")] = None,
    scores: Annotated[
        list[str] | None, _path_option("--scores", "An object of scores, or the value of one. May be repeated.")
    ] = None,
    records: Annotated[
        str | None, _path_option("--records", "The list of conversations, where an object wraps it.")
    ] = None,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Import files and analyse them. Exits 1 if a part could not be read; the rest is imported."""
    from ...collector.files.fields import FieldPaths
    from ...core.db.engine import open_database
    from ...core.settings import load_settings
    from ..importing import import_files

    settings = load_settings(data_dir=data_dir, database_url=database_url)
    fields = FieldPaths(records, messages or (), tools, conversation, time, scores or ())
    with open_database(settings) as engine:
        complete = import_files(engine, settings, files, service, fields)
    raise typer.Exit(0 if complete else 1)
