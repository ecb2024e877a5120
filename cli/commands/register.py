"""toolwatch register"""

from pathlib import Path
from typing import Annotated

import typer

from ..options import DatabaseUrl, DataDir

app = typer.Typer()


@app.command()
def register(
    files: Annotated[list[Path], typer.Argument(help="Tool definitions, in any provider's form.")],
    service: Annotated[
        str, typer.Option(help="The service that has these tools. Unset: all.", show_default=False)
    ] = "",
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Supply the schemas that an agent's telemetry lacks. Stored calls are checked against them too."""
    from ...collector.worker import drain
    from ...core.access.requests import local_user
    from ...core.calls.definitions import register_definitions
    from ...core.db.engine import open_database
    from ...core.filters import checked_text
    from ...core.phrases import plural
    from ...core.privacy.masking import Masker, masked_definition
    from ...core.settings import load_settings
    from ..definition_files import read_definition_file

    tools = [tool for path in files for tool in read_definition_file(path)]
    settings = load_settings(data_dir=data_dir, database_url=database_url)
    with open_database(settings) as engine:
        masker = Masker.load(engine, settings)
        tools = [masked_definition(masker, tool) for tool in tools]
        with engine.begin() as connection:
            traces = register_definitions(
                connection, checked_text("--service", service), tools, by=f"command:{local_user()}"
            )
        drain(engine, settings)
    print(f"Registered {plural(len(tools), 'tool')}, and analysed {plural(traces, 'stored trace')} again.")
