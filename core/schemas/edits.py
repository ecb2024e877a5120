"""Change a definition at a parameter's path, and write it out as a diff or in a provider's form."""

import json
from copy import deepcopy
from difflib import unified_diff
from typing import Literal

from ..checks.schema_paths import Schema, referred_to
from ..definitions import make_definition
from ..jsontext import Json
from ..model import Definition
from .model import Fix

Form = Literal["openai", "openai-responses", "anthropic", "gemini", "mcp"]

_MOST_PARTS = 64
_SCHEMA_KEYS: dict[Form, str] = {"anthropic": "input_schema", "gemini": "parametersJsonSchema", "mcp": "inputSchema"}


def as_json(definition: Definition) -> dict[str, Json]:
    """Toolwatch's own form, which every command reads."""
    fields = ("name", "description", "parameters", "strict", "annotations")
    return {name: value for name in fields if (value := getattr(definition, name)) not in (None, "")}


def in_form(tool: dict[str, Json], form: Form) -> dict[str, Json]:
    """A definition in Toolwatch's form, rewritten as a provider takes it."""
    dropped = {"annotations": form != "mcp", "strict": form in ("mcp", "gemini")}
    renamed = {"parameters": _SCHEMA_KEYS.get(form, "parameters")}
    body = {renamed.get(key, key): value for key, value in tool.items() if not dropped.get(key)}
    if form == "openai":
        return {"type": "function", "function": body}
    return {"type": "function", **body} if form == "openai-responses" else body


def pretty(value: Json) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def diff_of(before: Definition, after: Definition) -> str:
    """A unified diff. Keys that only moved make no difference."""
    old, new = as_json(before), as_json(after)
    was, now = (pretty(one).split("\n") for one in (_ordered_like(old, new), new))
    return "\n".join(unified_diff(was, now, before.version, after.version, lineterm=""))


def _ordered_like(value: Json, other: Json) -> Json:
    """The value with the keys that it shares with the other in the other's order."""
    if not (isinstance(value, dict) and isinstance(other, dict)):
        return value
    shared = iter([key for key in other if key in value])
    keys = [next(shared) if key in other else key for key in value]
    return {key: _ordered_like(value[key], other.get(key)) for key in keys}


class Editor:
    """A copy of a definition. Each change lands where the schema says such things, behind any `$ref` or union."""

    def __init__(self, definition: Definition) -> None:
        self._original = definition
        self._description = definition.description
        self._root = deepcopy(definition.parameters)

    def set(self, path: str, keyword: str, value: Json) -> "Editor":
        """Set a keyword in the part that has it already, or else in the one that says what the value is."""
        parts = self._parts(self._find(self._root, path))
        owners = [part for mark in (keyword, "properties", "type") for part in parts if mark in part] or parts
        if not owners or not owners[0]:
            return self
        owner = owners[0]
        is_nullable = isinstance(owner.get("type"), list) and "null" in owner["type"]
        if is_nullable and keyword == "enum" and None not in value:
            value = [*value, None]
        elif is_nullable and keyword == "type":
            value = [value, "null"]
        owner[keyword] = value
        return self

    def remove(self, path: str, *keywords: str) -> "Editor":
        for part in self._parts(self._find(self._root, path)):
            for keyword in keywords:
                part.pop(keyword, None)
        return self

    def say(self, path: str, sentence: str) -> "Editor":
        """Add a sentence to the description of a parameter, or of the tool."""
        if not path:
            self._description = _with_sentence(self._description, sentence)
        elif parts := self._parts(self._find(self._root, path.removesuffix("[]"))):
            said = next((part["description"] for part in parts if isinstance(part.get("description"), str)), "")
            parts[0]["description"] = _with_sentence(said, sentence)
        return self

    def fix(self, summary: str, *, from_values: bool = False) -> Fix | None:
        """The edits so far, as a fix. None if nothing changed."""
        old = self._original
        new = make_definition(old.name, self._description, self._root, old.strict, old.annotations)
        diff = diff_of(old, new)
        return Fix(summary, diff, as_json(new), from_values) if diff else None

    def _parts(self, schema: Json) -> list[Schema]:
        """A schema, and those that it refers to or unites, apart from `null`."""
        parts = [schema] if isinstance(schema, dict) else []
        for part in parts:
            unions = (part[key] for key in ("allOf", "anyOf", "oneOf") if isinstance(part.get(key), list))
            for inner in (referred_to(self._root, part.get("$ref")), *(one for union in unions for one in union)):
                if isinstance(inner, dict) and inner.get("type") != "null" and len(parts) < _MOST_PARTS:
                    parts.append(inner)
        return parts

    def _find(self, schema: Json, path: str) -> Json:
        """The schema of the parameter at a path, or None."""
        if not path:
            return schema
        for part in self._parts(schema):
            properties = part["properties"] if isinstance(part.get("properties"), dict) else {}
            for step, inner in (("[]", part.get("items")), *properties.items()):
                rest = path.removeprefix(step)
                if rest != path and rest[:1] in ("", ".", "[") and inner is not None:
                    return self._find(inner, rest.removeprefix("."))
        return None


def _with_sentence(text: str, sentence: str) -> str:
    if sentence in text:
        return text
    text = text.rstrip()
    full_stop = "." if text[-1:].isalnum() else ""
    return f"{text}{full_stop} {sentence}".lstrip()
