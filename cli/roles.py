"""The four kinds of process, and how one of them is run."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from typing import Literal

from ..core.db import embedded, scheduler
from ..core.db.engine import open_database, with_database
from ..core.garbage import collect_seldom
from ..core.logs import start_logging
from ..core.settings import Settings
from .ports import require_free
from .preflight import check_dashboard_settings, warn_of_unknown_variables

ProcessRole = Literal["collector", "worker", "dashboard", "jobs"]

PORTS: dict[ProcessRole, tuple[str, ...]] = {
    "dashboard": ("port",),
    "collector": ("otlp_http_port", "otlp_grpc_port"),
    "worker": ("port",),  # its probes, when it runs alone
    "jobs": ("port",),  # likewise
}

_NICENESS_OF_JOBS = 5  # nobody waits for a job, so pages and exporters get the cores first

log = logging.getLogger(__name__)


def _run_jobs(settings: Settings, *, probes: bool) -> None:
    os.nice(_NICENESS_OF_JOBS)  # before any thread starts, since each has its own on Linux
    engine = scheduler.engine_for_jobs(settings)
    if probes:
        from ..collector.probes import serve_probes

        serve_probes(engine, settings)
    stop = threading.Event()
    jobs = scheduler.all_jobs()
    collect_seldom()
    scheduler.start(jobs, engine, settings, stop)
    try:
        stop.wait()
    finally:
        stop.set()


def _run(role: ProcessRole, settings: Settings, siblings: Collection[ProcessRole]) -> None:
    """Run a role until SIGTERM. `siblings` are the roles under the same supervisor.

    Each role imports only its own code, which keeps its memory small.
    """
    if role == "collector":
        from ..collector import server as collector

        collector.run(settings)
    elif role == "worker":
        from ..collector import worker

        worker.run(settings, probes=not siblings)
    elif role == "jobs":
        _run_jobs(settings, probes=not siblings)
    else:
        from ..dashboard import server as dashboard

        dashboard.run(settings, with_collector="collector" in siblings)


def exit_on_signals() -> None:
    """Turn stop signals into `SystemExit`, so that clean-up code runs. Servers put their own handlers over this."""
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda *_: sys.exit(0))


@contextmanager
def database_kept_up(settings: Settings) -> Iterator[None]:
    """Restart the embedded database whenever it dies, if that is the one in use."""
    with nullcontext() if settings.database_url else embedded.revived(settings.data_dir):
        yield


def run_alone(role: ProcessRole, settings: Settings) -> None:
    """Run one collector, worker or jobs replica in this process."""
    start_logging(settings.log_level)
    exit_on_signals()
    multiprocessing.current_process().name = role
    warn_of_unknown_variables()
    if role == "jobs":
        check_dashboard_settings(settings)
    require_free(settings, *PORTS[role])
    with open_database(settings) as engine, database_kept_up(settings):
        ports = " and ".join(str(getattr(settings, name)) for name in PORTS[role])
        log.info("starting on %s, port %s", settings.host, ports)
        engine.dispose()
        _run(role, with_database(settings, engine), siblings=())


def end_with_parent() -> None:
    """Wait for the process that started this one to end, and then end too."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)  # at once, to free the ports; what is not committed was never acknowledged


def run_as_child(role: ProcessRole, settings: Settings, siblings: Collection[ProcessRole]) -> None:
    """Run a role in a process that the supervisor started, and end when the supervisor does."""
    start_logging(settings.log_level)
    exit_on_signals()
    threading.Thread(target=end_with_parent, daemon=True).start()
    try:
        _run(role, settings, siblings)
    except Exception:
        log.exception("stopped by an error")
        sys.exit(1)
