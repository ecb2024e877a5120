"""Importing JSON and tables in shapes of the user's own."""

import json
from datetime import UTC, datetime

import pandas as pd
import pytest
from typer.testing import CliRunner

from toolwatch.cli.main import build_app
from toolwatch.core.calls.scores import scores_of_calls

SCHEMA = {"type": "object", "properties": {"seats": {"type": "integer"}}}
QUESTION = {"role": "user", "content": "Two seats"}
REPLY = {
    "role": "assistant",
    "tool_calls": [{"id": "c1", "function": {"name": "book", "arguments": '{"seats": "two"}'}}],
}


def logged(number):
    return {
        "meta": {"chat": f"chat-{number}", "at": "2026-03-04T09:30:00Z", "stars": 4},
        "request": {"turns": [QUESTION], "functions": [{"name": "book", "parameters": SCHEMA}]},
        "response": {"choices": [{"message": REPLY}]},
    }


OPTIONS = (
    *("--messages", "request.turns", "--messages", "response.choices.0.message", "--tools", "request.functions"),
    *("--id", "meta.chat", "--time", "meta.at", "--scores", "meta.stars"),
)


@pytest.fixture
def run_import(settings, pipeline, tmp_path):
    def run(content, *options):
        path = tmp_path / "log"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        environment = {"TOOLWATCH_DATABASE_URL": settings.database_url}
        result = CliRunner().invoke(build_app(), ["import", str(path), *options], env=environment)
        faults = result.stderr.replace(f"{tmp_path}/", "").splitlines()
        assert result.exit_code == (1 if faults else 0)
        return faults

    return run


@pytest.mark.parametrize(
    ("content", "more_options"),
    [
        (json.dumps(logged(1)), ()),
        (json.dumps({"export": {"chats": [logged(1)]}}), ("--records", "export.chats")),
        (pd.DataFrame([logged(1)]).to_csv(), ()),
        (pd.json_normalize([logged(1)]).to_csv(index=False), ()),
        (pd.DataFrame([logged(1)]).to_parquet(), ()),
    ],
    ids=["json", "wrapped", "csv", "csv with dotted columns", "parquet"],
)
def test_options_name_the_fields(run_import, pipeline, content, more_options):
    assert run_import(content, *OPTIONS, *more_options) == []
    [call] = pipeline.calls()
    assert (call.conversation, call.time) == ("chat-1", datetime(2026, 3, 4, 9, 30, tzinfo=UTC))
    assert (call.tool, call.outcome) == ("book", "invalid")
    with pipeline.engine.connect() as connection:
        assert scores_of_calls(connection, [call]) == {call.id: {"stars": 4}}


def test_a_table_of_transcripts_needs_no_options(run_import, pipeline):
    table = pd.DataFrame({"ID": ["007"], "Messages": [json.dumps([QUESTION, REPLY])]})
    assert run_import(table.to_csv(index=False)) == []
    assert [(call.conversation, call.tool) for call in pipeline.calls()] == [("007", "book")]


def test_an_unknown_shape_gets_one_message_with_its_keys_and_the_option(run_import):
    assert run_import("\n".join(json.dumps(logged(number)) for number in range(300))) == [
        "log, line 1: no messages were found (its keys are meta, request, response); try --messages request.turns "
        "[and 299 more like it: line 2, line 3, line 4, line 5, ...]"
    ]
    [fault] = run_import(json.dumps({"chats": [logged(1)]}))
    assert fault.endswith("try --records chats --messages request.turns")
    [fault] = run_import("question,answer\nHi,Hello\n")
    assert fault.endswith("(its keys are question, answer); name the field that holds them with --messages PATH")


def test_a_misspelt_path_is_named(run_import):
    [fault] = run_import(json.dumps(logged(1)), "--messages", "request.turn")
    assert "there is nothing at --messages request.turn (" in fault
    assert run_import(json.dumps(logged(1)), "--messages", "request.turns", "--time", "meta.time") == [
        "log: no record has --time meta.time (its keys are meta, request, response)"
    ]
