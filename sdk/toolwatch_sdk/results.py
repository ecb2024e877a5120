"""What the model is told: one shape for success, and one for every kind of failure."""

import logging
import math
from collections.abc import Mapping
from typing import Any, Literal, TypedDict

from pydantic_core import from_json, to_json

log = logging.getLogger("toolwatch_sdk")


class Success(TypedDict):
    """The result of a call that worked. `data` is what the tool returned, as JSON data."""

    success: Literal[True]
    data: Any


class Detail(TypedDict):
    field: str
    problem: str


class Error(TypedDict):
    code: str
    message: str
    details: list[Detail]


class Failure(TypedDict):
    """The result of a call that failed, with what the model should do next."""

    success: Literal[False]
    error: Error
    retriable: bool
    suggestion: str


Result = Success | Failure


class ToolError(Exception):
    """A failure that the model should read. No other exception's text reaches it.

    `fields` maps arguments to what is wrong with them, and invites a corrected call. Without `fields`,
    `retriable` or `retry_after` (seconds) says that the same call may work later.
    """

    def __init__(
        self,
        message: str,
        *,
        code: str | None = None,
        fields: Mapping[str, str] | None = None,
        retriable: bool | None = None,
        retry_after: float | None = None,
        suggestion: str | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code or ("invalid_arguments" if fields else "tool_error")
        self.fields = dict(fields or {})
        if retriable is None:
            retriable = bool(fields) or retry_after is not None
        self.retriable = retriable
        self.retry_after = retry_after
        self.suggestion = suggestion or self._usual_suggestion()

    def _usual_suggestion(self) -> str:
        if not self.retriable:
            return "Do not repeat this call. Tell the user what happened."
        if self.fields:
            return "Correct the arguments and call again. If the right value is unclear, ask the user."
        return f"Try again in {math.ceil(self.retry_after)} seconds." if self.retry_after else "Try again in a moment."


def encodable(text: object) -> str:
    """Return the value as text, with whatever UTF-8 cannot hold replaced."""
    # Models do send halves of emoji, and one of them would lose an exporter's whole batch.
    return str(text).encode(errors="replace").decode()


def failure(error: ToolError) -> Failure:
    """Write an error as the result that the model is given."""
    details = [Detail(field=encodable(field), problem=encodable(problem)) for field, problem in error.fields.items()]
    return {
        "success": False,
        "error": {"code": encodable(error.code), "message": encodable(error), "details": details},
        "retriable": bool(error.retriable),
        "suggestion": encodable(error.suggestion),
    }


def _stand_in(value: Any) -> Any:
    """Return something that JSON can hold in place of a value that it cannot."""
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        return value.tolist()
    # Not its repr, which may hold anything.
    log.warning("a tool returned a %s, which has no JSON form", type(value).__name__)
    return f"<{type(value).__name__}>"


def success(data: Any) -> Success:
    """Wrap what a tool returned, as JSON data. Raises `ToolError` if it cannot be turned into that."""
    try:
        text = to_json(data, inf_nan_mode="null", bytes_mode="base64", fallback=_stand_in)
        return {"success": True, "data": from_json(text)}
    except Exception as error:
        log.exception("a tool's result could not be turned into JSON")
        raise ToolError("The tool ran, but its result cannot be shown.", code="unreadable_result") from error
