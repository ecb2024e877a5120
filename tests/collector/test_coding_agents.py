"""The tool events of Claude Code, Codex and Gemini CLI, and Spring AI's spans."""

import gzip
from pathlib import Path

import pytest

from tests.collector.offline import analysed, read_facts
from tests.support.telemetry import new_trace, span
from toolwatch.collector.otlp.decoding import decode

FOLDER = Path(__file__).parent / "coding_agents"

CLAUDE_CODE = [("Read", "ok", []), ("Read", "error", []), ("Bash", "ok", []), ("Write", "unknown", [])]
EXPECTED = {
    "claude-code": CLAUDE_CODE,  # it reports no call that it rejects before running
    "claude-code-traced": CLAUDE_CODE,
    "codex": [
        ("exec_command", "ok", []),
        ("exec_command", "invalid", ["cmd"]),
        ("exec_command", "ok", []),  # the command ran, and exited with 1
        ("open_file", "unknown_tool", []),
    ],
    "gemini-cli": [
        ("read_file", "ok", []),
        ("read_file", "invalid", ["file_path"]),
        ("read_file", "error", []),
        ("open_file", "unknown_tool", []),
    ],
}


def send(pipeline, program):
    for file in sorted(FOLDER.glob(f"{program}.*.gz")):
        body, signal, is_json = gzip.decompress(file.read_bytes()), file.name.split(".")[1], ".jsonl" in file.suffixes
        for each in body.splitlines() if is_json else [body]:
            assert pipeline.receiver.receive(signal, decode(signal, each, is_json=is_json)).rejected.count == 0


@pytest.mark.parametrize("program", EXPECTED)
def test_each_tool_event_is_one_call_however_often_it_is_sent(pipeline, program):
    send(pipeline, program)
    send(pipeline, program)
    calls = pipeline.calls()
    assert [(call.tool, call.outcome, [error.parameter for error in call.errors]) for call in calls] == EXPECTED[
        program
    ]
    assert len({call.conversation for call in calls} - {None}) == 1
    assert "notes.txt" in calls[0].arguments
    assert calls[0].duration_ms > 0


def test_spring_ais_tool_span_is_checked_against_its_own_schema():
    trace = new_trace()
    framework = {"gen_ai.operation.name": "framework", "gen_ai.system": "spring_ai"}
    client = span(trace, framework | {"spring.ai.kind": "chat_client", "spring.ai.chat.client.conversation.id": "c-1"})

    def run(minutes, **fields):
        values = {
            "spring.ai.kind": "tool_call",
            "spring.ai.tool.definition.name": "book",
            "spring.ai.tool.definition.schema": {"type": "object", "properties": {"minutes": {"type": "integer"}}},
            "spring.ai.tool.call.arguments": {"minutes": minutes},
        }
        return span(trace, framework | values, "tool_call book", client, **fields)

    calls = analysed(read_facts([client, run("1h30", error="Conversion from JSON failed"), run(90)])).calls
    assert [(call.tool, call.outcome, call.conversation) for call in calls] == [
        ("book", "invalid", "c-1"),
        ("book", "ok", "c-1"),
    ]
    assert calls[0].errors[0].parameter == "minutes"
