"""Who may send telemetry."""

import time
from collections.abc import Mapping

from sqlalchemy import Engine
from sqlalchemy.exc import SQLAlchemyError

from ..core.access import bearer_token, digest_of, is_cross_origin, names_this_machine, needs_ingest_token
from ..core.settings import Settings
from ..core.store.tokens import find_token

TRUST_SECONDS = 5  # how long a token is taken on trust, and so how long a revoked one still works

_NO_TOKEN = "An ingest token is needed. Make one with: toolwatch tokens create NAME"
_BAD_TOKEN = "This is not an ingest token, or it has been revoked."
_FOREIGN_HOST = "Without an ingest token, only requests addressed to localhost are taken."
_FOREIGN_ORIGIN = "Web pages may not send telemetry."


class Guard:
    def __init__(self, engine: Engine, settings: Settings) -> None:
        self._engine = engine
        self._needs_token = needs_ingest_token(settings)
        self._trusted_until: dict[str, float] = {}

    def refusal(self, headers: Mapping[str, str], *, grpc: bool) -> tuple[int, str] | None:
        """The status and the reason, or None to let the request in. Header names are in lower case.

        A token that cannot be checked, because the database is down, gives 503: exporters never retry a 401.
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
            if token and self._is_valid(token):
                return None
        except SQLAlchemyError:
            return 503, "The database is not answering."
        if not self._needs_token:
            return 403, _FOREIGN_HOST
        return 401, _BAD_TOKEN if token else _NO_TOKEN

    def _is_valid(self, secret: str) -> bool:
        digest = digest_of(secret)
        if time.monotonic() < self._trusted_until.get(digest, 0):
            return True
        with self._engine.connect() as connection:
            token = find_token(connection, secret)
        if token is None or token.role != "ingest":
            return False
        self._trusted_until[digest] = time.monotonic() + TRUST_SECONDS
        return True
