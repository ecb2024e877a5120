"""A mask neither causes nor hides a validation error."""

import json

import pytest

from toolwatch.core.checks.validation import validate
from toolwatch.core.definitions import make_definition
from toolwatch.core.privacy.masking import Masker

mask = Masker(b"key").mask
STRONG = r"^(?=.*[A-Z])(?=.*\d).{8,}$"


def errors_of(name, schema, value):
    """The errors of the value as it was sent, and once it is masked."""
    definition = make_definition("tool", "", {"type": "object", "properties": {name: schema}})
    masked = json.loads(mask(json.dumps({name: value})))
    assert masked != {name: value}
    return validate(definition, {name: value}), validate(definition, masked)


@pytest.mark.parametrize(
    ("name", "schema", "right", "wrong"),
    [
        ("card_number", {"pattern": "^[0-9]{16}$"}, "4111111111111111", "4111 1111 1111 1111"),
        ("card_number", {"pattern": r"^5[1-5]\d{14}$"}, "5500000000000004", "378282246310005"),
        ("card_number", {"pattern": r"^(\d{4}-){3}\d{4}$"}, "4111-1111-1111-1111", "4111 1111 1111 1111"),
        ("card_number", {"type": "string"}, "4111111111111111", 4111111111111111),
        ("cvv", {"type": "integer", "minimum": 500, "maximum": 999}, 737, 7371),
        ("pin", {"anyOf": [{"type": "string", "pattern": r"^\d{4}$"}, {"type": "null"}]}, "0482", "48213"),
        ("password", {"minLength": 8}, "hunter22", "hunter2"),
        ("password", {"maxLength": 8}, "hunter22", "hunter222"),
        ("password", {"pattern": STRONG}, "hunTer22", "hunter22"),
        ("password", {"pattern": "^[a-z]{6}[0-9]$"}, "hunter2", "hunte!2"),
        ("password", {"enum": ["hunter2"]}, "hunter2", "hunter22"),
    ],
)
def test_a_masked_value_has_the_errors_of_the_real_one(name, schema, right, wrong):
    assert errors_of(name, schema, right) == ([], [])
    [real], [masked] = errors_of(name, schema, wrong)
    assert (masked.parameter, masked.rule) == (real.parameter, real.rule)
    assert "[masked " in masked.message


@pytest.mark.parametrize(
    ("name", "schema", "value"),
    [
        ("password", {"pattern": r"^(?!.*q)(?!.*(.)\1).+$"}, "hunter2"),
        ("password", {"pattern": r"^\p{L}+\d$"}, "hünter2"),
        ("password", {"format": "email"}, "a@b.example"),
        ("pin", {"type": "integer", "multipleOf": 2}, 4822),
        ("pin", {"type": "array", "uniqueItems": True}, ["4821", "9034"]),
        ("api_key", {"pattern": "^q7", "minLength": 30}, "q7Zk2Lm9Xw4Rt8Vb" * 2),
        ("file", {"type": "string", "pattern": "^data:", "format": "uri"}, "data:image/png;base64," + "iVBO" * 50),
    ],
)
def test_what_the_shape_cannot_decide_is_not_blamed(name, schema, value):
    assert errors_of(name, schema, value) == ([], [])
