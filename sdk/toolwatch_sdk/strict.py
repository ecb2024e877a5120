"""Rewrite a schema for a provider's strict mode. What the provider refuses is said in words, and still enforced."""

import json
import re
from dataclasses import dataclass
from typing import Any

from .schemas import Schema, allows_null, map_children

_STRUCTURE = {
    "type",
    "description",
    "properties",
    "required",
    "additionalProperties",
    "items",
    "anyOf",
    "enum",
    "const",
}
_REFERENCES = {"$ref", "$defs"}
_BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
_FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
_HARD_PATTERN = re.compile(r"\(\?<?[=!]|\(\?P=|\\[1-9bB]|\{\d*,?\d{3,}\}")  # lookaround, backreferences, \b, long runs

_WORDS = {
    "minimum": "At least {}.",
    "maximum": "At most {}.",
    "exclusiveMinimum": "More than {}.",
    "exclusiveMaximum": "Less than {}.",
    "multipleOf": "A multiple of {}.",
    "minLength": "At least {} characters.",
    "maxLength": "At most {} characters.",
    "minItems": "At least {} items.",
    "maxItems": "At most {} items.",
    "uniqueItems": "No item twice.",
    "pattern": "Must match the regular expression {}",
    "format": "In the format {}.",
    "default": "The default is {}.",
    "examples": "Examples: {}.",
    "prefixItems": "The items, in order: {}.",
}


@dataclass(frozen=True)
class StrictRules:
    """What one provider's strict mode accepts."""

    keywords: set[str]
    formats: set[str]
    all_required: bool
    recursion: bool

    def allows(self, keyword: str, value: Any) -> bool:
        if keyword == "format":
            return value in self.formats
        if keyword == "pattern":
            return not _HARD_PATTERN.search(value)
        return keyword in self.keywords or (keyword == "minItems" and value <= 1)


OPENAI = StrictRules(
    _STRUCTURE | _REFERENCES | _BOUNDS | {"minItems", "maxItems"}, _FORMATS, all_required=True, recursion=True
)
ANTHROPIC = StrictRules(_STRUCTURE | {"default"}, _FORMATS | {"uri"}, all_required=False, recursion=False)


def _in_words(keyword: str, value: Any) -> str:
    shown = value if keyword in ("pattern", "format") else json.dumps(value, ensure_ascii=False)
    return _WORDS[keyword].format(shown) if keyword in _WORDS else f"{keyword}: {shown}."


def _described(schema: Schema, *sentences: str) -> str:
    """Return the schema's description with the sentences added."""
    description = schema.get("description", "").rstrip()
    if description[-1:].isalnum():
        description += "."
    return " ".join([description, *sentences]).strip()


def _or_null(schema: Schema) -> Schema:
    """Let an optional parameter be null, which then stands for leaving it out."""
    rest = {keyword: value for keyword, value in schema.items() if keyword != "description"}
    description = _described(schema, "Send null to leave it out.")
    return {"anyOf": [*rest.get("anyOf", [rest]), {"type": "null"}], "description": description}


def _with_refused_in_words(schema: Schema, rules: StrictRules) -> Schema:
    """Move the keywords that the rules refuse into the description."""
    allowed = {keyword: value for keyword, value in schema.items() if rules.allows(keyword, value)}
    refused = [keyword for keyword, value in schema.items() if keyword not in allowed and value is not None]
    with_wording = [keyword for keyword in _WORDS if keyword in refused]
    others = [keyword for keyword in refused if keyword not in _WORDS]
    if sentences := [_in_words(keyword, schema[keyword]) for keyword in (*with_wording, *others)]:
        allowed["description"] = _described(allowed, *sentences)
    return allowed


def strict_form(root: Schema, rules: StrictRules) -> Schema:
    """Rewrite a schema to keep to the rules. Raises `ValueError` for a type that they cannot express."""
    if "$defs" in root and not rules.recursion:
        raise ValueError("a model that contains itself")

    def rewrite(original: Schema) -> Schema:
        schema = map_children(original, rewrite)
        if "oneOf" in schema:
            schema["anyOf"] = schema.pop("oneOf")
        if "prefixItems" in schema:
            schema["items"] = {"anyOf": schema["prefixItems"]}
        if schema.get("type") == "object" and "properties" not in schema:
            raise ValueError("a dict with keys of the model's choosing")
        if not schema.keys() & {"type", "anyOf", "enum", "const", "$ref"}:
            raise ValueError("a value of any type")
        if rules.all_required and "properties" in schema:
            for name, child in original["properties"].items():
                # A constant may be what tells the members of a union apart.
                if name not in original["required"] and "const" not in child and not allows_null(child, root):
                    schema["properties"][name] = _or_null(schema["properties"][name])
            schema["required"] = list(schema["properties"])
        return _with_refused_in_words(schema, rules)

    return rewrite(root)
