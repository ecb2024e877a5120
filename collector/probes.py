"""Health probes and metrics, for a collector or a worker."""

import threading

import uvicorn
from sqlalchemy import Engine
from sqlalchemy.exc import SQLAlchemyError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from ..core.metrics.exposition import CONTENT_TYPE, exposition
from ..core.settings import Settings
from .guard import Guard


def probe_routes(engine: Engine, guard: Guard) -> list[Route]:
    def metrics(request: Request) -> Response:
        if refusal := guard.refusal(request.headers, grpc=False, scrape=True):
            return PlainTextResponse(refusal[1], refusal[0])
        return Response(exposition(engine, totals=False), media_type=CONTENT_TYPE)

    def ready(_: Request) -> Response:
        try:
            engine.connect().close()
        except SQLAlchemyError:
            return PlainTextResponse("The database is not answering.", 503)
        return PlainTextResponse("ok")

    return [Route("/healthz", lambda _: PlainTextResponse("ok")), Route("/readyz", ready), Route("/metrics", metrics)]


def serve_probes(engine: Engine, settings: Settings) -> None:
    app = Starlette(routes=probe_routes(engine, Guard(engine, settings)))
    config = uvicorn.Config(app, settings.host, settings.port, log_config=None)
    threading.Thread(target=uvicorn.Server(config).run, daemon=True).start()
