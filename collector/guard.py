"""Who may send telemetry."""

import time
from collections.abc import Mapping

from sqlalchemy import Engine
from sqlalchemy.exc import SQLAlchemyError

from ..core.access.requests import (
    TokenRole,
    bearer_token,
    digest_of,
    is_cross_origin,
    names_this_machine,
    needs_ingest_token,
)
from ..core.access.tokens import find_token
from ..core.settings import Settings

TRUST_SECONDS = 5  # how long a token is taken on trust, and so how long a revoked one still works

_NO_TOKEN = "An ingest token is needed. Make one with: toolwatch tokens create NAME"
_BAD_TOKEN = "This is not an ingest token, or it has been revoked."
_FOREIGN_HOST = "Without an ingest token, only requests addressed to localhost are taken."
_FOREIGN_ORIGIN = "Web pages may not send telemetry."


class Guard:
    def __init__(self, engine: Engine, settings: Settings) -> None:
        self._engine = engine
        self._needs_token = needs_ingest_token(settings)
        self._trusted: dict[str, tuple[TokenRole, float]] = {}

    def refusal(self, headers: Mapping[str, str], *, grpc: bool, scrape: bool = False) -> tuple[int, str] | None:
        """The status and the reason, or None to let the request in. Header names are in lower case.

        A token that cannot be checked, because the database is down, gives 503: exporters never retry a 401.
        A `scrape` of this process's health takes a token of any role, so Prometheus needs only one.
        """
        if not self._needs_token:
            # Browsers cannot speak gRPC. A token is ignored here: it may be meant for another back end.
            if grpc:
                return None
            if is_cross_origin(headers):
                return 403, _FOREIGN_ORIGIN
            if "host" not in headers or names_this_machine(headers["host"]):
                return None
        token = bearer_token(headers)
        try:
            role = token and self._role_of(token)
            if role == "ingest" or (role and scrape):
                return None
        except SQLAlchemyError:
            return 503, "The database is not answering."
        if not self._needs_token:
            return 403, _FOREIGN_HOST
        return 401, _BAD_TOKEN if token else _NO_TOKEN

    def _role_of(self, secret: str) -> TokenRole | None:
        digest = digest_of(secret)
        role, until = self._trusted.get(digest, (None, 0))
        if time.monotonic() < until:
            return role
        with self._engine.connect() as connection:
            token = find_token(connection, secret)
        if token:
            self._trusted[digest] = token.role, time.monotonic() + TRUST_SECONDS
        return token and token.role
