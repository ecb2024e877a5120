"""A call's arguments, one scalar at a time, each with the kind of value that it is."""

from datetime import date
from functools import cache, lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any, Protocol, cast

from msgspec import Struct

from ...discovery import modules_of
from ...jsontext import Json
from ...model import Definition
from . import kinds
from .parameters import Parameter, Steps, parameter_at, parameters_of

if TYPE_CHECKING:
    from .assessments import Assessment
    from .scene import Scene

MOST_VALUES = 50  # of one call; nobody reviews more, and each costs time
_MOST_HOLDERS = 200  # objects and arrays


class ValueKind(Protocol):
    """A module in `kinds/`."""

    RANK: int  # kinds are asked in this order, lowest first

    def suits(self, parameter: Parameter, form: type) -> bool:
        """Whether a value of this Python type can be of this kind there. Asked once for each parameter."""
        ...

    def read(self, value: Json, parameter: Parameter) -> Any:
        """What the value means, or None if it is not of this kind."""

    def check(self, argument: "Argument", scene: "Scene") -> "Assessment":
        """Look for the value in the conversation."""
        ...

    def differ(self, sent: "Argument", stored: "Argument") -> bool | None:
        """Whether a tool that was sent one value and reports the other changed its meaning; None if it chose one."""


class Argument(Struct):
    """One scalar that a call sent."""

    steps: Steps
    value: Json
    parameter: Parameter
    kind: ValueKind
    meaning: Any  # what its kind read in it

    @property
    def day(self) -> date | None:
        """Its date, if it has one."""
        return getattr(self.meaning, "day", None)

    @property
    def minutes(self) -> int | None:
        """Its time of day, if it has one."""
        return getattr(self.meaning, "minutes", None)


@cache
def _kinds() -> list[ValueKind]:
    return sorted(cast(list[ValueKind], modules_of(kinds)), key=lambda kind: kind.RANK)


@lru_cache(maxsize=8192)
def _suited(parameter: Parameter, form: type) -> list[ValueKind]:
    return [kind for kind in _kinds() if kind.suits(parameter, form)]


def read_argument(steps: Steps, value: Json, parameter: Parameter) -> Argument:
    """Give the value to the first kind that can read it."""
    for kind in _suited(parameter, type(value)):
        if (meaning := kind.read(value, parameter)) is not None:
            return Argument(steps, value, parameter, kind, meaning)
    raise LookupError("the last kind takes every value")


def arguments_of(tool: str, sent: Json, definition: Definition | None) -> list[Argument]:
    """A call's scalars, shallowest first, so that a long array never crowds out the parameters beside it."""
    if not isinstance(sent, dict):
        return []
    found: list[Argument] = []
    known = parameters_of(definition)
    holders: list[tuple[Steps, Json]] = [((), sent)]
    for above, holder in islice(holders, _MOST_HOLDERS):
        for step, value in islice(holder.items() if type(holder) is dict else enumerate(holder), MOST_VALUES):
            steps, form = (*above, step), type(value)
            if form is dict or form is list:
                holders.append((steps, value))
            elif len(found) == MOST_VALUES:
                return found
            else:
                found.append(read_argument(steps, value, known.get(steps) or parameter_at(tool, steps, definition)))
    return found
