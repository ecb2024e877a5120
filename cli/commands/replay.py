"""toolwatch replay"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ...core.errors import UserError
from ..options import DatabaseUrl, DataDir

if TYPE_CHECKING:
    from ...core.schemas.replay import Replay

app = typer.Typer()

_THRESHOLD = re.compile(r"(?P<share>\d+(?:\.\d+)?) ?%|(?P<calls>\d{1,15})")


def _narrow(what: str) -> typer.models.OptionInfo:
    return typer.Option(help=what, rich_help_panel="Which calls", show_default=False)


def _lines(result: "Replay") -> Iterator[str]:
    from ...core.phrases import plural, printable
    from ...core.schemas import replay_wording as wording

    ends = ((word, time) for word, time in (("from", result.start), ("until", result.end)) if time)
    period = " ".join(f"{word} {time:%Y-%m-%d %H:%M}" for word, time in ends)
    yield typer.style(printable(result.tool), bold=True) + (f", {period} UTC" if period else "")
    yield from (f"  {sentence}" for sentence in (wording.headline(result), *wording.remarks(result)))
    for change in result.changes:
        yield f"  {typer.style('Breaking', fg='yellow') if change.breaking else 'Changed '}  {printable(change.text)}"
    for title, colour, reasons in (("rejected", "red", result.rejections), ("accepted", "green", result.acceptances)):
        for reason in reasons:
            label = typer.style(f"Newly {title}", fg=colour)
            yield f"  {label}  {wording.cause(reason)}, {plural(reason.calls, 'call')}"
            for example in reason.examples:
                yield f"      {printable(example.message)}"
                yield typer.style(f"        {printable(example.arguments)}", dim=True)


@app.command()
def replay(
    file: Annotated[Path, typer.Argument(help="Edited tool definitions, in any provider's form. - is standard input.")],
    max_rejected: Annotated[
        str | None, typer.Option(help="Exit with 1 if a tool would newly reject more: a share such as 1%, or a count.")
    ] = None,
    form: Annotated[Literal["text", "json"], typer.Option("--format", help="For people or for programs.")] = "text",
    examples: Annotated[bool, typer.Option(help="Show arguments. Switch it off where logs are public.")] = True,
    range: Annotated[str | None, _narrow("Such as 24h, 30d or all. Unset, each tool's latest week of traffic.")] = None,
    start: Annotated[str | None, _narrow("From this date or time, in UTC unless it has an offset.")] = None,
    end: Annotated[str | None, _narrow("Up to, and not including, this date or time.")] = None,
    service: Annotated[str | None, _narrow("Only this service.")] = None,
    environment: Annotated[str | None, _narrow("Only this environment.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="The most calls for each tool, newest first.")] = 500_000,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Try edited definitions on stored calls, and see what they would newly reject and accept."""
    import msgspec

    from ...core.access.actor import local_actor
    from ...core.db.engine import open_database
    from ...core.phrases import printable
    from ...core.schemas.replay import replay_filter, without_examples
    from ...core.schemas.service import replay_for_build
    from ...core.settings import load_settings
    from ..definition_files import read_definition_file

    threshold = _THRESHOLD.fullmatch("100%" if max_rejected is None else max_rejected.strip())
    if not threshold:
        raise UserError("--max-rejected takes a share, such as 0.5%, or a whole number of calls")
    flags = {"range": range, "start": start, "end": end, "service": service, "environment": environment}
    where = replay_filter({name: text for name, text in flags.items() if text is not None})
    definitions = read_definition_file(file)
    settings = load_settings(data_dir=data_dir, database_url=database_url)
    with open_database(settings) as engine:
        results = replay_for_build(local_actor(engine, settings), definitions, where, limit)
    results = results if examples else list(map(without_examples, results))

    def allowed(result: "Replay") -> float:
        return int(threshold["calls"]) if threshold["calls"] else float(threshold["share"]) * result.replayed / 100

    failed = [result.tool for result in results if result.newly_rejected > allowed(result)]
    if form == "json":
        typer.echo(msgspec.json.encode({"tools": results, "failed": failed}))
    else:
        typer.echo("\n\n".join("\n".join(_lines(result)) for result in results))
    if failed:
        raise UserError(f"{printable(', '.join(failed))} would newly reject more than --max-rejected {max_rejected}")
