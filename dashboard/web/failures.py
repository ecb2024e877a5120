"""The answer that each kind of failure gets."""

from fastapi import FastAPI
from psycopg import DataError
from starlette.requests import Request
from starlette.responses import Response

from ...core.db.failures import DATABASE_ERRORS
from ...core.errors import Forbidden, Missing, UserError
from ..access.answers import database_refusal, refusal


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
    return database_refusal(request, error)


def answer_failures(app: FastAPI) -> None:
    for kind in (Forbidden, UserError, *DATABASE_ERRORS):
        app.add_exception_handler(kind, _answer)
