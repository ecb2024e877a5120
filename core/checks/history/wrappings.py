"""Find what a tool returned, inside whatever the tool or its framework has put around it."""

import re
from contextlib import suppress
from typing import NamedTuple, cast

from ...jsontext import Json, parse
from ..outcomes.returned import block_texts, parse_data, plain_keys, repr_text
from ..text.words import vocabulary

LONGEST_RESULT = 100_000  # characters; a longer one is not read
_MOST_WRAPPINGS = 4

_CONTENT_KEYS = vocabulary("result output response data content body text")
_STATUS_KEYS = vocabulary("status statuscode code success ok iserror error message type")
# Such as "Here is the order:" or the opening of a Markdown block. An earlier colon would begin a `name: value` field.
_INTRODUCTION = re.compile(r"(?:[^:{\[]{1,200}[:\n]\s*)?(?:```\w*\s*)?(?=[{\[])")
_OF_ANOTHER_TIME = re.compile(r"\b(?:previous\w*|old|before|preview|would|will|undo|example)\b|\bw(?:as|ere):", re.I)


class Returned(NamedTuple):
    text: str
    data: Json  # the object or array that the text spells, or None


def unwrapped(result: str) -> Returned:
    """The innermost text of a result."""
    returned = _read(result)
    for _ in range(_MOST_WRAPPINGS):
        inner = _inside_text(returned.text) if returned.data is None else _inside_data(returned.data)
        if inner is None:
            break
        returned = inner
    return returned


def _read(text: str) -> Returned:
    return Returned(text, parse_data(text.strip(), LONGEST_RESULT))


def _inside_data(data: Json) -> Returned | None:
    if (texts := block_texts(data)) and None not in texts:
        return _in_blocks(cast(list[str], texts))
    return _in_envelope(data) if isinstance(data, dict) and len(data) <= len(_STATUS_KEYS) else None


def _in_blocks(texts: list[str]) -> Returned | None:
    """An MCP server sends one block, or one for each item of a list."""
    if len(texts) == 1:
        return _read(texts[0])
    listed = _read(f"[{','.join(texts)}]")
    return None if listed.data is None else listed


def _in_envelope(data: dict[Json, Json]) -> Returned | None:
    """The one text of an object. Beside a status only data counts, since that status may be a record's own."""
    contents = {key: value for key, value in plain_keys(data).items() if key not in _STATUS_KEYS}
    if len(contents) != 1:
        return None
    [(key, content)] = contents.items()
    if key not in _CONTENT_KEYS or not isinstance(content, str):
        return None
    inner = _read(content)
    return inner if len(data) == 1 or inner.data is not None else None


def _inside_text(text: str) -> Returned | None:
    """A string that was encoded twice, the repr of an MCP result, or data after a few words."""
    text = text.strip()
    if text.startswith('"'):
        with suppress(ValueError):
            return _read(parse(text))
    if inner := repr_text(text):
        return _read(inner)
    introduction = _INTRODUCTION.match(text)
    if not introduction or not introduction[0] or _OF_ANOTHER_TIME.search(introduction[0]):
        return None
    introduced = _read(text[introduction.end() :].rstrip("`."))
    first = introduced.data[0] if isinstance(introduced.data, list) and introduced.data else introduced.data
    return introduced if isinstance(first, dict) else None
