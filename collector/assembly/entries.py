"""An entry is one line of the conversation, with all that later facts add to it."""

from dataclasses import dataclass

from ...core.jsontext import Json, parse_or_text
from ..facts import Execution, Fact, Line

_SHORTEST_RANDOM_ID = 16  # providers' ids have 24 characters or more; counters such as call_0 have far fewer


@dataclass(slots=True, eq=False)
class Entry:
    line: Line
    fact: Fact  # where it was first seen
    owner: str = ""  # the trace that made the call; empty for history
    step: int = 0
    words: str = ""  # the last that the user said before it
    answer: Line | None = None
    execution: Execution | None = None
    exception: str = ""  # of the span around it, where the call has no span of its own

    @property
    def time(self) -> int:
        return self.fact.start


def is_distinctive(call_id: str, tool: str) -> bool:
    """Whether an id can be trusted to name one call. Many models count from zero, or reuse the tool's name."""
    return len(call_id) >= _SHORTEST_RANDOM_ID and not (tool and tool in call_id)


def likeness(requested: str | None, seen: str | None) -> int:
    """2 for the same arguments, 1 if they differ only by defaults and coercion, 0 if unknown, -1 if they differ."""
    if requested is None or seen is None:
        return 0
    if requested == seen:
        return 2
    first: Json = parse_or_text(requested)
    second: Json = parse_or_text(seen)
    if first == second:
        return 2
    if isinstance(first, dict) and isinstance(second, dict):
        return 1 if all(str(value) == str(second.get(key)) for key, value in first.items()) else -1
    return -1
