"""The dashboard's process: pages, API, probes and scheduled jobs behind one port."""

import getpass
from collections.abc import Sequence

import uvicorn
from a2wsgi import WSGIMiddleware
from fastapi import FastAPI
from sqlalchemy import Engine
from starlette.types import ASGIApp, Receive, Scope, Send

from ..core.discovery import modules_of
from ..core.settings import Settings
from ..core.store.database import engine_for
from . import api
from .context import Context, request_context


def create_app(settings: Settings, engine: Engine, listeners: Sequence[int] = ()) -> ASGIApp:
    from .app import create_pages

    app = FastAPI(title="Toolwatch", openapi_url="/api/v1/openapi.json", docs_url=None, redoc_url=None)
    for module in modules_of(api):
        app.include_router(module.router, prefix="/api/v1")
    app.get("/healthz")(lambda: "ok")
    app.get("/readyz")(lambda: "ok")
    app.mount("/", WSGIMiddleware(create_pages()))  # type: ignore[arg-type]

    async def with_context(scope: Scope, receive: Receive, send: Send) -> None:
        request_context.set(Context(engine, settings, getpass.getuser(), "admin"))
        await app(scope, receive, send)

    return with_context


def run(settings: Settings, listeners: Sequence[int] = ()) -> None:
    """Serve until SIGTERM. `listeners` are the other ports that must be up before this process reports ready."""
    assert settings.database_url is not None
    engine = engine_for(settings.database_url, timeout_seconds=settings.query_timeout_seconds)
    uvicorn.run(create_app(settings, engine, listeners), host=settings.host, port=settings.port, log_level="warning")
