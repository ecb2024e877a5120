"""`validator_texts.json` holds what real validators said about fifteen faults in calls of one made-up tool."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import Field, ValidationError, create_model

from tests.support.judging import faults, judged, tool
from toolwatch.core import jsontext

CASES = json.loads(Path(__file__).with_name("validator_texts.json").read_text())
TEXTS = [text for case in CASES for text in case["texts"].values()]
SEEDED = settings(derandomize=True, max_examples=150, deadline=None, database=None)

names = st.from_regex(r"[a-z]{2,8}_[a-z]{2,8}", fullmatch=True).filter(lambda name: not name.startswith("model_"))
scalars = st.none() | st.booleans() | st.integers() | st.text(max_size=20) | st.sampled_from(TEXTS)
keys = st.sampled_from(
    ["error", "errors", "loc", "msg", "path", "field", "message", "content", "detail", "keys", "port"]
)
values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3))


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['parameter']} {case['rule']}")
def test_the_parameter_and_rule_are_found_without_a_schema(case):
    found = {
        validator: faults(judged("ship_freight", case["arguments"], text, failed=True))
        for validator, text in case["texts"].items()
    }
    assert found == {validator: [(case["parameter"], case["rule"])] for validator in case["texts"]}


@pytest.mark.parametrize("validator", ["pydantic", "FastAPI", "LangChain", "zod 3", "zod 4", "Ajv"])
def test_they_are_found_without_arguments_too(validator):
    found = [faults(judged("ship_freight", None, case["texts"][validator], failed=True)) for case in CASES]
    assert found == [[(case["parameter"], case["rule"])] for case in CASES]


@SEEDED
@given(st.lists(names, min_size=3, max_size=3, unique=True), st.text(max_size=80), st.booleans())
def test_pydantic_is_read_whatever_the_names_and_values(parameters, text, recorded):
    missing, mistyped, small = parameters
    model = create_model("Freight", **{missing: (str, ...), mistyped: (list[int], ...), small: (int, Field(ge=1))})
    arguments = {mistyped: text, small: 0}
    with pytest.raises(ValidationError) as raised:
        model(**arguments)
    call = judged("ship_freight", arguments if recorded else None, failed=True, exception=str(raised.value))
    assert faults(call) == sorted([(missing, "required"), (mistyped, "type"), (small, "minimum")])


@st.composite
def spliced_texts(draw):
    first, second = draw(st.sampled_from(TEXTS)), draw(st.sampled_from(TEXTS))
    return first[: draw(st.integers(0, len(first)))] + draw(st.text(max_size=5)) + second[draw(st.integers(0, 200)) :]


@SEEDED
@given(spliced_texts() | values.map(json.dumps) | values.map(repr), values, st.booleans(), st.booleans())
def test_any_answer_gives_a_consistent_call_that_can_be_stored(answer, arguments, failed, with_schema):
    ship = tool("ship_freight", port="string") if with_schema else "ship_freight"
    call = judged(ship, arguments, answer, failed=failed)
    assert bool(call.errors) == (call.outcome == "invalid")
    assert (call.failure is not None) == (call.outcome == "error")
    texts = [call.message or "", *(error.parameter + error.message for error in call.errors)]
    assert all(len(text) <= 500 and jsontext.storable(text) == text for text in texts)
