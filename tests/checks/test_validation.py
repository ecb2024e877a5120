import pytest

from toolwatch.core.checks.schema_paths import parameters_of, schema_at
from toolwatch.core.checks.validation import MOST_ERRORS, differences, schema_problem, validate
from toolwatch.core.definitions import make_definition
from toolwatch.core.jsontext import parse


def nullable(schema):
    return {"anyOf": [schema, {"type": "null"}]}


def variant(kind, **properties):
    return {"type": "object", "properties": {"kind": {"const": kind}, **properties}}


SCHEMA = {
    "type": "object",
    "additionalProperties": False,
    "required": ["note", "size"],
    "$defs": {"Crate": {"type": "object", "required": ["kilos"], "properties": {"kilos": {"minimum": 1}}}},
    "properties": {
        "note": nullable({"type": "string"}),
        "size": {"type": "integer", "default": 5, "maximum": 50},
        "rush": {"type": "boolean"},
        "deck": {"enum": [1, 2]},
        "label": {"type": "string", "default": None},
        "day": nullable({"type": "string", "format": "date", "pattern": "^[0-9-]+$"}),
        "at": {"type": "string", "format": "date-time"},
        "crates": nullable({"type": "array", "items": {"$ref": "#/$defs/Crate"}}),
        "payment": {"oneOf": [variant("card", digits={"maxLength": 4}), variant("cash")]},
        "a.b": {"type": "integer"},
    },
}


def broken(schema, arguments):
    return sorted((error.parameter, error.rule) for error in validate(make_definition("t", "", schema), arguments))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (
            {"crates": [{"kilos": 0}, {"kilos": -1}, {}]},
            [("crates[].kilos", "minimum"), ("crates[].kilos", "required")],
        ),
        ({"day": "3 April"}, [("day", "format")]),
        ({"day": 3}, [("day", "type")]),
        ({"payment": {"kind": "card", "digits": "12345"}}, [("payment.digits", "maxLength")]),
        ({"payment": {"kind": "gold"}}, [("payment", "oneOf")]),
        ({"size": "90"}, [("size", "maximum")]),
        ({"size": "1.5"}, [("size", "type")]),
        ({"size": None}, [("size", "type")]),
        ({"note": 5}, [("note", "type")]),
        ({"at": "6 May 2030"}, [("at", "format")]),
        ([], [("", "type")]),
    ],
)
def test_errors_name_the_path_and_the_innermost_rule(arguments, expected):
    assert broken(SCHEMA, arguments) == expected


def test_harmless_differences_are_kept_apart():
    arguments = {"rush": "true", "deck": "2", "label": None, "at": "2030-05-06T10:00:00"}
    found = differences(make_definition("t", "", SCHEMA), arguments)
    assert found.errors == []
    assert {error.parameter for error in found.harmless} == {"note", "size", *arguments}


def test_errors_carry_a_short_value_and_whether_the_name_is_declared():
    errors = validate(make_definition("t", "", SCHEMA), {"a.b": "x" * 5000, "colour": "red"})
    assert [(error.parameter, error.declared, error.value[:5]) for error in errors] == [
        ("a.b", True, '"xxxx'),
        ("colour", False, '"red"'),
    ]
    assert len(errors[0].value) == 100 and errors[0].message.endswith('is not of type "integer"')


def test_errors_are_bounded():
    assert len(broken(SCHEMA, {f"key{number}": 1 for number in range(500)})) == MOST_ERRORS
    assert broken(SCHEMA, {"crates": [{"kilos": 0}] * 20_000, "note": "", "size": 1}) == [("crates[].kilos", "minimum")]


@pytest.mark.parametrize("number", ["NaN", "-Infinity", "1e999", "9" * 5000], ids=lambda text: text[:9])
def test_numbers_that_python_cannot_hold_are_not_judged_and_hide_nothing(number):
    assert broken(SCHEMA, parse(f'{{"crates": [{{"kilos": {number}}}], "rush": 1}}')) == [("rush", "type")]


@pytest.mark.parametrize(
    ("part", "problem"),
    [
        ({"$ref": "https://example.invalid/schema.json"}, "never fetched"),
        ({"$ref": "#/$defs/absent"}, "does not exist"),
        ({"$ref": "#/properties/odd"}, "leads back to itself"),
        ({"type": "str"}, "properties/odd/type"),
        ({"pattern": "(unclosed"}, "properties/odd/pattern"),
        ({"not": {"type": "str"}}, "properties/odd/not/type"),
        ({"oneOf": [{"type": "str"}, {"type": "string"}]}, "properties/odd/oneOf"),
        ("string", "properties/odd"),
    ],
)
def test_a_broken_part_is_reported_and_the_rest_still_checked(part, problem):
    schema = {"properties": {"odd": part, "size": {"type": "integer"}}, "additionalProperties": False}
    assert problem in schema_problem(make_definition("t", "", schema))
    assert broken(schema, {"odd": "x", "size": "big"}) == [("size", "type")]


def test_a_file_is_never_read(tmp_path):
    (tmp_path / "schema.json").write_text('{"type": "integer"}')
    schema = {"$ref": (tmp_path / "schema.json").as_uri()}
    assert broken(schema, {}) == []
    assert "never fetched" in schema_problem(make_definition("t", "", schema))


@pytest.mark.parametrize("schema", ["none", 7, ["a"], '{"type": "obj'])
def test_what_is_no_schema_blames_nobody(schema):
    assert broken(schema, {"a": 1}) == []
    assert "not a schema" in schema_problem(make_definition("t", "", schema))


def test_schemas_that_would_take_for_ever_end():
    doubling = {f"d{n}": {"anyOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(60)} | {"d60": {"type": "null"}}
    assert broken({"$defs": doubling, "$ref": "#/$defs/d0"}, {}) == []
    recursive = {"anyOf": [{"type": "object", "properties": {"a": {"$ref": "#"}}}] * 2}
    assert broken(recursive, parse('{"a":' * 60 + "1" + "}" * 60)) == []
    assert broken({"pattern": r"^(a+)+\1(?=x)$"}, "a" * 60 + "b") == []
    assert broken({"pattern": "(?=.*a)(?=.*c)x"}, "a" * 1_000_000) == []
    assert broken({"pattern": "(?=.*a)(?=.*c)x"}, "aaa") == [("", "pattern")]


def test_older_drafts_are_understood():
    schema = {"items": [{"type": "string"}, {"minimum": 0, "exclusiveMinimum": True}]}
    assert broken(schema, ["a", 0]) == [("[]", "exclusiveMinimum")]


def test_parameters_are_walked_through_references_and_unions():
    found = {parameter.path: parameter for parameter in parameters_of(SCHEMA)}
    assert found["crates[].kilos"][1:] == ("kilos", {"minimum": 1}, True, 2)
    assert found["note"].schema == {"type": "string", "nullable": True}
    assert all(schema_at(SCHEMA, path) == parameter.schema for path, parameter in found.items())
    assert "payment.digits" in found and schema_at(SCHEMA, "crates[].colour") is None
    assert [each.path for each in parameters_of({"properties": {"next": {"$ref": "#"}}})] == ["next"]
