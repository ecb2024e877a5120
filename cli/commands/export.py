"""toolwatch export"""

import sys
from typing import Annotated, Literal

import typer

from ...core.errors import UserError
from ..admin import command_actor
from ..options import DatabaseUrl, DataDir

app = typer.Typer()


def _narrow(what: str) -> typer.models.OptionInfo:
    return typer.Option(help=what, rich_help_panel="Filters", show_default=False)


@app.command()
def export(
    what: Annotated[Literal["calls", "labels"], typer.Argument(help="What to export.")],
    form: Annotated[Literal["jsonl", "csv"], typer.Option("--format", help="JSON Lines or CSV.")] = "jsonl",
    range: Annotated[str | None, _narrow("A period up to now, such as 24h or 7d.")] = None,
    start: Annotated[str | None, _narrow("From this date or time, in UTC unless it has an offset.")] = None,
    end: Annotated[str | None, _narrow("Up to, and not including, this date or time.")] = None,
    service: Annotated[str | None, _narrow("Only this service.")] = None,
    tool: Annotated[str | None, _narrow("Only this tool.")] = None,
    outcome: Annotated[str | None, _narrow("ok, invalid, unknown_tool, error or unknown.")] = None,
    flag: Annotated[str | None, _narrow("Only calls with this kind of flag, such as duplicate.")] = None,
    where: Annotated[list[str] | None, _narrow("Any filter of the API, such as suspect=true. Repeat for more.")] = None,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Write calls or labels to standard output, oldest first."""
    from ...core.calls.export import CALL_FIELDS, written
    from ...core.calls.service import export_calls
    from ...core.filters import FIELD_TYPES, filter_from
    from ...core.review.records import LABEL_FIELDS
    from ...core.review.service import export_labels

    options = {
        "range": range,
        "start": start,
        "end": end,
        "service": service,
        "tool": tool,
        "outcome": outcome,
        "flag": flag,
    }
    query = {name: text for name, text in options.items() if text is not None}
    for name, equals, text in (pair.partition("=") for pair in where or ()):
        if not equals or name not in FIELD_TYPES:
            raise UserError(f"--where takes NAME=VALUE, where NAME is one of: {', '.join(FIELD_TYPES)}")
        query[name] = text
    wanted = filter_from(query)

    with command_actor(data_dir, database_url) as actor:
        if what == "calls":
            chunks = written(export_calls(actor, wanted), form, CALL_FIELDS)
        else:
            chunks = written(export_labels(actor, wanted), form, LABEL_FIELDS)
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.buffer.flush()
