import json
from datetime import date, datetime, time, timedelta
from types import MappingProxyType
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field, NaiveDatetime, model_validator
from pydantic.json_schema import SkipJsonSchema

GOOD = {"date": "2027-04-03", "duration_minutes": 90, "room": "oak"}


class Line(BaseModel):
    quantity: int = Field(ge=1)
    unit: str = "each"


class Stay(BaseModel):
    start: date
    end: date

    @model_validator(mode="before")
    @classmethod
    def untouched(cls, value):
        return value

    @model_validator(mode="after")
    def in_order(self):
        if self.end <= self.start:
            raise ValueError("end must be after start")
        return self


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = Field(le=9)


class Dog(BaseModel):
    kind: Literal["dog"]


@pytest.fixture(autouse=True)
def booking(tools):
    @tools.tool
    def book_meeting(date: date, duration_minutes: Annotated[int, Field(ge=15, le=240)], room: Literal["oak", "pine"]):
        return {"weekday": f"{date:%A}", "minutes": duration_minutes}


def problems(result):
    assert result["success"] is False
    return {detail["field"]: detail["problem"] for detail in result["error"]["details"]}


def taking(tools, kind):
    def take(value: kind, other: int = 0):
        return value

    tools.tool(take)
    return lambda value: tools.run("take", {"value": value})


@pytest.mark.parametrize(
    "arguments",
    [GOOD, json.dumps(GOOD), json.dumps(GOOD).encode(), MappingProxyType(GOOD), GOOD | {"duration_minutes": 90.0}],
)
def test_the_tool_gets_typed_values(tools, arguments):
    assert tools.run("book_meeting", arguments) == {"success": True, "data": {"weekday": "Saturday", "minutes": 90}}


def test_every_invalid_field_is_named_at_once(tools):
    result = tools.run("book_meeting", {"date": "03/04", "duration_minutes": "1h30", "colour": "red"})
    assert problems(result) == {
        "date": "Input should be a valid date in the format YYYY-MM-DD",
        "duration_minutes": "Input should be a valid integer",
        "room": "Field required",
        "colour": "Extra inputs are not permitted",
    }
    assert (result["error"]["code"], result["retriable"]) == ("invalid_arguments", True)


@pytest.mark.parametrize(
    ("kind", "good", "guesses"),
    [
        (date, "2027-04-03", ["03/04", "86400", 0, "2027-04-03T00:00:00", "2027-02-30"]),
        (datetime, "2027-04-03T10:00:00Z", ["2027", "20270403", 1800000000, "2027-04-03", "2027-04-03T10:00:00"]),
        (NaiveDatetime, "2027-04-03T10:00:00", ["2027-04-03", "2027-04-03T10:00:00Z"]),
        (time, "18:15:00", [1030, "6pm", "25:00"]),
        (timedelta, "PT1H30M", ["1h30", "01:30", 90]),
        (int, 1, ["1h30", "1_0", True, 1.5, None]),
        (float, 1.5, ["1,5", "nan", True]),
        (bool, True, ["yes", "off", 1]),
        (Literal[1, 2], 1, [True, "1"]),
        (list[str], ["a"], ['["a"]']),
        (date | None, None, ["0"]),
    ],
)
def test_it_does_not_guess(tools, kind, good, guesses):
    take = taking(tools, kind)
    assert take(good) == {"success": True, "data": good}
    for guess in guesses:
        assert list(problems(take(guess))) == ["value"], guess


def test_a_number_too_large_to_hold_is_refused(tools):
    taking(tools, float)
    assert list(problems(tools.run("take", '{"value": 1e999}'))) == ["value"]


@pytest.mark.parametrize(
    "text",
    ["{", '{"a":1}{"a":2}', "[]", "null", '{"a": NaN}', '{"a": "\\ud83d"}', '{"a": "\ud83d"}', "[" * 10**5, object()],
)
def test_what_is_not_a_json_object_is_refused(tools, text):
    result = tools.run("book_meeting", text)
    assert result["error"]["code"] == "invalid_json"
    json.dumps(result, ensure_ascii=False).encode()


@pytest.mark.parametrize("nothing", [None, "", " ", {}])
def test_a_tool_without_parameters_needs_no_arguments(tools, nothing):
    tools.tool(lambda: "pong", name="ping")
    assert tools.run("ping", nothing)["data"] == "pong"


def test_nested_fields_have_paths_and_allow_no_extra_keys(tools):
    result = taking(tools, list[Line])([{"quantity": 1}, {"quantity": 0, "tax": 1}, {}])
    assert set(problems(result)) == {"value[1].quantity", "value[1].tax", "value[2].quantity"}


def test_paths_leave_out_the_members_of_a_union(tools):
    take = taking(tools, Annotated[Cat | Dog, Field(discriminator="kind")])
    assert list(problems(take({"kind": "cat", "lives": 10}))) == ["value.lives"]


def test_null_stands_for_the_default_at_any_depth(tools):
    taking(tools, list[Line])
    result = tools.run("take", {"value": [{"quantity": 2, "unit": None}], "other": None})
    assert result["data"] == [{"quantity": 2, "unit": "each"}]


def test_a_model_gives_the_arguments_and_their_cross_field_rules(tools):
    @tools.tool
    def reserve(stay: Stay):
        return (stay.end - stay.start).days

    assert tools.run("reserve", {"start": "2027-04-03", "end": "2027-04-05"})["data"] == 2
    assert problems(tools.run("reserve", {"start": "2027-04-03", "end": "2027-04-01"})) == {
        "": "end must be after start"
    }


def test_parameters_may_have_names_that_pydantic_keeps_for_itself(tools):
    @tools.tool
    def odd(schema: str, _id: int, model_config: int = Field(3, ge=1)):
        return [schema, _id, model_config]

    assert tools.run("odd", {"schema": "a", "_id": 1})["data"] == ["a", 1, 3]
    assert list(problems(tools.run("odd", {"schema": "a", "_id": 1, "model_config": 0}))) == ["model_config"]


def test_a_field_hidden_from_the_schema_cannot_be_set(tools):
    @tools.tool
    def pay(amount: int, approved: SkipJsonSchema[bool] = False):
        return approved

    assert list(problems(tools.run("pay", {"amount": 1, "approved": True}))) == ["approved"]


def test_a_long_list_of_problems_is_cut_and_says_so(tools):
    result = taking(tools, list[int])(["x"] * 500)
    assert len(problems(result)) == 50
    assert "50 of 500" in result["error"]["message"]


@pytest.mark.parametrize("name", ["book_meting", "functions.book_meeting", "reserve", "\ud83d", None])
def test_an_unknown_tool_gets_the_nearest_names(tools, name):
    result = tools.run(name, GOOD)
    assert result["error"]["code"] == "unknown_tool"
    assert "book_meeting" in result["suggestion"]
    json.dumps(result, ensure_ascii=False).encode()
