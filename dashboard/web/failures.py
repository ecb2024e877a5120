"""The answer that each kind of failure gets."""

from fastapi import FastAPI
from psycopg import errors
from sqlalchemy import exc
from starlette.requests import Request
from starlette.responses import Response

from ...core.errors import Forbidden, Missing, UserError
from ..access.answers import DATABASE_DOWN, refusal

_TOO_SLOW = "The query took too long. Choose a tool or a shorter period, and try again."


def _answer(request: Request, error: Exception) -> Response:
    match getattr(error, "orig", error):
        case Forbidden():
            return refusal(request, 403, str(error))
        case Missing():
            return refusal(request, 404, str(error))
        case UserError():
            return refusal(request, 400, str(error))
        case errors.DataError():
            return refusal(request, 400, "A value is out of range, or holds a character that cannot be stored.")
        case errors.QueryCanceled():
            return refusal(request, 503, _TOO_SLOW)
        case errors.ReadOnlySqlTransaction():
            return refusal(request, 503, "The database is refusing writes.")
        case errors.OperationalError() | errors.InterfaceError() | exc.TimeoutError():
            return refusal(request, 503, DATABASE_DOWN)
        case _:
            raise error


def answer_failures(app: FastAPI) -> None:
    for kind in (Forbidden, UserError, exc.SQLAlchemyError):
        app.add_exception_handler(kind, _answer)
