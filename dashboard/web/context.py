"""The actor of the request that is being answered."""

from contextvars import ContextVar

from ...core.access.actor import Actor

request_actor: ContextVar[Actor] = ContextVar("request_actor")


def current() -> Actor:
    """The actor that the gate let in."""
    return request_actor.get()
