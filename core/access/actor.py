"""Who is acting, and on which database. Every service takes one."""

from dataclasses import dataclass
from typing import get_args

from sqlalchemy import Engine

from ..errors import Forbidden
from ..settings import Settings
from .requests import local_user
from .roles import AccessRole


@dataclass(frozen=True)
class Actor:
    """A person or a token behind a request, or whoever runs a command."""

    engine: Engine
    settings: Settings
    user: str
    role: AccessRole
    signed_in: bool = False  # with an account: the shell then links to /account, which also signs out

    def has(self, role: AccessRole) -> bool:
        """Whether the actor has this role or a higher one."""
        return get_args(AccessRole).index(self.role) >= get_args(AccessRole).index(role)

    def require(self, role: AccessRole) -> None:
        """Raise `Forbidden` unless the actor has the role."""
        if not self.has(role):
            raise Forbidden(f"This needs the {role} role.")

    @property
    def sees_content(self) -> bool:
        """Viewers get figures only: no conversation text, values, quotes or error messages."""
        return self.has("reviewer")


def local_actor(engine: Engine, settings: Settings) -> Actor:
    """Whoever runs a command, or opens a dashboard without accounts: an admin, under their name on this machine."""
    return Actor(engine, settings, local_user(), "admin")
