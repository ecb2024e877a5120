"""toolwatch reanalyse"""

import typer

from ..options import DatabaseUrl, DataDir

app = typer.Typer()

_TRACES_AT_ONCE = 2000  # so that live traffic never waits behind the whole history


@app.command()
def reanalyse(data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """Run today's checks on everything stored whose content has not expired. Labels are kept."""
    from ...collector.worker import drain
    from ...core.calls.facts import trace_ids_after
    from ...core.calls.queue import enqueue
    from ...core.db.engine import open_database
    from ...core.phrases import plural
    from ...core.settings import load_settings
    from ..importing import progress_bars

    settings, done, last = load_settings(data_dir=data_dir, database_url=database_url), 0, ""
    with open_database(settings) as engine, progress_bars() as progress:
        task = progress.add_task("Analysing", total=0x10000)
        while True:
            with engine.begin() as connection:
                enqueue(connection, trace_ids := trace_ids_after(connection, last, _TRACES_AT_ONCE))
            if not trace_ids:
                break
            drain(engine, settings)
            done, last = done + len(trace_ids), trace_ids[-1]
            progress.update(task, completed=int(last[:4], 16))  # ids are evenly spread
    print(f"Analysed {plural(done, 'trace')}.")
