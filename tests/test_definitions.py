import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolwatch.core.checks.validation import schema_problem, validate
from toolwatch.core.definitions import make_definition, read_definitions

SCHEMA = {
    "type": "object",
    "properties": {
        "deck": {"type": "integer", "enum": [1, 2], "maximum": 2},
        "type": {"type": ["array", "null"], "items": {"type": "string", "default": {"type": "STRING"}}, "minItems": 1},
    },
    "required": ["deck", "type"],
}
GEMINI = {
    "required": ["type", "deck"],
    "type": "OBJECT",
    "property_ordering": ["deck"],
    "properties": {
        "type": {"type": "ARRAY", "nullable": True, "min_items": "1", "items": SCHEMA["properties"]["type"]["items"]},
        "deck": {"type": "INTEGER", "format": "enum", "enum": ["1", "2"], "maximum": 2.0, "title": None},
    },
}
NAMED = {"name": "book_cabin", "description": "Book a cabin."}
PLAIN = NAMED | {"parameters": SCHEMA}
MCP = NAMED | {"inputSchema": SCHEMA}
BOOK_CABIN = make_definition(**PLAIN)

FORMS = {
    "OpenAI chat": {"type": "function", "function": PLAIN | {"strict": False}},
    "OpenAI Responses": [{"type": "web_search"}, {"type": "function", **PLAIN}],
    "OpenAI request": {"model": "m", "tools": [{"type": "function", "function": PLAIN}]},
    "Anthropic": NAMED | {"input_schema": SCHEMA},
    "Gemini": [{"functionDeclarations": [NAMED | {"parameters": GEMINI}]}],
    "Gemini dump": {"tools": [{"function_declarations": [NAMED | {"parameters_json_schema": SCHEMA}]}]},
    "MCP": {"jsonrpc": "2.0", "id": 1, "result": {"tools": [MCP]}},
    "Bedrock": {"toolConfig": {"tools": [{"toolSpec": NAMED | {"inputSchema": {"json": SCHEMA}}}]}},
    "Vercel": [json.dumps({"type": "function", **MCP})],
    "Vercel by name": {
        "tools": {"book_cabin": {"description": "Book a cabin.", "inputSchema": {"jsonSchema": SCHEMA}}}
    },
    "schema as text": NAMED | {"parameters": json.dumps(SCHEMA)},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_definition(form):
    (found,) = read_definitions(FORMS[form])
    assert (found.name, found.description, found.version) == ("book_cabin", "Book a cabin.", BOOK_CABIN.version)
    assert found.parameters["properties"] == SCHEMA["properties"]


def test_any_change_of_content_is_a_new_version():
    changes = [
        {},
        {"name": "x"},
        {"description": "x"},
        {"parameters": None},
        {"strict": True},
        {"annotations": {"a": True}},
    ]
    versions = {make_definition(**PLAIN | change).version for change in changes}
    assert len(versions) == len(changes)
    assert all(len(version) == 12 and int(version, 16) for version in versions)


keys = st.sampled_from(
    "type properties items anyOf oneOf allOf not $ref required enum nullable default pattern any_of name tools".split()  # noqa: SIM905
)
words = st.sampled_from(["#", "#/properties", "#/anyOf/0", "object", "INTEGER", "string", "null", "1", "type"])
values = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=4),
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.dictionaries(keys, values, max_size=4), values)
def test_any_schema_is_read_to_a_fixed_point_and_can_be_used(schema, arguments):
    first, *_ = read_definitions([{"name": "t", "parameters": schema}, schema])
    assert make_definition("t", "", first.parameters).version == first.version
    assert all(error.rule for error in validate(first, arguments))
    assert schema_problem(first) != ""
