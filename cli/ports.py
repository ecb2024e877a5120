"""Check that ports are free, and that they have come to answer."""

import errno
import http.client
import socket
import time

from ..core.errors import UserError
from ..core.settings import Settings

_RELEASE_SECONDS = 1  # the processes of a killed `serve` take a moment to let go


def _bind(host: str, port: int) -> None:
    family, *_ = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    socket.create_server((host, port), family=family).close()


def require_free(settings: Settings, *names: str) -> None:
    """Refuse to start if a port of these settings is taken. A collector would otherwise share it with its holder."""
    taken: dict[int, str] = {}
    deadline = time.monotonic() + _RELEASE_SECONDS
    for name in names:
        port, variable = getattr(settings, name), f"TOOLWATCH_{name.upper()}"
        if taken.setdefault(port, variable) != variable:
            raise UserError(f"{taken[port]} and {variable} are both {port}: give each its own port")
        while True:
            try:
                _bind(settings.host, port)
                break
            except (OSError, UnicodeError) as error:
                code = getattr(error, "errno", None)
                if code == errno.EACCES:
                    raise UserError(f"only root may listen on port {port}: set {variable} to another") from None
                if code != errno.EADDRINUSE:
                    raise UserError(f"TOOLWATCH_HOST: {settings.host} is not an address of this machine") from None
                if time.monotonic() > deadline:
                    raise UserError(f"port {port} is in use: stop what holds it, or set {variable}") from None
                time.sleep(0.05)


def is_ready(settings: Settings) -> bool:
    connection = http.client.HTTPConnection(settings.reachable_host.strip("[]"), settings.port, timeout=10)
    try:
        connection.request("GET", "/readyz")
        return connection.getresponse().status == http.HTTPStatus.OK
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()
