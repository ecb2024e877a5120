"""Actors for tests that call a service directly."""

from toolwatch.core.access.actor import Actor
from toolwatch.core.settings import Settings


def actor_of(engine, role="admin"):
    return Actor(engine, Settings(), "ada", role)
