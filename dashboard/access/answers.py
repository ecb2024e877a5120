"""The plain pages that stand outside Dash, and refusals in the form that the caller reads."""

from typing import Any

from jinja2 import Environment, PackageLoader
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from ...core.db.failures import Failure, failure_of, log_failure

_DATABASE_ANSWERS = {
    Failure.UNREACHABLE: "The database is not answering. Toolwatch will carry on when it does.",
    Failure.DISK_FULL: "The database's disk is full.",
    Failure.READ_ONLY: "The database is refusing writes.",
    Failure.TIMED_OUT: "The query took too long. Choose a tool or a shorter period, and try again.",
}
_TITLES = {403: "Not allowed", 404: "Not found", 503: "Toolwatch is waiting for its database"}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}

_templates = Environment(loader=PackageLoader(__name__.rpartition(".")[0]), autoescape=True)


def plain_page(title: str, *, status: int = 200, **parts: Any) -> HTMLResponse:
    html = _templates.get_template("form.html").render(title=title, **parts)
    return HTMLResponse(html, status, _HEADERS.get(status))


def wants_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def refusal(request: Request, status: int, reason: str) -> Response:
    if wants_page(request) and not request.scope["path"].startswith("/api/"):
        return plain_page(_TITLES.get(status, "That did not work"), status=status, text=reason, retry=status == 503)
    return JSONResponse({"detail": reason}, status, _HEADERS.get(status))


def database_refusal(request: Request, error: Exception) -> Response:
    """Answer 503 and say what is wrong with the database. A fault in Toolwatch is raised again, for a logged 500."""
    failure = failure_of(error)
    if failure is None or failure.is_fault:
        raise error
    log_failure(error)
    return refusal(request, 503, _DATABASE_ANSWERS[failure])
