"""Tool definitions in any provider's form become one form, versioned by content."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import msgspec

from . import jsontext
from .checks.schema_paths import map_subschemas
from .jsontext import Json
from .model import Definition

_WRAPPERS = (
    *("tools", "functions", "functionDeclarations", "function_declarations"),
    *("function", "custom", "toolSpec", "toolConfig", "result"),
)
_SCHEMA_KEYS = ("parametersJsonSchema", "parameters_json_schema", "inputSchema", "input_schema", "parameters")
_SCHEMA_WRAPPERS = ("json", "jsonSchema")
_DEEPEST_WRAPPING = 8
_LONGEST_CACHED = 50_000
_TOO_DEEP = f"(nested more than {jsontext.MAX_DEPTH} levels deep)"

_GEMINI_TYPES = {name.upper(): name for name in ("string", "number", "integer", "boolean", "array", "object", "null")}
_COUNTS = {f"{end}_{of.lower()}": f"{end}{of}" for end in ("min", "max") for of in ("Items", "Length", "Properties")}
_GEMINI_KEYWORDS = _COUNTS | {
    "any_of": "anyOf",
    "additional_properties": "additionalProperties",
    "defs": "$defs",
    "ref": "$ref",
}
_CANNOT_LIST_NULL = ("$ref", "allOf", "const")
_GEMINI_ONLY = ("propertyOrdering", "property_ordering")


def read_definitions(value: Json) -> list[Definition]:
    """Every tool that the value defines, in order. Whatever is not a definition is passed over."""
    return list(_definitions_in(value, _DEEPEST_WRAPPING))


def make_definition(
    name: str, description: Json = "", parameters: Json = None, strict: Json = None, annotations: Json = None
) -> Definition:
    """`parameters` may be JSON text. A broken schema is kept as it is, for lint to report."""
    try:
        text = jsontext.dump([name, description, parameters, strict, annotations])
    except RecursionError:
        return make_definition(name, description if isinstance(description, str) else "", _TOO_DEEP)
    # Agents send the same definitions with every request.
    return (_from_text_cached if len(text) <= _LONGEST_CACHED else _from_text)(text)


def _definitions_in(value: Json, levels: int) -> Iterator[Definition]:
    if isinstance(value, str):
        value = jsontext.parse_or_text(value)
    if levels and isinstance(value, list):
        for item in value:
            yield from _definitions_in(item, levels - 1)
    elif levels and isinstance(value, dict):
        wrapped = [value[key] for key in _WRAPPERS if isinstance(value.get(key), dict | list | str)]
        name = value.get("name")
        if isinstance(name, str) and name and (_schema_of(value) is not None or not wrapped):
            with suppress(UnicodeError, AttributeError):  # not JSON data
                yield _definition(name, value)
        elif wrapped:
            for inner in wrapped:
                yield from _definitions_in(inner, levels - 1)
        elif all(isinstance(tool, dict) and _schema_of(tool) is not None for tool in value.values()):
            yield from _definitions_in([{"name": key} | tool for key, tool in value.items()], levels - 1)  # Vercel's


def _schema_of(tool: dict[str, Json]) -> Json:
    for key in _SCHEMA_KEYS:
        if (schema := tool.get(key)) is not None:
            return schema
    return None


def _definition(name: str, tool: dict[str, Json]) -> Definition:
    return make_definition(name, tool.get("description"), _schema_of(tool), tool.get("strict"), tool.get("annotations"))


def _from_text(text: str) -> Definition:
    name, description, schema, strict, hints = jsontext.parse(text)
    if isinstance(schema, dict) and "type" not in schema:
        schema = next((schema[key] for key in _SCHEMA_WRAPPERS if key in schema), schema)
    if isinstance(schema, str):
        schema = jsontext.parse_or_text(schema)
    schema = _TOO_DEEP if jsontext.nests_deeper_than(schema) else _plain_schema(schema)
    description = description if isinstance(description, str) else ""
    strict = True if strict is True else None
    hints = (
        {key: hint for key, hint in hints.items() if isinstance(hint, bool | str)} if isinstance(hints, dict) else {}
    )
    content = msgspec.json.encode(_canonical([name, description, schema, strict, hints]), order="sorted")
    return Definition(
        name, hashlib.blake2b(content, digest_size=6).hexdigest(), description, schema, strict, hints or None
    )


_from_text_cached = lru_cache(maxsize=2048)(_from_text)


def _canonical(value: Json, key: str = "") -> Json:
    """The same for 1 and 1.0, and for `required` in any order."""
    if isinstance(value, dict):
        return {name: _canonical(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return sorted(map(str, value)) if key == "required" else [_canonical(item) for item in value]
    if isinstance(value, jsontext.Verbatim):
        return value.text
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _plain_schema(schema: Json) -> Json:
    """JSON Schema, from the OpenAPI dialect that Gemini and some frameworks use."""
    if not isinstance(schema, dict):
        return schema
    kind = schema.get("type")
    if (isinstance(kind, str) and kind in _GEMINI_TYPES) or any(_is_gemini_keyword(*item) for item in schema.items()):
        schema = _from_gemini(schema)
    schema = map_subschemas(schema, _plain_schema)
    if isinstance(schema.get("nullable"), bool) and schema.pop("nullable"):
        _allow_null(schema)
    return schema


def _is_gemini_keyword(key: str, value: Json) -> bool:
    return key == "any_of" or (key == "ref" and isinstance(value, str) and value.startswith("#/defs/"))


def _from_gemini(schema: dict[str, Json]) -> dict[str, Json]:
    plain = {
        _GEMINI_KEYWORDS.get(key, key): value
        for key, value in schema.items()
        if value is not None and key not in _GEMINI_ONLY
    }
    if isinstance(kind := plain.get("type"), str):
        plain["type"] = _GEMINI_TYPES.get(kind, kind)
    if isinstance(reference := plain.get("$ref"), str):
        plain["$ref"] = reference.replace("#/defs/", "#/$defs/")
    if plain.get("format") == "enum":
        del plain["format"]
    if plain.get("type") in ("integer", "number") and isinstance(plain.get("enum"), list):
        plain["enum"] = [_number(option) for option in plain["enum"]]
    return plain | {key: _number(plain[key]) for key in _COUNTS.values() if key in plain}


def _number(value: Json) -> Json:
    with suppress(ValueError):
        if isinstance(value, str) and type(number := jsontext.parse(value)) in (int, float):
            return number
    return value


def _allow_null(schema: dict[str, Json]) -> None:
    if isinstance(schema.get("type"), str):
        schema["type"] = [schema["type"]]
    for keyword, null in (("type", "null"), ("enum", None), ("anyOf", {"type": "null"}), ("oneOf", {"type": "null"})):
        if isinstance(options := schema.get(keyword), list) and null not in options:
            schema[keyword] = [*options, null]
    if any(keyword in schema for keyword in _CANNOT_LIST_NULL):
        member = {keyword: schema.pop(keyword) for keyword in (*_CANNOT_LIST_NULL, "anyOf") if keyword in schema}
        schema["anyOf"] = [member, {"type": "null"}]
