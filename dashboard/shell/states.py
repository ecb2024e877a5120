"""What to tell a person when a page cannot be drawn, or an action cannot be done."""

import logging
from typing import NamedTuple

from psycopg.errors import QueryCanceled
from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from ...core.errors import Forbidden, UserError

log = logging.getLogger(__name__)


class Trouble(NamedTuple):
    status: int
    title: str
    advice: str
    retry_seconds: int | None = None


def trouble_of(error: Exception) -> Trouble:
    if isinstance(error, UserError):
        return Trouble(400, "This address cannot be shown", str(error))
    if isinstance(error, Forbidden):
        return Trouble(403, "Your role does not allow this", str(error))
    if isinstance(error, DBAPIError) and isinstance(error.orig, QueryCanceled):
        return Trouble(504, "The query took too long", "Choose a shorter period or one tool, or try again.", 30)
    if isinstance(error, OperationalError | InterfaceError | PoolTimeout):
        return Trouble(503, "The database is not answering", "Check that Postgres is running and can be reached.", 3)
    log.error("a page failed", exc_info=error)
    return Trouble(500, "Something went wrong", "This is a fault in Toolwatch. The server's log says where.")
