"""What orchestrators and Prometheus ask for."""

import socket
from collections.abc import Sequence

from fastapi import APIRouter
from sqlalchemy import Engine
from sqlalchemy.exc import SQLAlchemyError
from starlette.responses import PlainTextResponse, Response

from ..core import metrics
from ..core.settings import Settings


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


def probes(engine: Engine, settings: Settings, listeners: Sequence[int]) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.api_route("/healthz", methods=["GET", "HEAD"])
    async def alive() -> Response:
        return PlainTextResponse("ok")

    @router.api_route("/readyz", methods=["GET", "HEAD"])
    def ready() -> Response:
        problem = _not_ready(engine, settings.reachable_host.strip("[]"), listeners)
        return PlainTextResponse(problem or "ok", 503 if problem else 200)

    @router.get("/metrics")
    def scrape() -> Response:
        return Response(metrics.exposition(engine, totals=True), media_type=metrics.CONTENT_TYPE)

    return router
