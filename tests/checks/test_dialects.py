import pytest

from toolwatch.core.checks.pattern_cost import states_of
from toolwatch.core.checks.validation import differences, validate
from toolwatch.core.definitions import make_definition


def tool(**properties):
    return make_definition("t", "", {"type": "object", "properties": properties, "$defs": {"A": {"type": "object"}}})


def rules(schema, value):
    return [error.rule for error in validate(tool(value=schema), {"value": value})]


@pytest.mark.parametrize(
    ("schema", "taken", "refused"),
    [
        ({"format": "uri"}, "https://example.org/wiki/Zürich", "example.org/page"),
        ({"format": "uri"}, "https://example.org/a b?q={x}|y", "the home page"),
        ({"format": "duration"}, "PT1H30S", "an hour"),
        ({"format": "duration"}, "PT0.5S", "P"),
        ({"format": "duration"}, "1h30m", "1 fortnight"),
        ({"format": "date-time"}, "2030-05-06", "2030-13-06T10:00:00Z"),
        ({"format": "date-time"}, "2030-05-06 10:00+0200", "tomorrow"),
        ({"format": "date"}, "2030-05-06T00:00:00", "2030-02-30"),
        ({"format": "time"}, "09:30", "25:00"),
        ({"format": "email"}, "zoë@exämple.org", "zoe"),
        ({"format": "hostname"}, "_db.example.org.", "https://example.org"),
        ({"format": "uuid"}, "0123456789abcdef0123456789abcdef", "0123"),
        ({"pattern": r"^\w+$"}, "Zoë", "Zoë Hart"),
        ({"pattern": r"^\w+$"}, "हिन्दी", "€"),
        ({"pattern": r"^[a-z]\d$"}, "a٣", "é3"),
        ({"pattern": "^[a-z]+$"}, "abc\n", "zoë"),
        ({"anyOf": [{"format": "uri"}, {"format": "email"}]}, "https://example.org/é", "é"),
        ({"propertyNames": {"pattern": r"^\w+$"}}, {"größe": 1}, {"a b": 1}),
    ],
)
def test_a_value_is_invalid_only_where_validators_agree(schema, taken, refused):
    assert rules(schema, taken) == []
    assert differences(tool(value=schema), {"value": taken}).harmless
    assert rules(schema, refused)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"\A[a-z]+\Z", "abc"),
        (r"\A[a-z]+\z", "abc"),
        ("(?i)^abc$", "ABC"),
        ("^[[:alpha:]]+$", "abc"),
        (r"^\p{L}$", "é"),
    ],
)
def test_patterns_in_other_syntaxes_blame_nobody(pattern, text):
    assert rules({"pattern": pattern}, text) == []


@pytest.mark.parametrize(
    "schema",
    [
        {"allOf": [{"$ref": "#/$defs/A"}]},
        {"type": "object", "allOf": [{"$ref": "#/$defs/A"}]},
        {"$ref": "#/$defs/A", "anyOf": [{"type": "object"}]},
        {"const": "on"},
    ],
)
def test_nullable_allows_null_beside_any_keyword(schema):
    assert rules(schema | {"nullable": True}, None) == []
    assert rules(schema | {"nullable": True}, 5)
    assert rules(schema, None)


def test_counted_repeats_multiply_the_size_of_a_pattern():
    assert states_of("(ab){3}") == 6
    assert states_of(r"([(]{2,10}\)){1,5}") == 55


def test_patterns_that_could_be_slow_are_skipped_and_the_rest_is_checked():
    assert rules({"pattern": r"^(\w{1,100}\s?){1,100}$", "maxLength": 10}, "a" * 9000 + "!") == ["maxLength"]
    words = {"pattern": r"^(\w{1,20}\s?){1,20}$"}
    assert rules(words, "a!") == ["pattern"]
    assert rules(words, "a" * 9000 + "!") == []
    assert rules({"items": words}, ["a" * 50 + "!"] * 1000) == []
    assert rules({"not": words}, "a" * 9000 + "!") == []


def test_a_long_value_does_not_stop_the_pattern_of_another_parameter():
    errors = validate(tool(code={"pattern": "^[A-Z]{3}$"}, body={}), {"code": "x", "body": "a" * 1_000_000})
    assert [error.rule for error in errors] == ["pattern"]
