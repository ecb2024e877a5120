"""Logs that hold no content: an exception is shown by its type and its place, because its text can quote a user."""

import logging
import traceback
from typing import Any

from .errors import UserError


def _kind(error: BaseException) -> str:
    """Name an error, with its text only where that cannot quote a user."""
    if isinstance(error, UserError | ImportError | NameError):
        return f"{type(error).__name__}: {error}"
    if isinstance(error, OSError) and error.strerror:
        return f"{type(error).__name__}: {error.strerror}"
    state = getattr(getattr(error, "orig", error), "sqlstate", None)
    return type(error).__name__ + (f" (SQLSTATE {state})" if state else "")


def _without_text(error: BaseException) -> str:
    """Format the traceback of an error and its causes, without their messages."""
    parts: list[str] = []
    cause: BaseException | None = error
    while cause is not None and len(parts) < 5:
        parts.append("".join(traceback.format_tb(cause.__traceback__)) + _kind(cause))
        cause = cause.__cause__ or (None if cause.__suppress_context__ else cause.__context__)
    return "Traceback (most recent call last):\n" + "\nwhich led to:\n".join(reversed(parts))


def _record(*arguments: Any, **keywords: Any) -> logging.LogRecord:
    record = logging.LogRecord(*arguments, **keywords)
    if isinstance(record.args, tuple):
        record.args = tuple(_kind(item) if isinstance(item, BaseException) else item for item in record.args)
    if record.exc_info and record.exc_info[1]:
        record.exc_text, record.exc_info = _without_text(record.exc_info[1]), None
    return record


def start_logging(level: str) -> None:
    """Log at this level. Libraries stay at warnings: below that they log addresses, headers and statements."""
    logging.setLogRecordFactory(_record)
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(processName)s: %(message)s")
    logging.getLogger("psycopg").setLevel(logging.ERROR)  # it warns while cleaning up after each failed statement
    logging.getLogger("toolwatch").setLevel(level.upper())
