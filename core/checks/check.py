"""What a check is: the kinds of flag that it raises, and a function that looks at one call."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from ..model import Call, DateOrder, Flag, Place, Side, Trace
from .memo import Memo

View = TypeVar("View")


class FlagKind(NamedTuple):
    """All that pages, reports and alerts need to know of a kind of flag."""

    name: str  # stored, and used in filters
    by: Side
    title: str  # a few words, for a badge or a heading
    meaning: str  # one sentence about a call that has the flag
    advice: str  # what to change, for the author of the tool or of the prompt

    def flag(self, parameter: str, reason: str, places: Sequence[Place] = ()) -> Flag:
        """A flag of this kind, on a parameter's path or on "" for the whole call."""
        return Flag(self.name, parameter, self.by, reason, list(places))


class Context:
    """The trace that is being checked, and what its checks have worked out from it so far."""

    def __init__(self, trace: Trace, date_order: DateOrder | None, memo: Memo) -> None:
        self.trace = trace
        self.date_order: DateOrder | None = date_order
        self.memo = memo  # shared with the other traces of the batch
        self._views: dict[Callable[[Context], Any], Any] = {}

    def view(self, build: Callable[["Context"], View]) -> View:
        """What `build` makes of the trace. It runs once, however many checks and calls ask."""
        if build not in self._views:
            self._views[build] = build(self)
        return self._views[build]


class Check(NamedTuple):
    """A module in `checks.actions` names its own `CHECK`, and is then run on every call."""

    kinds: tuple[FlagKind, ...]
    find: Callable[[Call, Context], Iterable[Flag]]
