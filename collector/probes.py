"""Health probes and metrics, for a collector or a worker."""

import threading

import uvicorn
from sqlalchemy import Engine
from sqlalchemy.exc import SQLAlchemyError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from ..core.metrics import CONTENT_TYPE, exposition
from ..core.settings import Settings


def probe_routes(engine: Engine) -> list[Route]:
    def ready(_: Request) -> Response:
        try:
            engine.connect().close()
        except SQLAlchemyError:
            return PlainTextResponse("The database is not answering.", 503)
        return PlainTextResponse("ok")

    return [
        Route("/healthz", lambda _: PlainTextResponse("ok")),
        Route("/readyz", ready),
        Route("/metrics", lambda _: Response(exposition(engine, totals=False), media_type=CONTENT_TYPE)),
    ]


def serve_probes(engine: Engine, settings: Settings) -> None:
    config = uvicorn.Config(Starlette(routes=probe_routes(engine)), settings.host, settings.port, log_config=None)
    threading.Thread(target=uvicorn.Server(config).run, daemon=True).start()
