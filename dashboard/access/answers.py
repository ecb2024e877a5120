"""The plain pages that stand outside Dash, and refusals in the form that the caller reads."""

from typing import Any

from jinja2 import Environment, PackageLoader
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

DATABASE_DOWN = "The database is not answering. Toolwatch will carry on when it does."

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
