"""The dashboard's process: pages, API, probes and scheduled jobs behind one port."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import uvicorn
from a2wsgi import WSGIMiddleware
from fastapi import FastAPI
from sqlalchemy import Engine
from starlette.middleware.gzip import GZipMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from ..core.discovery import modules_of
from ..core.settings import Settings
from ..core.store.database import engine_for
from . import api, jobs, scheduler
from .access import forms
from .access.gate import Gate
from .failures import answer_failures
from .headers import with_headers
from .probes import probes


def create_routes(settings: Settings, engine: Engine, listeners: Sequence[int] = ()) -> FastAPI:
    """Everything behind the gate."""
    from .app import create_pages

    app = FastAPI(
        title="Toolwatch",
        version=version("toolwatch"),
        openapi_url="/api/v1/openapi.json",
        docs_url=None,
        redoc_url=None,
    )
    app.state.engine, app.state.settings = engine, settings
    answer_failures(app)
    for module in modules_of(api):
        app.include_router(module.router, prefix="/api/v1")
    app.include_router(probes(engine, settings, listeners))
    app.include_router(forms.router)

    wsgi: Any = create_pages()
    pages: Any = WSGIMiddleware(wsgi)

    async def elsewhere(scope: Scope, receive: Receive, send: Send) -> None:
        # Dash answers any path with its shell, and a script that mistypes one must get a 404.
        is_api = f"{scope['path']}/".startswith("/api/")
        await (app.router.not_found if is_api else pages)(scope, receive, send)

    app.router.default = elsewhere
    return app


def create_app(settings: Settings, engine: Engine, listeners: Sequence[int] = ()) -> ASGIApp:
    routes = GZipMiddleware(create_routes(settings, engine, listeners), compresslevel=4)
    return with_headers(Gate(routes, engine, settings))


def run(settings: Settings, listeners: Sequence[int] = ()) -> None:
    """Serve until SIGTERM. `listeners` are the other ports that must be up before this process reports ready."""
    assert settings.database_url is not None
    engine = engine_for(settings.database_url, timeout_seconds=settings.query_timeout_seconds)
    patient_engine = engine_for(settings.database_url, timeout_seconds=scheduler.QUERY_SECONDS)
    app = create_app(settings, engine, listeners)
    with scheduler.scheduled(modules_of(jobs), patient_engine, settings):
        # No access log: addresses hold searched text and the first admin's link.
        uvicorn.run(
            app,
            host=settings.host,
            port=settings.port,
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=3,
        )
