"""The three kinds of process, and how one of them is run."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Literal

from ..core.access.accounts import first_run_lines
from ..core.db import embedded
from ..core.db.engine import open_database, with_database
from ..core.logs import start_logging
from ..core.settings import Settings
from .ports import require_free
from .preflight import check_dashboard_settings, check_variable_names

Role = Literal["collector", "worker", "dashboard"]

PORTS: dict[Role, tuple[str, ...]] = {
    "dashboard": ("port",),
    "collector": ("otlp_http_port", "otlp_grpc_port"),
    "worker": ("port",),  # its probes, when it runs alone
}

log = logging.getLogger(__name__)


def _run(role: Role, settings: Settings, *, alone: bool) -> None:
    if role == "collector":
        from ..collector import server as collector

        collector.run(settings)
    elif role == "worker":
        from ..collector import worker

        worker.run(settings, probes=alone)
    else:
        from ..dashboard import server as dashboard

        dashboard.run(settings, () if alone else (settings.otlp_http_port, settings.otlp_grpc_port))


def exit_on_signals() -> None:
    """Leave by the ordinary way out, so that the database is let go. Servers put their own handlers over this."""
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda *_: sys.exit(0))


@contextmanager
def database_kept_up(settings: Settings) -> Iterator[None]:
    with nullcontext() if settings.database_url else embedded.revived(settings.data_dir):
        yield


def run_alone(role: Role, settings: Settings) -> None:
    """Be one replica, in this process."""
    start_logging(settings.log_level)
    exit_on_signals()
    multiprocessing.current_process().name = role
    check_variable_names()
    if role == "dashboard":
        check_dashboard_settings(settings)
    require_free(settings, *PORTS[role])
    with open_database(settings) as engine, database_kept_up(settings):
        ports = " and ".join(str(getattr(settings, name)) for name in PORTS[role])
        log.info("starting on %s, port %s", settings.host, ports)
        if role == "dashboard":
            for line in first_run_lines(engine, settings):
                print(line, flush=True)
        engine.dispose()
        _run(role, with_database(settings, engine), alone=True)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)  # at once, to free the ports; what is not committed was never acknowledged


def run_as_child(role: Role, settings: Settings) -> None:
    start_logging(settings.log_level)
    exit_on_signals()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        _run(role, settings, alone=False)
    except Exception:
        log.exception("stopped by an error")
        sys.exit(1)
