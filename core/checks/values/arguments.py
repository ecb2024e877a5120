"""A call's arguments, one scalar at a time, each with the kind of value that it is."""

from collections import deque
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any, Protocol, cast

from msgspec import Struct

from ...discovery import modules_of
from ...jsontext import Json
from ...model import Call
from ..schema_paths import path_of
from . import kinds
from .parameters import Parameter, parameter_at

if TYPE_CHECKING:
    from .findings import Finding
    from .scene import Scene

MOST_VALUES = 50  # of one call; nobody reviews more, and each costs time
_MOST_VISITED = 500

Steps = tuple[str | int, ...]


class Kind(Protocol):
    """A module in `kinds/`."""

    RANK: int  # kinds are asked in this order, lowest first

    def read(self, value: Json, parameter: Parameter) -> Any:
        """What the value means, or None if it is not of this kind."""

    def check(self, argument: "Argument", scene: "Scene") -> "Finding":
        """Look for the value in the conversation."""
        ...

    def differ(self, sent: "Argument", stored: "Argument") -> bool | None:
        """Whether a tool that was sent one value and reports the other changed its meaning; None if it chose one."""


class Argument(Struct):
    steps: Steps
    value: Json
    parameter: Parameter
    kind: Kind
    meaning: Any


@cache
def _kinds() -> list[Kind]:
    return sorted(cast(list[Kind], modules_of(kinds)), key=lambda kind: kind.RANK)


def read_argument(steps: Steps, value: Json, parameter: Parameter) -> Argument:
    for kind in _kinds():
        if (meaning := kind.read(value, parameter)) is not None:
            return Argument(steps, value, parameter, kind, meaning)
    raise LookupError("the last kind takes every value")


def arguments_of(call: Call) -> list[Argument]:
    """Shallowest first, so that a long array never crowds out the parameters beside it."""
    if not isinstance(call.evidence.arguments, dict):
        return []
    found: list[Argument] = []
    queue: deque[tuple[Steps, Json]] = deque([((), call.evidence.arguments)])
    for _ in range(_MOST_VISITED):
        if not queue or len(found) == MOST_VALUES:
            break
        steps, value = queue.popleft()
        if isinstance(value, dict | list):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            queue.extend(((*steps, step), item) for step, item in islice(items, MOST_VALUES))
        else:
            path = str(steps[0]) if len(steps) == 1 else path_of(steps)
            found.append(read_argument(steps, value, parameter_at(call.tool, path, call.evidence.definition)))
    return found
