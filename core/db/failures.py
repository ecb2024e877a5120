"""Tell the kinds of database failure apart. Collectors, workers, jobs and the dashboard all ask here."""

import logging
import time
from enum import StrEnum

import psycopg
from sqlalchemy import exc

DATABASE_ERRORS = (exc.SQLAlchemyError, psycopg.Error)

_LOG_EVERY_SECONDS = 60

log = logging.getLogger(__name__)


class Failure(StrEnum):
    """Each value is the line that logs, probes and refusals show."""

    UNREACHABLE = "the database is not available"
    DISK_FULL = "the database's disk is full"
    READ_ONLY = "the database is refusing writes"
    TIMED_OUT = "a statement waited or ran too long"
    BAD_STATEMENT = "a fault in an SQL statement"  # or in the tables or privileges that it expects
    BAD_VALUE = "a value that the database cannot take"

    @property
    def is_fault(self) -> bool:
        """Whether Toolwatch sent something wrong, so that waiting will not help."""
        return self in (Failure.BAD_STATEMENT, Failure.BAD_VALUE)


# By SQLSTATE, or else by its class, which is its first two characters. Any other is blamed on the values.
_BY_STATE = {
    "08": Failure.UNREACHABLE,  # connection exception
    "0A": Failure.BAD_STATEMENT,  # feature not supported
    "25": Failure.BAD_STATEMENT,  # invalid transaction state
    "25006": Failure.READ_ONLY,
    "25P03": Failure.TIMED_OUT,  # idle_in_transaction_session_timeout
    "25P04": Failure.TIMED_OUT,  # transaction_timeout
    "26": Failure.BAD_STATEMENT,  # no such prepared statement
    "28": Failure.UNREACHABLE,  # invalid authorization
    "3D": Failure.UNREACHABLE,  # no such database
    "3F": Failure.BAD_STATEMENT,  # no such schema
    "40": Failure.TIMED_OUT,  # deadlock, or another transaction won
    "42": Failure.BAD_STATEMENT,  # syntax, names and privileges
    "53": Failure.UNREACHABLE,  # out of memory or connections
    "53100": Failure.DISK_FULL,
    "55": Failure.UNREACHABLE,  # an object is in use, or not ready
    "55P03": Failure.TIMED_OUT,  # lock_timeout
    "57": Failure.UNREACHABLE,  # shut down by an operator
    "57014": Failure.TIMED_OUT,  # statement_timeout, or cancelled
    "58": Failure.UNREACHABLE,  # input or output failed
}

_logged_at: dict[tuple[Failure, str | None], float] = {}


def _driver_error(error: BaseException) -> BaseException:
    return getattr(error, "orig", None) or error


def _state_of(error: BaseException) -> str | None:
    return getattr(_driver_error(error), "sqlstate", None)


def failure_of(error: BaseException) -> Failure | None:
    """Return the kind of a database failure, or None for an error that did not come from the database."""
    if isinstance(error, exc.TimeoutError):  # every connection of the pool was in use
        return Failure.TIMED_OUT
    cause = _driver_error(error)
    if not isinstance(cause, psycopg.Error):
        return None
    if state := cause.sqlstate:
        return _BY_STATE.get(state) or _BY_STATE.get(state[:2], Failure.BAD_VALUE)
    if isinstance(cause, psycopg.OperationalError | psycopg.InterfaceError):
        # A refused connection has no SQLSTATE, only the server's words.
        return Failure.DISK_FULL if "No space left on device" in str(cause) else Failure.UNREACHABLE
    return Failure.BAD_VALUE


def log_failure(error: BaseException) -> None:
    """Log a database failure, at most once a minute for each kind. A fault is logged with its place in the code."""
    failure, state = failure_of(error) or Failure.BAD_STATEMENT, _state_of(error)
    now, last = time.monotonic(), _logged_at.get((failure, state))
    if last is not None and now - last < _LOG_EVERY_SECONDS:
        return
    _logged_at[failure, state] = now
    line = f"{failure} (SQLSTATE {state})" if state else str(failure)
    if failure.is_fault:
        log.error("%s", line, exc_info=error)
    else:
        log.warning("%s", line)
