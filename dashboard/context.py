"""What every page, callback and API route runs in: the database, the settings and who is looking."""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import get_args

from sqlalchemy import Engine

from ..core.access import AccessRole
from ..core.errors import UserError
from ..core.settings import Settings


class Forbidden(Exception):
    """The person's role does not allow this. The text says which role would."""


class Missing(UserError):
    """What was asked for does not exist. The API answers 404."""


@dataclass(frozen=True)
class Context:
    engine: Engine
    settings: Settings
    user: str
    role: AccessRole
    signed_in: bool = False  # with an account: the shell then links to /account, which also signs out

    def has(self, role: AccessRole) -> bool:
        return get_args(AccessRole).index(self.role) >= get_args(AccessRole).index(role)

    def require(self, role: AccessRole) -> None:
        if not self.has(role):
            raise Forbidden(f"This needs the {role} role.")

    @property
    def sees_content(self) -> bool:
        """Viewers get figures only: no conversation text, values, quotes or error messages."""
        return self.has("reviewer")


request_context: ContextVar[Context] = ContextVar("request_context")


def current() -> Context:
    return request_context.get()
