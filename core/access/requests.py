"""What the dashboard and the collector agree on: roles, secrets, and which requests come from this machine."""

import getpass
import hashlib
import re
import secrets
from collections.abc import Mapping
from ipaddress import ip_address
from typing import Literal

from ..errors import UserError
from ..settings import Settings

AccessRole = Literal["viewer", "reviewer", "admin"]
TokenRole = Literal["ingest", "viewer", "reviewer", "admin"]

# Names that no outside DNS server can point at this machine.
_LOCAL_NAMES = frozenset({"0.0.0.0", "host.docker.internal", "host.containers.internal"})
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+?)\.?)(?::\d+)?")
_NAME = re.compile(r"\w[\w.@+-]{0,99}")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_exposed(settings: Settings) -> bool:
    """Whether other machines may reach the dashboard, so that it needs a sign-in even before any account exists."""
    return settings.public_url is not None or not is_loopback(settings.host)


def needs_ingest_token(settings: Settings) -> bool:
    """Accounts play no part in this: an exporter that is refused never retries."""
    return settings.require_ingest_token or not is_loopback(settings.host)


def names_this_machine(host_header: str) -> bool:
    """False for a web page that has pointed its own domain at 127.0.0.1."""
    match = _HOST.fullmatch(host_header.lower())
    return match is not None and (is_loopback(name := match[1] or match[2]) or name in _LOCAL_NAMES)


def is_cross_origin(headers: Mapping[str, str], own_url: str | None = None) -> bool:
    """Whether a browser sent this on behalf of another site. Pages can neither forge nor drop these headers."""
    if headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        return True
    origin = headers.get("origin")
    if origin is None:
        return False
    own = {_authority(own_url)} if own_url else set()
    return _authority(origin) not in {headers.get("host", "").lower(), *own}


def _authority(url: str) -> str | None:
    match = re.match(r"https://([^/]+?)(?::443)?(?:/|$)|http://([^/]+?)(?::80)?(?:/|$)", url.lower())
    return match and (match[1] or match[2])


def bearer_token(headers: Mapping[str, str]) -> str | None:
    # Some exporters pass OTEL_EXPORTER_OTLP_HEADERS on without decoding it.
    match = re.fullmatch(r"bearer(?: +|%20)(\S+)", headers.get("authorization", "").strip(), re.IGNORECASE)
    return match and match[1]


def new_secret() -> str:
    return secrets.token_hex(24)


def digest_of(secret: str) -> str:
    """A fast hash is enough for 192 random bits. Passwords get Argon2."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def plain_name(name: str) -> str:
    return name.strip().lower()


def checked_name(name: str) -> str:
    """The name of a new account or token."""
    if not _NAME.fullmatch(name := plain_name(name)):
        raise UserError("A name has up to 100 letters, digits and . _ @ + -, and begins with a letter or a digit.")
    return name


def local_user() -> str:
    """Who acts in a command, and on a dashboard without accounts."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container may run under an id that has no name
        return "local"
