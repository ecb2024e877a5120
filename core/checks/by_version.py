"""Remember what was worked out from a definition, for as long as its version is in use."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from ..model import Definition

Derived = TypeVar("Derived")

_MOST_VERSIONS = 4096  # a schema can differ for every user


def by_version(derive: Callable[[Definition], Derived]) -> Callable[[Definition], Derived]:
    """Cache a function of a definition by the definition's version. A full cache is emptied."""
    known: dict[str, Derived] = {}

    @wraps(derive)
    def remembered(definition: Definition) -> Derived:
        try:
            return known[definition.version]
        except KeyError:
            if len(known) >= _MOST_VERSIONS:
                known.clear()
            derived = derive(definition)
            known[definition.version] = derived
            return derived

    return remembered
