"""What orchestrators and Prometheus ask for."""

import socket
from collections.abc import Sequence

from sqlalchemy import Engine
from sqlalchemy.exc import SQLAlchemyError
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from ...core.metrics.exposition import CONTENT_TYPE, exposition
from ...core.settings import Settings


def _not_ready(engine: Engine, host: str, listeners: Sequence[int]) -> str | None:
    try:
        engine.connect().close()  # the pool pings what it hands out
    except SQLAlchemyError:
        return "the database is not answering"
    for port in listeners:
        try:
            socket.create_connection((host, port), timeout=1).close()
        except OSError:
            return f"nothing listens on port {port}"
    return None


def probes(engine: Engine, settings: Settings, listeners: Sequence[int]) -> list[Route]:
    async def alive(_: Request) -> Response:  # on the event loop, so it answers while every thread is busy
        return PlainTextResponse("ok")

    def ready(_: Request) -> Response:
        problem = _not_ready(engine, settings.reachable_host.strip("[]"), listeners)
        return PlainTextResponse(problem or "ok", 503 if problem else 200)

    def scrape(_: Request) -> Response:
        return Response(exposition(engine, totals=True), media_type=CONTENT_TYPE)

    return [Route("/healthz", alive), Route("/readyz", ready), Route("/metrics", scrape)]
