"""A tool as the rules see it."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from ...jsontext import Json
from ...model import Definition
from ..schema_paths import MOST_PARAMETERS, Parameter, Schema, map_subschemas, parameters_of, resolve

Provider = Literal["openai", "anthropic", "gemini", "mcp"]

LONGEST_READ = 4000  # characters of a description; it bounds the cost of every pattern
_DOCSTRING_LINE = re.compile(
    r"^[ \t*-]*(?::param )?`?(\w+)[`*]*(?: ?\([^)\n]*\))? ?(?:[:：]| - )[ \t]*"  # "- city (str): "
    r"(\S.*(?:\n[ \t]+(?!\w+[ :]*[:(])\S.*)*)",  # the text, with its indented further lines
    re.MULTILINE,
)


@dataclass
class Toolset:
    """Tools that a model is offered together."""

    definitions: Sequence[Definition]
    provider: Provider | None = None
    _groups: dict[object, dict[Hashable, list[Definition]]] = field(default_factory=dict)

    def alike(self, definition: Definition, key: Callable[[Definition], Hashable]) -> list[Definition]:
        """The tools with the same key as this one, itself included, in order."""
        if key not in self._groups:
            self._groups[key] = defaultdict(list)
            for other in self.definitions:
                self._groups[key][key(other)].append(other)
        return self._groups[key][key(definition)]


@dataclass
class LintedTool:
    definition: Definition
    toolset: Toolset

    @property
    def provider(self) -> Provider | None:
        return self.toolset.provider

    @cached_property
    def description(self) -> str:
        return self.definition.description.strip()[:LONGEST_READ]

    @cached_property
    def root(self) -> Schema:
        return resolve(self.definition.parameters, self.definition.parameters)

    @cached_property
    def parameters(self) -> list[Parameter]:
        """Every parameter, the items of arrays included, with `$ref`s followed."""
        return list(parameters_of(self.definition.parameters))

    @cached_property
    def named(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters if not parameter.path.endswith("[]")]

    @cached_property
    def objects(self) -> list[tuple[str, Schema]]:
        """The root and each nested object that lists its properties."""
        everything = [("", self.root), *((parameter.path, parameter.schema) for parameter in self.parameters)]
        return [(path, schema) for path, schema in everything if properties_of(schema)]

    @cached_property
    def nodes(self) -> list[tuple[str, Schema]]:
        """Every subschema as it is written, with the parameter or the definition that it belongs to."""
        found = [("", self.definition.parameters)] if isinstance(self.definition.parameters, dict) else []
        for path, schema in found:
            if len(found) > 10 * MOST_PARAMETERS:
                break
            for keyword, value in schema.items():
                if isinstance(value, dict | list):
                    found += _inside(path, keyword, value)
        return found

    def prose(self, parameter: Parameter) -> str:
        """What the model is told about a parameter: its own description, or its line in the tool's."""
        own = parameter.schema.get("description")
        if isinstance(own, str) and own.strip():
            return own.strip()[:LONGEST_READ]
        if parameter.path.endswith("[]"):
            return self._described.get(parameter.path.rstrip("[]"), "") or self._docstring.get(parameter.name, "")
        return self._docstring.get(parameter.name, "")

    @cached_property
    def _described(self) -> dict[str, str]:
        return {parameter.path: self.prose(parameter) for parameter in self.named}

    @cached_property
    def _docstring(self) -> dict[str, str]:
        return dict(_DOCSTRING_LINE.findall(self.description))


def _inside(path: str, keyword: str, value: Json) -> list[tuple[str, Schema]]:
    if keyword in ("properties", "$defs", "definitions") and isinstance(value, dict):
        prefix = path if keyword == "properties" else keyword
        return [(f"{prefix}.{name}".removeprefix("."), one) for name, one in value.items() if isinstance(one, dict)]
    inner: list[Json] = []
    map_subschemas({keyword: value}, inner.append)
    return [(f"{path}[]" if keyword == "items" else path, one) for one in inner if isinstance(one, dict)]


def properties_of(schema: Schema) -> dict[str, Json]:
    return properties if isinstance(properties := schema.get("properties"), dict) else {}


def list_at(schema: Schema, keyword: str) -> list[Json]:
    return found if isinstance(found := schema.get(keyword), list) else []


def is_bare_string(schema: Schema) -> bool:
    return schema.get("type") == "string" and not schema.keys() & {"enum", "const", "format", "pattern"}
