import json
from datetime import date
from functools import partial
from typing import Annotated, Any, Literal

import jsonschema_rs
import pytest
from pydantic import BaseModel, Field


class Guest(BaseModel):
    title: str = Field(max_length=10)
    seats: int = 1


class Folder(BaseModel):
    """Make folders."""

    name: str
    children: list["Folder"] = []


def book_meeting(
    date: date,
    minutes: Annotated[int, Field(ge=15, le=240)],
    guests: Annotated[list[Guest], Field(min_length=2)],
    room: Literal["oak", "pine"] = "oak",
    note: str | None = None,
):
    """Book a room.

    Args:
        date: The day,
            in full.
        minutes (int): The length
    """
    return room


def openai_schema(tools, strict):
    return tools.definitions("openai", strict=strict)[0]["function"]["parameters"]


def test_the_signature_and_docstring_give_a_closed_schema(tools):
    tools.tool(book_meeting)
    function = tools.definitions("openai")[0]["function"]
    schema = function["parameters"]
    assert (function["name"], function["description"]) == ("book_meeting", "Book a room.")
    assert schema["properties"]["date"] == {"type": "string", "format": "date", "description": "The day, in full."}
    assert (schema["required"], schema["additionalProperties"]) == (["date", "minutes", "guests"], False)
    assert schema["properties"]["guests"]["items"] == {
        "type": "object",
        "properties": {"title": {"type": "string", "maxLength": 10}, "seats": {"type": "integer", "default": 1}},
        "required": ["title"],
        "additionalProperties": False,
    }


def test_each_provider_gets_its_own_form(tools):
    tools.tool(book_meeting)
    named, schema = {"name": "book_meeting", "description": "Book a room."}, openai_schema(tools, False)
    assert tools.definitions("openai-responses") == [
        named | {"type": "function", "parameters": schema, "strict": False}
    ]
    assert tools.definitions("anthropic") == [named | {"input_schema": schema}]
    assert tools.definitions("gemini") == [{"functionDeclarations": [named | {"parametersJsonSchema": schema}]}]
    assert tools.definitions("mcp") == [named | {"inputSchema": schema, "annotations": {"idempotentHint": False}}]


def test_openai_strict_requires_everything_and_null_gives_the_default(tools):
    tools.tool(book_meeting)
    schema = openai_schema(tools, True)
    guest = {"title": "Dr", "seats": None}
    arguments = {"date": "2027-04-03", "minutes": 30, "guests": [guest, guest], "room": None, "note": None}
    assert schema["required"] == list(arguments)
    assert schema["properties"]["guests"]["items"]["required"] == list(guest)
    assert '"default"' not in json.dumps(schema)
    assert jsonschema_rs.is_valid(schema, arguments)
    assert tools.run("book_meeting", arguments)["data"] == "oak"


def test_a_constant_with_a_default_is_never_null_in_strict_form(tools):
    @tools.tool
    def take(kind: Literal["cat"] = "cat"): ...

    assert not jsonschema_rs.is_valid(openai_schema(tools, True), {"kind": None})


def test_a_refused_constraint_moves_into_the_description_and_still_holds(tools):
    tools.tool(book_meeting)
    properties = tools.definitions("anthropic", strict=True)[0]["input_schema"]["properties"]
    assert properties["minutes"] == {"type": "integer", "description": "The length. At least 15. At most 240."}
    assert (properties["guests"]["description"], "minItems" in properties["guests"]) == ("At least 2 items.", False)
    details = tools.run("book_meeting", {"date": "2027-04-03", "minutes": 500, "guests": []})["error"]["details"]
    assert [detail["field"] for detail in details] == ["minutes", "guests"]


def test_a_model_may_contain_itself_except_in_anthropics_strict_mode(tools):
    @tools.tool
    def make(folder: Folder):
        return folder.children[0].children[0].name

    tree = {"name": "a", "children": [{"name": "b", "children": [{"name": "c", "children": None}]}]}
    assert tools.definitions("anthropic")[0]["description"] == "Make folders."
    assert jsonschema_rs.is_valid(openai_schema(tools, True), tree)
    assert tools.run("make", tree)["data"] == "c"
    with pytest.raises(ValueError, match="make takes a model that contains itself"):
        tools.definitions("anthropic", strict=True)


@pytest.mark.parametrize("kind", [dict[str, int], Any, list])
def test_a_type_that_strict_mode_cannot_express_is_refused_early(tools, kind):
    @tools.tool
    def take(value: kind): ...

    with pytest.raises(ValueError, match=r"take takes .* strict=False"):
        tools.definitions("openai", strict=True)


def test_what_a_partial_binds_is_hidden_from_the_model(tools):
    def read(user, page: int):
        return user

    tools.tool(partial(read, user="ada"))
    assert list(openai_schema(tools, False)["properties"]) == ["page"]
    assert tools.run("read", {"page": 1})["data"] == "ada"
    assert not tools.run("read", {"page": 1, "user": "root"})["success"]


def test_a_caller_may_edit_the_definitions_that_it_gets(tools):
    tools.tool(book_meeting)
    openai_schema(tools, False)["properties"].clear()
    assert "date" in openai_schema(tools, False)["properties"]


@pytest.mark.parametrize(
    ("function", "options", "complaint"),
    [
        (lambda city: None, {"name": "a"}, "city needs a type annotation"),
        (lambda **rest: None, {"name": "a"}, "only named arguments"),
        (lambda: None, {}, "cannot name a tool"),
        (lambda: None, {"name": "a", "timeout": 0}, "timeout should be above 0"),
        (book_meeting, {}, "already a tool named book_meeting"),
    ],
)
def test_the_programmers_mistakes_are_raised_at_once(tools, function, options, complaint):
    tools.tool(book_meeting)
    with pytest.raises((TypeError, ValueError), match=complaint):
        tools.tool(function, **options)
