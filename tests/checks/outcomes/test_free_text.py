import pytest

from tests.support.judging import called, faults, tool
from toolwatch.core.checks.outcomes import set_outcome
from toolwatch.core.definitions import make_definition, read_definitions

[CUSTOM] = read_definitions([{"type": "custom", "name": "run", "format": {"type": "text"}}])
TAKES_A_STRING = make_definition("run", "", {"type": "string"})


def sent_as_text(definition, text, answer="done"):
    call = called(definition, answer=answer, malformed=True)
    call.arguments = text
    set_outcome(call)
    return call


@pytest.mark.parametrize("definition", [CUSTOM, TAKES_A_STRING, "run"], ids=["custom", "string", "not recorded"])
@pytest.mark.parametrize(
    "text", ["select 1", "*** Begin Patch", "{ shop { name } }", "[core]\nbare = no", 'f({"a": 1})']
)
def test_free_text_is_not_bad_json(definition, text):
    assert sent_as_text(definition, text).outcome == "ok"


def test_a_free_text_tool_can_still_fail():
    call = sent_as_text(CUSTOM, "select 1", "Error: timed out")
    assert (call.outcome, call.failure) == ("error", "timeout")


def test_plain_text_is_bad_json_where_the_schema_asks_for_an_object():
    assert faults(sent_as_text(tool("run", query="string"), "select 1")) == [("", "json")]


def test_plain_text_is_bad_json_where_the_failure_says_so():
    assert faults(sent_as_text("run", "select 1", "Error: Invalid JSON")) == [("", "json")]


@pytest.mark.parametrize("text", ['{"query": "sel', "{'query': 1}", "{query: 1}", '```json\n{"a": 1}\n```', "{"])
def test_a_broken_object_is_bad_json_without_a_schema(text):
    assert faults(sent_as_text("run", text)) == [("", "json")]
