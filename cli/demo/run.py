"""Serve on data of the demo's own, fill it, and keep the traffic coming."""

import fcntl
import logging
import os
import shlex
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import Any

from sqlalchemy import Engine

from ...core.access.requests import needs_ingest_token
from ...core.access.tokens import create_token
from ...core.calls.queue import backlog
from ...core.db.demo import empty_database, hold_jobs, release_jobs
from ...core.db.engine import open_database, reach_database
from ...core.db.migrate import migrate
from ...core.db.scheduler import all_jobs
from ...core.errors import UserError
from ...core.model import Call
from ...core.review.examples import add_example_labels
from ...core.settings import Settings, load_settings
from .. import supervisor
from ..ports import require_free
from ..roles import PORTS, exit_on_signals
from .issues import add_example_issues
from .story import Story
from .traffic import Truth, send_history, send_trickle

FOLDER = "example-data"

# Any other setting could lead to real data or real channels, or spoil the story.
_INHERITED = {
    f"TOOLWATCH_{name.upper()}"
    for name in (
        *("data_dir", "host", "port", "otlp_http_port", "otlp_grpc_port", "public_url", "require_ingest_token"),
        *("log_level", "collectors", "workers", "time_zone"),
    )
}

log = logging.getLogger(__name__)


def isolated_settings(**flags: Any) -> Settings:
    """The demo's settings. What it must not follow is taken out of the environment, which its processes inherit."""
    for name in list(os.environ):
        if name.upper().startswith(("OTEL_", "TOOLWATCH_")) and name.upper() not in _INHERITED:
            del os.environ[name]
    os.environ["no_proxy"] = "*"
    settings = load_settings(**flags, date_order="dmy")
    return settings.model_copy(update={"data_dir": settings.data_dir / FOLDER})


@contextmanager
def _only_demo(settings: Settings) -> Iterator[None]:
    with (settings.data_dir / "demo.lock").open("w") as lock:
        try:
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # unlike flock, children do not inherit it
        except OSError:
            raise UserError(f"a demo is already running on {settings.data_dir}: stop it, or set --data-dir") from None
        yield


def _await_analysis(engine: Engine) -> None:
    while True:
        with engine.connect() as connection:
            if not backlog(connection).pending:
                return
        time.sleep(0.2)


def _catch_up(engine: Engine, settings: Settings, story: Story, truth: Truth) -> None:
    """Label, triage, alert, sample and report, now that there is something to look at."""

    def wrong_parameter(call: Call) -> str | None:
        if call.call_id not in truth:
            return None
        scripted = truth[call.call_id]
        return scripted.wrong or ("" if scripted.flag else None)

    def was_wrong_tool(call: Call) -> bool:
        return call.call_id in truth and truth[call.call_id].replaced

    try:
        add_example_labels(engine, settings, wrong_parameter, was_wrong_tool)
        add_example_issues(engine, settings, story)
        for job in all_jobs():
            job.run(engine, settings, datetime.now(UTC))
    except Exception:
        log.exception("the demo lacks some of its labels, issues, alerts or reports")
    release_jobs(engine)


def _fill(settings: Settings, scale: float) -> None:
    print("Sending four weeks of example traffic...", flush=True)
    now = datetime.now(settings.time_zone)
    collector = f"http://{settings.reachable_host}:{settings.otlp_http_port}"
    try:
        with open_database(settings) as engine:
            with engine.begin() as connection:
                token = create_token(connection, "demo", "ingest", by="demo") if needs_ingest_token(settings) else None
            truth = send_history(collector, now, scale, token)
            _await_analysis(engine)
            _catch_up(engine, settings, Story(now, scale), truth)
        print(f"To run other commands on it, add: --data-dir {shlex.quote(str(settings.data_dir))}")
        print(f"The demo is ready, with {len(truth):,} example calls: {settings.url}", flush=True)
        send_trickle(collector, now, scale, token)
    except UserError as error:
        log.error("the example traffic has stopped: %s", error)


def run(settings: Settings, scale: float = 1.0) -> None:
    """Run until SIGTERM. The story is set back from the present, so each start begins with an empty database."""
    exit_on_signals()
    require_free(settings, *PORTS["dashboard"], *PORTS["collector"])
    with reach_database(settings) as engine, _only_demo(settings):
        empty_database(engine)
        migrate(engine)
        # A report or a sample is made once, and must not be made of half the history.
        hold_jobs(engine, (job.name for job in all_jobs()))
        engine.dispose()
        # Stopping cuts the traffic off wherever it is, and its complaints would only alarm.
        logging.getLogger("opentelemetry").setLevel(logging.ERROR)
        try:
            supervisor.serve(settings, partial(_fill, scale=scale))
        finally:
            logging.disable()
