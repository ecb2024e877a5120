"""What `toolwatch import` and `reanalyse` show while they work."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from sqlalchemy import Engine

from ..collector.files.documents import Problem
from ..collector.files.importer import Importer
from ..collector.worker import drain
from ..core.addresses import href
from ..core.calls.traces import span_of_calls
from ..core.filters import Filter, floor_time
from ..core.garbage import collect_seldom
from ..core.phrases import plural
from ..core.settings import Settings

_MOST_PROBLEMS_SHOWN = 100


def progress_bars() -> Progress:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def _problems_in(path: Path, importer: Importer, progress: Progress) -> Iterator[Problem]:
    try:
        with (Path("/dev/stdin") if str(path) == "-" else path).open("rb") as file:
            task = progress.add_task(
                path.name, total=path.stat().st_size if file.seekable() and path.exists() else None
            )
            for problem in importer.read(file):
                progress.update(task, completed=file.tell() if file.seekable() else 0)
                if problem:
                    yield problem
            progress.remove_task(task)
    except OSError as error:
        yield Problem("", error.strerror or "it cannot be read")


def import_files(engine: Engine, settings: Settings, paths: Sequence[Path], service: str | None) -> bool:
    """Import and analyse the files, print what came of it, and return whether everything could be read."""
    importer, problems = Importer(engine, settings, service), 0
    collect_seldom()
    with progress_bars() as progress:
        for path in paths:
            for place, cause in _problems_in(path, importer, progress):
                problems += 1
                if problems <= _MOST_PROBLEMS_SHOWN:
                    progress.console.out(f"{path}{place and ', '}{place}: {cause}", highlight=False)
        total = len(importer.trace_ids)
        task = progress.add_task("Analysing", total=total)
        drain(engine, settings, lambda left: progress.update(task, completed=max(0, total - left)))
    with engine.connect() as connection:
        calls, first, last = span_of_calls(connection, importer.trace_ids)
    skipped = f"; {problems:,} could not be read" if problems else ""
    print(f"Imported {plural(calls, 'tool call')} in {plural(total, 'trace')}{skipped}.")
    if first and last:
        period = Filter(start=floor_time(first, 3600), end=floor_time(last, 3600) + timedelta(hours=1))
        print(settings.url + href("/", period, service=service))
    return not problems
