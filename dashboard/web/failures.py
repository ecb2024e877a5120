"""The answer that each kind of failure gets."""

from fastapi import FastAPI
from psycopg import DataError
from starlette.requests import Request
from starlette.responses import Response

from ...core.db.failures import DATABASE_ERRORS, Failure, failure_of, log_failure
from ...core.errors import Forbidden, Missing, UserError
from ..access.answers import DATABASE_DOWN, refusal

_DATABASE_ANSWERS = {
    Failure.UNREACHABLE: DATABASE_DOWN,
    Failure.DISK_FULL: "The database's disk is full.",
    Failure.READ_ONLY: "The database is refusing writes.",
    Failure.TIMED_OUT: "The query took too long. Choose a tool or a shorter period, and try again.",
}


def _answer(request: Request, error: Exception) -> Response:
    match getattr(error, "orig", error):
        case Forbidden():
            return refusal(request, 403, str(error))
        case Missing():
            return refusal(request, 404, str(error))
        case UserError():
            return refusal(request, 400, str(error))
        case DataError():
            return refusal(request, 400, "A value is out of range, or holds a character that cannot be stored.")
    failure = failure_of(error)
    if failure is None or failure not in _DATABASE_ANSWERS:
        raise error  # a fault in Toolwatch: the server logs it and answers 500
    log_failure(error)
    return refusal(request, 503, _DATABASE_ANSWERS[failure])


def answer_failures(app: FastAPI) -> None:
    for kind in (Forbidden, UserError, *DATABASE_ERRORS):
        app.add_exception_handler(kind, _answer)
