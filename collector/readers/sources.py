"""Follow a convention's list of places until one has what is wanted."""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

from msgspec.structs import replace

from ...core.jsontext import Json, dump
from ...core.model import Role
from ..facts import Line
from ..shapes.messages import read_messages
from .any_value import plain
from .convention import Definitions, Messages, Text, inside
from .record import Record

LONGEST_HISTORY = 200  # lines kept of one request's history; each step of a trace adds its own
_PLACEHOLDERS = ("__REDACTED__", "<not specified>")
_REMEMBERED_DEFINITIONS = 64

# Structured definitions cost a hundred times more to convert than to recognise.
_converted: dict[bytes, tuple[str, ...]] = {}


def find_text(record: Record, sources: tuple[Text, ...]) -> str | None:
    """The first text that any of the sources has, placeholders aside."""
    for source in sources:
        if not isinstance(source, str):
            text = source(record)
        elif source in record.attributes:
            text = record.text(source)
        else:
            continue
        if text is not None and text not in _PLACEHOLDERS:
            return text
    return None


def find_lines(record: Record, sources: tuple[Messages, ...], role: Role) -> list[Line]:
    """The lines of the first source that has any. Bare text is said by `role`."""
    for source in sources:
        if not isinstance(source, str):
            lines = source(record)
        elif source in record.attributes:
            lines = _read_attribute(record, source, role)
        else:
            continue
        if lines:
            return lines
    return []


def _read_attribute(record: Record, key: str, role: Role) -> list[Line]:
    """The attribute's messages. If it was cut, its last line has no text, since that may be only a part."""
    cut_before, record.cut = record.cut, False
    lines = record.messages(key, role, LONGEST_HISTORY)
    if record.cut and lines:
        last = lines[-1]
        nameless = last.role == "call" and not last.tool
        lines[-1] = Line(role, None, cut=True) if nameless else replace(last, text=None, cut=True)
    record.cut |= cut_before
    return [line for line in lines if line.tool or line.role != "call"]


def note_choices(record: Record, choices: list[list[Line]]) -> None:
    """Note where each of a reply's alternatives begins among its lines."""
    record.choice_starts = tuple(accumulate(len(lines) for lines in choices[:-1]))


def reply_choices(key: str) -> Callable[[Record], list[Line] | None]:
    """Read an attribute that holds one message for each of the reply's alternatives."""

    def read(record: Record) -> list[Line] | None:
        if key not in record.attributes:
            return None
        lines = _read_attribute(record, key, "assistant")
        messages = record.json(key) if len(lines) > 1 else None
        if isinstance(messages, list) and len(messages) > 1 and all(map(_is_whole_message, messages)):
            note_choices(record, [read_messages(message, "assistant") for message in messages])
        return lines

    return read


def _is_whole_message(value: Json) -> bool:
    return isinstance(value, dict) and "role" in value


def find_definitions(record: Record, sources: tuple[Definitions, ...]) -> tuple[str, ...]:
    """JSON texts, each a definition or a list of them."""
    for source in sources:
        if not isinstance(source, str):
            texts = source(record)
        elif (attribute := record.attributes.get(source)) is not None:
            texts = (text,) if (text := attribute.value.string_value) else _structured(attribute.value)
        else:
            continue
        if texts:
            return texts
    return ()


def _structured(value: Any) -> tuple[str, ...]:
    """The definitions in an attribute that is an array and not text."""
    fingerprint = value.SerializeToString()
    if (texts := _converted.get(fingerprint)) is None:
        items = plain(value)
        texts = (
            tuple(item if isinstance(item, str) else dump(item) for item in items) if isinstance(items, list) else ()
        )
        if len(_converted) >= _REMEMBERED_DEFINITIONS:
            _converted.clear()
        _converted[fingerprint] = texts
    return texts


def definitions_inside(key: str, *path: str) -> Callable[[Record], tuple[str, ...] | None]:
    """Read the definitions at a path within an attribute that holds a JSON object."""
    find = inside(key, *path)

    def read(record: Record) -> tuple[str, ...] | None:
        if f'"{path[-1]}"' not in (record.text(key) or ""):
            return None
        tools = find(record)
        return (dump(tools),) if tools and not record.cut else None

    return read
