"""What to tell a person when a page cannot be drawn, or an action cannot be done."""

import logging
from typing import NamedTuple

from ...core.db.failures import Failure, failure_of, log_failure
from ...core.errors import Forbidden, UserError

log = logging.getLogger(__name__)


class Trouble(NamedTuple):
    status: int
    title: str
    advice: str
    retry_seconds: int | None = None


_DATABASE_TROUBLES = {
    Failure.TIMED_OUT: Trouble(
        504, "The query took too long", "Choose a shorter period or one tool, or try again.", 30
    ),
    Failure.UNREACHABLE: Trouble(
        503, "The database is not answering", "Check that Postgres is running and can be reached.", 3
    ),
    Failure.DISK_FULL: Trouble(503, "The database's disk is full", "Free some space, or enlarge the disk.", 30),
    Failure.READ_ONLY: Trouble(503, "The database is refusing writes", "Check that it is the primary.", 30),
}


def trouble_of(error: Exception) -> Trouble:
    if isinstance(error, UserError):
        return Trouble(400, "This address cannot be shown", str(error))
    if isinstance(error, Forbidden):
        return Trouble(403, "Your role does not allow this", str(error))
    failure = failure_of(error)
    if failure is not None and not failure.is_fault:
        log_failure(error)
        return _DATABASE_TROUBLES[failure]
    log.error("a page failed", exc_info=error)
    return Trouble(500, "Something went wrong", "This is a fault in Toolwatch. The server's log says where.")
