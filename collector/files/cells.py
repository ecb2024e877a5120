"""Nested values that a table or an export has written as text."""

import ast
from contextlib import suppress

from ...core.jsontext import Json, dump, parse, parse_or_text

_PYTHON_OPENINGS = ("{'", "[{'", "[[{'", "['")


def looks_like_python(value: Json) -> bool:
    """Whether it is a dict or a list as pandas writes one to CSV."""
    return isinstance(value, str) and value.startswith(_PYTHON_OPENINGS)


def unquoted(value: Json) -> Json:
    """The text inside a JSON string. Langfuse encodes some cells twice."""
    if isinstance(value, str) and value.startswith('"') and value.endswith('"'):
        with suppress(ValueError):
            return parse(value)
    return value


def nested(value: Json) -> Json:
    """The object or list that a text spells in JSON or in Python. Any other value comes back as it is."""
    value = unquoted(value)
    if looks_like_python(value):
        with suppress(ValueError, SyntaxError, TypeError, AttributeError, MemoryError):
            return parse(dump(ast.literal_eval(value)))
    return parse_or_text(value) if isinstance(value, str) else value


def at_path(value: Json, path: str) -> Json:
    """The value at a dotted path such as `response.choices.0.message`, or None. A key may have dots of its own."""
    value = nested(value)
    if isinstance(value, list):
        value = {str(index): item for index, item in enumerate(value)}
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    for key, item in value.items():
        if path.startswith(f"{key}.") and (found := at_path(item, path[len(key) + 1 :])) is not None:
            return found
    return None
