"""What each provider refuses. A tool marked `strict` is held to what both strict modes share, if none is named."""

import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from ...jsontext import Json
from ..schema_paths import Schema, referred_to
from .messages import listed
from .rule import Hits, rule
from .subject import LintedTool, Provider, Toolset, list_at, properties_of

_NAMES: dict[Provider, tuple[str, str]] = {
    "openai": (r"[A-Za-z0-9_-]{1,64}", "OpenAI allows up to 64 letters, digits, `_` and `-`"),
    "anthropic": (r"[A-Za-z0-9_-]{1,128}", "Anthropic allows up to 128 letters, digits, `_` and `-`"),
    "gemini": (
        r"[A-Za-z_][A-Za-z0-9_.:-]{0,127}",
        "Gemini allows a letter or `_`, then up to 127 letters, digits, `_`, `.`, `:` and `-`",
    ),
    "mcp": (r"[A-Za-z0-9_.-]{1,128}", "MCP allows up to 128 letters, digits, `_`, `.` and `-`"),
}
_FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
_REFUSED: dict[Provider | None, set[str]] = {
    None: {"not"},
    "openai": {
        *("allOf", "not", "if", "then", "else", "dependentRequired", "dependentSchemas", "uniqueItems", "contains"),
        *("prefixItems", "patternProperties", "propertyNames", "minProperties", "maxProperties"),
        *("unevaluatedItems", "unevaluatedProperties"),
    },
    "anthropic": {
        *("not", "oneOf", "minLength", "maxLength", "maxItems", "multipleOf"),
        *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    },
}
_DOUBTFUL: dict[Provider | None, set[str]] = {
    "openai": {"minLength", "maxLength", "oneOf"},
    "gemini": {"oneOf", "allOf", "const", "$schema", "not", "multipleOf", "uniqueItems"}
    | {"exclusiveMinimum", "exclusiveMaximum", "patternProperties", "propertyNames", "prefixItems", "if"},
}
_HARD_PATTERN = re.compile(r"(?<!\\)(?:\\\\)*(?:\(\?<?[=!]|\\[1-9kbB])")


def _is_strict(tool: LintedTool) -> bool:
    return tool.provider in ("openai", "anthropic") or (tool.provider is None and bool(tool.definition.strict))


def _is_object(schema: Schema) -> bool:
    return "properties" in schema or "object" in (schema.get("type"), *list_at(schema, "type"))


def _options(schema: Schema) -> list[Json]:
    return [*list_at(schema, "enum"), *([schema["const"]] if "const" in schema else [])]


@rule("error", reason="The provider refuses the whole request.", fix="Rename it.")
def provider_name(tool: LintedTool) -> Hits:
    name = tool.definition.name
    if tool.provider is None:
        if not any(re.fullmatch(pattern, name) for pattern, _ in _NAMES.values()):
            yield "", "No provider allows this name."
    elif not re.fullmatch(_NAMES[tool.provider][0], name):
        yield "", f"{_NAMES[tool.provider][1]}."
    for parameter in tool.named if tool.provider == "gemini" else ():
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", parameter.name):
            yield parameter.path, "Gemini allows a letter or `_`, then up to 63 letters, digits and `_`."


@rule(
    "error",
    reason='Strict modes and MCP need `"type": "object"` at the root, and OpenAI refuses a union there.',
    fix="Make the root a plain object, and move any union into a property.",
)
def provider_root(tool: LintedTool) -> Hits:
    if tool.definition.parameters is None and tool.provider not in ("mcp", "anthropic"):
        return
    if (_is_strict(tool) or tool.provider == "mcp") and tool.root.get("type") != "object":
        yield "", "The root is not of type object."
    elif _is_strict(tool) and "anyOf" in tool.nodes[0][1]:
        yield "", "The root is a union."


@rule(
    "error",
    reason="OpenAI and Anthropic refuse a strict tool unless every object, at every level, is closed.",
    fix='Add `"additionalProperties": false`. Turn a map into an array of name and value pairs.',
)
def strict_open_object(tool: LintedTool) -> Hits:
    for path, schema in tool.nodes if _is_strict(tool) else ():
        if _is_object(schema) and schema.get("additionalProperties") is not False:
            yield path, "`additionalProperties` is not false."


@rule(
    "error",
    reason="OpenAI refuses a strict tool unless every property, at every level, is required.",
    fix='List it in `required`. To keep it optional, allow null: `"type": ["string", "null"]`.',
)
def strict_optional(tool: LintedTool) -> Hits:
    for path, schema in tool.nodes if tool.provider == "openai" else ():
        required = set(map(str, list_at(schema, "required")))
        if optional := [name for name in properties_of(schema) if name not in required]:
            yield path, f"`required` lacks {listed(optional)}."


def _refused_by_anthropic(schema: Schema) -> Iterator[str]:
    if schema.get("minItems", 0) not in (0, 1):
        yield "`minItems` above 1"
    if _HARD_PATTERN.search(str(schema.get("pattern", ""))[:1000]):
        yield "look-around, back-references or `\\b` in a pattern"
    if "anyOf" in schema and schema.keys() & {"type", "properties"}:
        yield "`anyOf` beside `type` or `properties`"
    branches = [branch for branch in list_at(schema, "allOf") if isinstance(branch, dict)]
    if len(branches) > 1 and any(branch.keys() & {"$ref", "anyOf", "allOf"} for branch in branches):
        yield "`$ref`, `anyOf` or `allOf` in a branch of `allOf`"
    if any(isinstance(option, dict | list) for option in list_at(schema, "enum")):
        yield "objects or arrays in an enum"


@rule(
    "error",
    reason="The provider's strict mode refuses a schema that uses this.",
    fix="Move the constraint into the description, and enforce it in the tool.",
)
def strict_keyword(tool: LintedTool) -> Hits:
    formats = _FORMATS if tool.provider == "openai" else _FORMATS | {"uri"}
    for path, schema in tool.nodes if _is_strict(tool) else ():
        refused = [f"`{keyword}`" for keyword in schema if keyword in _REFUSED[tool.provider]]
        if "format" in schema and str(schema["format"]) not in formats:
            refused.append(f"the format `{schema['format']}`")
        if tool.provider == "anthropic":
            refused += _refused_by_anthropic(schema)
        if refused:
            yield path, f"Strict mode refuses {', '.join(refused)}."


@rule(
    "warning",
    reason="OpenAI does not list these as supported. Gemini takes them in `parametersJsonSchema`, not in `parameters`.",
    fix="Use `anyOf` for `oneOf` and `enum` for `const`, and move the rest into the description.",
)
def doubtful_keyword(tool: LintedTool) -> Hits:
    doubtful = _DOUBTFUL.get(tool.provider, set())
    for path, schema in tool.nodes if doubtful else ():
        if keywords := [keyword for keyword in schema if keyword in doubtful]:
            yield path, f"The provider may refuse {listed(keywords)}."


def _references(value: Json) -> set[str]:
    found, everything = set[str](), [value]
    for node in everything:
        if isinstance(node, dict):
            found |= {node["$ref"]} if isinstance(node.get("$ref"), str) else set()
            everything += (inner for key, inner in node.items() if key not in ("$defs", "definitions"))
        elif isinstance(node, list):
            everything += node
    return found


@rule(
    "error",
    reason="Anthropic's strict mode refuses a schema that contains itself.",
    fix="Unroll it to a fixed depth, or use a flat list with parent ids.",
)
def strict_recursion(tool: LintedTool) -> Hits:
    if tool.provider == "anthropic":
        root = tool.definition.parameters
        try:
            TopologicalSorter({name: _references(referred_to(root, name)) for name in _all_references(tool)}).prepare()
        except CycleError as cycle:
            yield "", f"`{cycle.args[1][0]}` contains itself."


def _all_references(tool: LintedTool) -> list[str]:
    return sorted({schema["$ref"] for _, schema in tool.nodes if isinstance(schema.get("$ref"), str)})


def _openai_sizes(tool: LintedTool) -> Iterator[tuple[int, int, str]]:
    schemas = [schema for _, schema in tool.nodes]
    names = [name for schema in schemas for name in properties_of(schema)]
    defined = [
        name for key in ("$defs", "definitions") if isinstance(tool.root.get(key), dict) for name in tool.root[key]
    ]
    options = [str(option) for schema in schemas for option in _options(schema)]
    long_enums = [enum for schema in schemas if len(enum := list_at(schema, "enum")) > 250]
    yield len(names), 5000, "properties"
    yield max((parameter.depth for parameter in tool.parameters), default=0), 10, "levels of nesting"
    yield sum(len(list_at(schema, "enum")) for schema in schemas), 1000, "enum values"
    yield sum(map(len, (*names, *defined, *options))), 120_000, "characters of names and enum values"
    yield max((sum(len(str(one)) for one in enum) for enum in long_enums), default=0), 15_000, "characters in one enum"


def _anthropic_sizes(toolset: Toolset) -> Iterator[tuple[int, int, str]]:
    strict = [definition for definition in toolset.definitions if definition.strict] or toolset.definitions
    nodes = [schema for definition in strict for _, schema in LintedTool(definition, toolset).nodes]
    optional = sum(name not in list_at(schema, "required") for schema in nodes for name in properties_of(schema))
    unions = sum("anyOf" in schema or len(list_at(schema, "type")) > 1 for schema in nodes)
    yield len(strict), 20, "strict tools in one request"
    yield optional, 24, "optional parameters in one request"
    yield unions, 16, "parameters with a union type in one request"


@rule(
    "error",
    reason="The provider refuses a request past its limits. All the tools of a file count as one request.",
    fix="Split the tool, shorten its enums, or offer fewer tools at once.",
)
def provider_size(tool: LintedTool) -> Hits:
    is_first = tool.definition is tool.toolset.definitions[0]
    sizes = {
        "openai": lambda: _openai_sizes(tool),
        "anthropic": lambda: _anthropic_sizes(tool.toolset) if is_first else (),
        "gemini": lambda: [(len(tool.toolset.definitions), 512, "tools in one request")] if is_first else (),
    }
    for size, most, what in sizes.get(tool.provider or "", tuple)():
        if size > most:
            yield "", f"There are {size:,} {what}; the limit is {most:,}."
