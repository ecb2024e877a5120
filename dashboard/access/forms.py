"""Sign in, sign out, change a password, and make the first admin."""

import re
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Form, Request
from starlette.responses import RedirectResponse, Response

from ...core.access import passwords, service
from ...core.access.sign_ins import SIGN_IN_LASTS, Throttled
from ...core.errors import UserError
from ...core.settings import Settings
from ..web.context import current
from .answers import plain_page

router = APIRouter(include_in_schema=False)

Typed = Annotated[str, Form()]


class FormField(NamedTuple):
    label: str
    name: str
    purpose: str
    hint: str = ""


_NAME = FormField("Name", "name", "username")
_PASSWORD = FormField("Password", "password", "current-password")
_NEW_PASSWORD = FormField("New password", "new", "new-password", f"At least {passwords.SHORTEST} characters.")
_AGAIN = FormField("New password again", "again", "new-password")


def _over_tls(request: Request, settings: Settings) -> bool:
    return request.scope["scheme"] == "https" or (settings.public_url or "").startswith("https:")


def _cookie_name(*, tls: bool) -> str:
    # With this prefix, browsers let no other subdomain set the cookie.
    return "__Host-toolwatch" if tls else "toolwatch"


def cookie_of(request: Request, settings: Settings) -> str | None:
    return request.cookies.get(_cookie_name(tls=_over_tls(request, settings)))


def _address(request: Request) -> str:
    return request.client.host if request.client else ""


def _status(error: UserError | None) -> int:
    if error is None:
        return 200
    return 429 if isinstance(error, Throttled) else 400


def _let_in(request: Request, secret: str) -> Response:
    """Set the cookie, and go on to the page that was asked for."""
    wanted = request.query_params.get("next", "")
    # Browsers read //host and /\host as another site, and skip tabs and line breaks while they do.
    answer = RedirectResponse(wanted if re.fullmatch(r"/(?![/\\])[ -~]*", wanted) else "/", 303)
    tls = _over_tls(request, request.app.state.settings)
    lasts = int(SIGN_IN_LASTS.total_seconds())
    answer.set_cookie(_cookie_name(tls=tls), secret, max_age=lasts, secure=tls, httponly=True, samesite="lax")
    return answer


def _confirmed(new: str, again: str) -> str:
    if new != again:
        raise UserError("The two new passwords differ.")
    return new


def _sign_in_page(name: str = "", error: UserError | None = None) -> Response:
    fields = [_NAME, _PASSWORD]
    return plain_page("Sign in", status=_status(error), error=error, fields=fields, name=name, button="Sign in")


@router.get("/sign-in")
def sign_in_page(request: Request) -> Response:
    if service.has_accounts(request.app.state.engine):
        return _sign_in_page()
    text = "Open the one-time link in the server's log, or run: toolwatch users add NAME --role admin"
    return plain_page("There is no account yet", text=text, back=True)


@router.post("/sign-in")
def sign_in(request: Request, name: Typed = "", password: Typed = "") -> Response:
    try:
        return _let_in(request, service.sign_in(request.app.state.engine, name, password, _address(request)))
    except UserError as error:
        return _sign_in_page(name, error)


def _welcome_page(request: Request, key: str, name: str = "", error: UserError | None = None) -> Response:
    if not service.is_invited(request.app.state.engine, key):
        text = "While there is no account, Toolwatch prints a new link each time it starts."
        return plain_page("This link has been used or has expired", status=403, text=text, back=True)
    return plain_page(
        "Make the first admin",
        status=_status(error),
        error=error,
        text="This account can change every setting and read every conversation.",
        fields=[_NAME, _NEW_PASSWORD, _AGAIN],
        name=name,
        button="Create account",
    )


@router.get("/welcome")
def welcome_page(request: Request, key: str = "") -> Response:
    return _welcome_page(request, key)


@router.post("/welcome")
def welcome(request: Request, key: str = "", name: Typed = "", new: Typed = "", again: Typed = "") -> Response:
    try:
        password = _confirmed(new, again)
        secret = service.accept_invitation(request.app.state.engine, key, name, password, _address(request))
    except UserError as error:
        return _welcome_page(request, key, name, error)
    return _let_in(request, secret)


def _account_page(error: UserError | None = None) -> Response:
    actor = current()
    if not actor.signed_in:
        return plain_page("You are not signed in", text="Accounts are made with: toolwatch users add NAME", back=True)
    return plain_page(
        actor.user,
        status=_status(error),
        error=error,
        text=f"You have the {actor.role} role. A new password signs you out of every other browser.",
        fields=[_PASSWORD, _NEW_PASSWORD, _AGAIN],
        button="Change password",
        sign_out=True,
        audit=actor.has("admin"),
        back=True,
    )


@router.get("/account")
def account_page() -> Response:
    return _account_page()


@router.post("/account")
def change_password(request: Request, password: Typed = "", new: Typed = "", again: Typed = "") -> Response:
    try:
        secret = service.change_own_password(current(), password, _confirmed(new, again), _address(request))
    except UserError as error:
        return _account_page(error)
    return _let_in(request, secret)


@router.get("/sign-out")
def sign_out_page() -> Response:
    """A link only asks, so that no other site can sign anyone out."""
    return plain_page("Sign out", text=f"You are {current().user}.", button="Sign out", back=True)


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    service.sign_out(current(), cookie_of(request, current().settings) or "")
    answer = RedirectResponse("/sign-in", 303)
    tls = _over_tls(request, current().settings)
    answer.delete_cookie(_cookie_name(tls=tls), secure=tls, httponly=True)
    return answer
