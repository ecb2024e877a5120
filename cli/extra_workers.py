"""Put the other cores to work while a command analyses many traces."""

import multiprocessing
import signal
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from datetime import timedelta
from multiprocessing.process import BaseProcess

from sqlalchemy import Engine

from ..collector.worker import Worker, drain
from ..core.calls.queue import backlog
from ..core.db.engine import engine_for, with_database
from ..core.db.failures import DATABASE_ERRORS
from ..core.garbage import collect_seldom
from ..core.logs import start_logging
from ..core.settings import Settings
from .roles import end_with_parent
from .supervisor import roles_for, usable_cores

FEWEST_TRACES = 1000  # fewer are done before another process has loaded its code
_IDLE_SECONDS = 0.05


def _analyse_until_stopped(settings: Settings) -> None:
    """Unlike a server's worker it deletes nothing that has expired, since a command may lack the server's settings."""
    assert settings.database_url is not None
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command gets it too, and stops this process
    threading.Thread(target=end_with_parent, daemon=True).start()
    start_logging("warning")
    with suppress(*DATABASE_ERRORS):  # the command does what is left, or reports the failure
        worker = Worker(engine_for(settings.database_url), settings)
        collect_seldom()
        while not stopping.is_set():
            if not worker.step(timedelta()):
                stopping.wait(_IDLE_SECONDS)


class ExtraWorkers(AbstractContextManager["ExtraWorkers"]):
    """They start when the queue is first long enough, and end with the block, after the batch that they are in."""

    def __init__(self, engine: Engine, settings: Settings) -> None:
        self._engine = engine
        self._settings = settings
        self._processes: list[BaseProcess] = []

    def drain(self, progress: Callable[[int], None] = lambda _: None) -> None:
        """Analyse what is queued now. `progress` is told how much is left."""
        if not self._processes and self._is_queue_long():
            self._start()
        drain(self._engine, self._settings, progress)

    def _is_queue_long(self) -> bool:
        with self._engine.connect() as connection:
            return backlog(connection).pending >= FEWEST_TRACES

    def _start(self) -> None:
        settings = with_database(self._settings, self._engine)
        besides_this_process = roles_for(settings, usable_cores()).count("worker") - 1
        for _ in range(besides_this_process):
            # A fork would share this process's connections.
            process = multiprocessing.get_context("spawn").Process(target=_analyse_until_stopped, args=(settings,))
            process.start()
            self._processes.append(process)

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.terminate()
        for process in self._processes:
            process.join()
