"""What happens to an export request, whichever way it came. When `export` returns, it is committed."""

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import psycopg
from google.protobuf.message import Message
from prometheus_client import Counter
from sqlalchemy import Engine
from sqlalchemy.exc import SQLAlchemyError

from ...core.calls.queue import backlog
from ...core.settings import Settings
from ..guard import Guard
from ..receiver import Receiver
from .compression import inflate
from .decoding import Signal, decode, response
from .refusals import Denied, Refusal, Unauthenticated, Unavailable

logger = logging.getLogger(__name__)

REQUESTS = Counter(
    "toolwatch_collector_requests", "Export requests that this process answered, by HTTP status.", ["status"]
)
THREADS = 4  # for each transport: one reads while the others wait for their commits
_DATABASE_DOWN = "the database is not available"
_GUARD_REFUSALS = {
    401: (Unauthenticated, "no valid ingest token"),
    403: (Denied, "foreign host or origin"),
    503: (Unavailable, _DATABASE_DOWN),
}


class Handler:
    def __init__(self, engine: Engine, settings: Settings) -> None:
        self.limit = settings.max_request_mb << 20
        self._engine = engine
        self.guard = Guard(engine, settings)
        self._receiver = Receiver(engine, settings)
        self._most_pending = settings.max_backlog
        self._backlogged = False

    def admit(self, headers: Mapping[str, str], *, grpc: bool) -> None:
        """Refuse what can be refused without reading the body."""
        if refusal := self.guard.refusal(headers, grpc=grpc):
            kind, reason = _GUARD_REFUSALS[refusal[0]]
            raise kind(reason, refusal[1])
        if self._backlogged:
            raise Unavailable("too much awaits analysis", "add workers, or raise TOOLWATCH_MAX_BACKLOG")

    def export(self, signal: Signal | None, body: bytes, encoding: str = "", *, is_json: bool = False) -> Message:
        """A signal of None is metrics, which exporters send to the same address. They are dropped."""
        if signal is None:
            return response("metrics", [])
        request = decode(signal, inflate(body, encoding, self.limit), is_json=is_json)
        try:
            return response(signal, self._receiver.receive(signal, request).rejected)
        except (SQLAlchemyError, psycopg.Error):
            raise Unavailable(_DATABASE_DOWN) from None

    @contextmanager
    def counting(self) -> Iterator[None]:
        """Count how a request ends. Only a `Refusal` leaves it."""
        try:
            try:
                yield
            except Refusal:
                raise
            except Exception:
                logger.exception("a request could not be handled")
                raise Unavailable("internal error") from None
        except Refusal as refusal:
            REQUESTS.labels(refusal.http_status).inc()
            self._receiver.count_refusal(refusal.reason)
            raise
        REQUESTS.labels(200).inc()

    def keep_house(self, stopping: threading.Event) -> None:
        """Once a second until told to stop, and once more then."""
        while True:
            stopped = stopping.wait(1)
            try:
                self._receiver.save_counts()
                with self._engine.connect() as connection:
                    self._backlogged = backlog(connection).pending >= self._most_pending
            except SQLAlchemyError:
                logger.debug(_DATABASE_DOWN)
            if stopped:
                return
