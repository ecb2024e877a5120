"""The check of `--service` and `--environment`."""

from difflib import get_close_matches

from sqlalchemy import Connection

from ..core.calls.extent import names_in
from ..core.errors import UserError
from ..core.filters import Filter


def require_calls_of(connection: Connection, **wanted: str | None) -> None:
    """A mistyped `service` or `environment` must not pass for a quiet one."""
    given = {dimension: name for dimension, name in wanted.items() if name is not None}
    known = names_in(connection, Filter()) if given else {}
    for dimension, name in given.items():
        if name not in known[dimension]:
            hint = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, known[dimension], 1, 0.4))
            raise UserError(f"no call has the {dimension} {name!r}.{hint}")
