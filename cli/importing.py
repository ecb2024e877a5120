"""What `toolwatch import` shows while it works, and when it is done."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from pathlib import Path

from rich.console import Console
from rich.progress import Progress
from sqlalchemy import Engine

from ..collector.files.faults import FaultSummary, FileFault
from ..collector.files.fields import FieldPaths
from ..collector.files.importer import Importer
from ..core.addresses import href
from ..core.calls.traces import span_of_calls
from ..core.filters import Filter, floor_time
from ..core.garbage import collect_seldom
from ..core.phrases import plural
from ..core.settings import Settings
from .extra_workers import ExtraWorkers
from .terminal import progress_bars

_NO_CALLS_IN_EXPORT = (
    "No tool calls were among these rows. Calls are in the rows of models and tools, so export every observation, run "
    "or span, with its input and output."
)


def _read_file(path: Path, importer: Importer, progress: Progress) -> Iterator[FileFault]:
    """Import one file, or standard input for `-`, and yield its faults."""
    source = Path("/dev/stdin") if str(path) == "-" else path
    try:
        with source.open("rb") as file:
            task = progress.add_task(path.name, total=source.stat().st_size if file.seekable() else None)
            for fault in importer.read(file):
                progress.update(task, completed=file.tell() if file.seekable() else 0)
                if fault:
                    yield fault
            progress.remove_task(task)
    except OSError as error:
        yield FileFault("", error.strerror or "it cannot be read")


def _report(source: str, faults: Iterable[FileFault], console: Console) -> int:
    """Print a summary of the faults, and return how many there were."""
    summary = FaultSummary()
    for fault in faults:
        summary.add(fault)
    for line in summary.lines(source):
        console.out(line, highlight=False)
    return summary.count


def import_files(
    engine: Engine, settings: Settings, paths: Sequence[Path], service: str | None, fields: FieldPaths | None = None
) -> bool:
    """Import and analyse the files, print what came of it, and say whether everything was read."""
    importer = Importer(engine, settings, service, fields)
    fault_count = 0
    collect_seldom()
    with progress_bars() as progress:
        for path in paths:
            fault_count += _report(str(path), _read_file(path, importer, progress), progress.console)
        fault_count += _report("Scores", importer.finish(), progress.console)
        trace_count = len(importer.trace_ids)
        task = progress.add_task("Analysing", total=trace_count)
        with ExtraWorkers(engine, settings) as workers:
            workers.drain(lambda left: progress.update(task, completed=max(0, trace_count - left)))
    with engine.connect() as connection:
        call_count, first, last = span_of_calls(connection, importer.trace_ids)
    summary = f"Imported {plural(call_count, 'tool call')} in {plural(trace_count, 'trace')}"
    if importer.exported_score_count:
        summary += f", and {plural(importer.exported_score_count, 'score')}"
    if fault_count:
        summary += f"; {fault_count:,} could not be read"
    print(f"{summary}.")
    if first and last:
        period = Filter(start=floor_time(first, 3600), end=floor_time(last, 3600) + timedelta(hours=1))
        print(settings.url + href("/", period, service=service))
    elif importer.exported_span_count:
        print(_NO_CALLS_IN_EXPORT)
    return not fault_count
