"""toolwatch reanalyse"""

import typer

from ..actors import command_actor
from ..options import DatabaseUrl, DataDir
from ..terminal import progress_bars

app = typer.Typer()


@app.command()
def reanalyse(data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """Run today's checks on everything stored whose content has not expired. Labels are kept."""
    from ...core.phrases import plural
    from ...core.setup import service
    from ..extra_workers import ExtraWorkers

    done = 0
    with (
        command_actor(data_dir, database_url) as actor,
        progress_bars() as progress,
        ExtraWorkers(actor.engine, actor.settings) as workers,
    ):
        # Trace ids are evenly spread, so the first four hex digits of the last one say how far it has come.
        task = progress.add_task("Analysing", total=0x10000)
        for trace_ids in service.queue_all_traces(actor):
            workers.drain()
            done += len(trace_ids)
            progress.update(task, completed=int(trace_ids[-1][:4], 16))
    print(f"Analysed {plural(done, 'trace')}.")
