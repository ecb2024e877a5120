"""A convention says where its records keep each thing. A record may follow several, and the first that has it wins."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Literal

from ...core.jsontext import Json
from ..facts import Line
from .record import Record

Kind = Literal["model", "tool", "scope"]
Label = Literal["environment", "release", "conversation", "user", "agent", "model"]

# An attribute's name, or a function for what is harder to find.
Text = str | Callable[[Record], str | None]
Messages = str | Callable[[Record], list[Line] | None]
Definitions = str | Callable[[Record], tuple[str, ...] | None]


@dataclass(frozen=True, eq=False)
class Convention:
    """For each thing that is read, the places to look for it, in order."""

    markers: tuple[str, ...]  # a record follows the convention if it has any of these attributes
    kind: tuple[Callable[[Record], Kind | None], ...] = ()
    labels: Mapping[Label, tuple[str, ...]] = field(default_factory=dict)  # read on every record
    quoted: bool = False  # every value is JSON-encoded, strings too

    # On a request to a model.
    instructions: tuple[Messages, ...] = ()
    history: tuple[Messages, ...] = ()
    reply: tuple[Messages, ...] = ()
    tools: tuple[Definitions, ...] = ()

    # On a tool span.
    tool: tuple[Text, ...] = ()
    call_id: tuple[Text, ...] = ()
    arguments: tuple[Text, ...] = ()
    result: tuple[Text, ...] = ()
    description: tuple[Text, ...] = ()
    schema: tuple[Text, ...] = ()
    failure: tuple[Text, ...] = ()  # present, even if empty, on a call that failed whatever its status
    error_type: tuple[Text, ...] = ()

    # On a span around others.
    task: tuple[Messages, ...] = ()  # what the user asked of an agent
    outcome: tuple[Messages, ...] = ()  # a run's messages, where it ended on an answer, as with structured output
    answers: tuple[Messages, ...] = ()  # the same, on a span within a run
    conversation: tuple[Messages, ...] = ()  # a run's messages, where its model requests may have no spans
    state: tuple[Text, ...] = ()  # LangGraph's, which alone may hold a malformed call


def combined(conventions: list[Convention]) -> Convention:
    """One convention that looks in each one's places, in their order."""
    lists = [item.name for item in fields(Convention) if item.name not in ("labels", "quoted")]
    joined = {name: tuple(source for each in conventions for source in getattr(each, name)) for name in lists}
    return Convention(quoted=any(each.quoted for each in conventions), labels={}, **joined)


def kind_by(key: str, kinds: Mapping[str, Kind]) -> Callable[[Record], Kind | None]:
    """The kind that an attribute names. Any other value of it means a scope."""

    def kind(record: Record) -> Kind | None:
        named = record.text(key) if key in record.attributes else None
        return None if named is None else kinds.get(named.lower(), "scope")

    return kind


def span_name(record: Record) -> str:
    return record.source.name


def inside(key: str, *path: str) -> Callable[[Record], Json]:
    """A value within an attribute that holds a JSON object."""

    def find(record: Record) -> Json:
        value = record.json(key)
        for step in path:
            value = value.get(step) if isinstance(value, dict) else None
        return value

    return find
