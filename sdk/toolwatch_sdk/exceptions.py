"""Say what an exception means for the model, without quoting it."""

import logging
import math
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from .results import ToolError, log

CHECK_FIRST = "It may still take effect. Do not repeat it: check whether it did, or tell the user."

# HTTP clients share no base classes, and the SDK imports none of them, so their exceptions are known by name.
_CODES_BY_CLASS = {"timeout": re.compile("Timeout"), "unavailable": re.compile("Connect(ion)?Error|NetworkError")}
_CODES_BY_STATUS = {408: "timeout", 429: "rate_limited", 502: "unavailable", 503: "unavailable", 504: "timeout"}
_MESSAGES = {
    "timeout": "A service that the tool needs timed out.",
    "rate_limited": "A service that the tool needs has reached its rate limit.",
    "unavailable": "A service that the tool needs is unavailable.",
}


def _transient_code(error: BaseException, response: Any) -> str | None:
    """Return the code of a failure that may pass, or None for any other."""
    status = getattr(response, "status_code", None) or getattr(response, "status", None)
    if isinstance(status, int):
        return _CODES_BY_STATUS.get(status)
    reason = getattr(error, "reason", None)  # urllib wraps the socket's error
    names = " ".join(kind.__name__ for kind in (*type(error).__mro__, *type(reason).__mro__))
    return next((code for code, pattern in _CODES_BY_CLASS.items() if pattern.search(names)), None)


def _retry_after(response: Any) -> float | None:
    """Return the seconds to wait, from a `Retry-After` header that holds seconds or a date."""
    headers = getattr(response, "headers", None) or {}
    text = headers.get("Retry-After") or headers.get("retry-after") or ""
    with suppress(ValueError):
        seconds = float(text)
        return max(0.0, seconds) if math.isfinite(seconds) else None
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(text).timestamp() - time.time())
    return None


def _as_transient(error: BaseException, safe_to_repeat: bool) -> ToolError | None:
    response = getattr(error, "response", None)
    response = error if response is None else response
    if (code := _transient_code(error, response)) is None:
        return None
    if safe_to_repeat or code == "rate_limited":  # a request that was turned away had no effect
        return ToolError(_MESSAGES[code], code=code, retriable=True, retry_after=_retry_after(response))
    return ToolError(_MESSAGES[code], code=code, suggestion=CHECK_FIRST)


def explained(error: BaseException, tool: str, *, safe_to_repeat: bool = False) -> ToolError:
    """Turn any exception into a `ToolError` that the model may read, and log the original."""
    if isinstance(error, ToolError):
        return error
    explanation = None
    with suppress(Exception):  # it reads attributes of an exception that could be anything
        explanation = _as_transient(error, safe_to_repeat)
    log.log(logging.WARNING if explanation else logging.ERROR, "the tool %s failed", tool, exc_info=error)
    explanation = explanation or ToolError("The tool failed because of a fault of its own.", code="internal_error")
    explanation.__cause__ = error
    return explanation
