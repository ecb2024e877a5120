"""A pydantic model's JSON Schema, in the plain and closed form that models read best."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

Schema = dict[str, Any]

# JSON Schema's formats `time` and `date-time` demand an offset, which a local time does not have.
LOCAL_TIME = r"^[0-9]{2}:[0-9]{2}(:[0-9]{2})?$"
LOCAL_DATETIME = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}(:[0-9]{2})?$"


class _Generator(GenerateJsonSchema):
    """Pydantic's schema generator, with patterns for local times."""

    def time_schema(self, schema: core_schema.TimeSchema) -> Schema:
        return {"type": "string", "pattern": LOCAL_TIME}

    def datetime_schema(self, schema: core_schema.DatetimeSchema) -> Schema:
        naive = schema.get("tz_constraint") == "naive"
        return {"type": "string", "pattern": LOCAL_DATETIME} if naive else super().datetime_schema(schema)


def map_children(schema: Schema, change: Callable[[Schema], Schema]) -> Schema:
    """Copy a schema with `change` applied to each schema directly inside it."""
    copy = dict(schema)
    for keyword, value in schema.items():
        if keyword in ("properties", "patternProperties", "$defs"):
            copy[keyword] = {name: change(child) for name, child in value.items()}
        elif keyword in ("anyOf", "oneOf", "allOf", "prefixItems"):
            copy[keyword] = [change(child) for child in value]
        elif keyword in ("items", "additionalProperties", "propertyNames") and isinstance(value, dict):
            copy[keyword] = change(value)
    return copy


def target_of(reference: Schema) -> str:
    """Return the name under `$defs` that a reference points at."""
    return reference["$ref"].rpartition("/")[2]


def schema_of(model: type[BaseModel]) -> Schema:
    """Build a model's schema: no titles, no extra keys, and references only where a model contains itself."""
    whole = model.model_json_schema(schema_generator=_Generator)
    definitions = whole.pop("$defs", {})
    recursive: list[str] = []

    def tidy(schema: Schema, inside: tuple[str, ...]) -> Schema:
        if "$ref" in schema:
            if (name := target_of(schema)) in inside:
                if name not in recursive:
                    recursive.append(name)
                return {"$ref": schema["$ref"]}
            siblings = {keyword: value for keyword, value in schema.items() if keyword != "$ref"}
            return tidy(definitions[name] | siblings, (*inside, name))
        schema = map_children(schema, lambda child: tidy(child, inside))
        schema.pop("title", None)
        schema.pop("discriminator", None)
        if "properties" in schema:
            schema |= {"required": schema.get("required", []), "additionalProperties": False}
        return schema

    root = tidy(whole, ())
    root.pop("description", None)
    kept = {name: tidy(definitions[name], (name,)) for name in recursive}  # the list may grow meanwhile
    return root | {"$defs": kept} if kept else root


def alternatives(schema: Schema, root: Schema) -> list[Schema]:
    """List the forms that a value may take, with unions and references opened."""
    if "$ref" in schema:
        return alternatives(root["$defs"][target_of(schema)], root)
    branches = schema.get("anyOf") or schema.get("oneOf")
    return [form for branch in branches for form in alternatives(branch, root)] if branches else [schema]


def allows_null(schema: Schema, root: Schema) -> bool:
    return any(
        form.get("type") == "null" or None in form.get("enum", ()) or not form.keys() & {"type", "enum"}
        for form in alternatives(schema, root)
    )
