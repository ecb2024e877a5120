"""Secrets in tool definitions: in descriptions, defaults and examples."""

from ... import jsontext
from ...definitions import make_definition
from ...jsontext import Json
from ...model import Definition
from .masker import Masker

_GIVES_VALUES = frozenset({"default", "example", "examples", "const", "enum"})
_NAMES_SCHEMAS = frozenset({"properties", "$defs", "definitions"})
_RULES = frozenset({"pattern", "$ref", "required", "type", "format"})  # masking one would change what is valid


def masked_definition(masker: Masker, tool: Definition) -> Definition:
    """The definition without its secrets. One that has none keeps its version."""
    written = [tool.name, tool.description, tool.parameters, tool.strict, tool.annotations]
    masked = [
        masker.mask(tool.name),
        masker.mask(tool.description),
        _masked_schema(masker, tool.parameters, ""),
        tool.strict,
        _masked_schema(masker, tool.annotations, ""),
    ]
    return tool if masked == written else make_definition(*masked)


def _masked_schema(masker: Masker, schema: Json, parameter: str) -> Json:
    """`parameter` is the name of the property that the schema describes."""
    if isinstance(schema, str):
        return masker.mask(schema)
    if isinstance(schema, list):
        return [_masked_schema(masker, item, parameter) for item in schema]
    if not isinstance(schema, dict):
        return schema
    masked = dict(schema)
    for keyword, value in schema.items():
        if keyword in _NAMES_SCHEMAS and isinstance(value, dict):
            masked[keyword] = {name: _masked_schema(masker, inner, name) for name, inner in value.items()}
        elif keyword in _GIVES_VALUES:
            masked[keyword] = _masked_value(masker, value, parameter)
        elif keyword not in _RULES:
            masked[keyword] = _masked_schema(masker, value, parameter)
    return masked


def _masked_value(masker: Masker, value: Json, parameter: str) -> Json:
    """Mask a value as it would be masked in a call's arguments."""
    arguments = jsontext.dump({parameter: value})
    masked = masker.mask(arguments)
    return value if masked == arguments else next(iter(jsontext.parse(masked).values()))
