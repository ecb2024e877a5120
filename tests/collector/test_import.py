import gzip
import json
import re
from datetime import UTC, datetime

import pytest
from typer.testing import CliRunner

from tests.support.product import Product
from tests.support.recordings import FOLDER, expected
from tests.support.telemetry import execution, new_trace, request
from toolwatch.cli.importing import import_files
from toolwatch.cli.main import build_app

TIME = datetime(2026, 3, 24, 9, 30, tzinfo=UTC)


def transcript(number, **fields):
    call = {"id": "c1", "type": "function", "function": {"name": "book", "arguments": '{"city": "Tromsø"}'}}
    messages = [
        {"role": "user", "content": "A trip to Tromsø\u2028tomorrow"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "Booked"},
    ]
    return {"id": f"t{number}", "time": TIME.isoformat(), "messages": messages} | fields


def lines(*documents):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in documents)


@pytest.fixture
def run_import(pipeline, tmp_path, capsys):
    def run(content, service=None):
        path = tmp_path / "chats.jsonl"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        complete = import_files(pipeline.engine, pipeline.settings, [path], service)
        printed = capsys.readouterr()
        assert complete == (printed.err == "")
        return printed.out, printed.err.replace(f"{tmp_path}/", "").splitlines()

    return run


def test_files_as_people_save_them_give_the_same_calls(run_import, pipeline):
    both = [transcript(1), transcript(2)]
    clean = lines(*both)
    summary = "Imported 2 tool calls in 2 traces.\nhttp://127.0.0.1:8050/?start=2026-03-24T09:00:00Z&end=2026-03-24T10:00:00Z\n"
    assert run_import(clean) == (summary, [])
    calls = pipeline.calls()
    assert [(call.service, call.time, call.outcome, call.imported) for call in calls] == [
        ("imported", TIME, "ok", True)
    ] * 2
    spellings = (1774344600, 1774344600000, "2026-03-24 09:30", "24/03/2026 09:30", "March 24, 2026 10:30 +01:00")
    for variant in (
        "\ufeff" + clean,
        "\n\n" + clean.replace("}\n", "}\r\n\r\n"),
        clean.strip(),
        "".join("\ufeff" + lines(each) for each in both),
        clean.encode("utf-16"),
        gzip.compress(clean.encode()),
        json.dumps(both),
        json.dumps(both, indent=2),
        clean.replace('"user"', '" User"'),
        "\r".join(json.dumps(each, indent=2) for each in both).replace("\n", "\r"),
        "\n".join(json.dumps(each, indent=2) for each in both),
        *(lines(transcript(1, time=spelt), both[1]) for spelt in spellings),
    ):
        assert run_import(variant) == (summary, []), variant
    assert pipeline.calls() == calls
    assert pipeline.counted("calls") == {}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b'{"messages": [', "not JSON"),
        (b"Exported on Monday", "not JSON"),
        (b"[1]", 'expected an object with "messages"'),
        (b'{"role": "user", "content": "Hi"}', "this is one message"),
        (b'{"messages": [{"from": "human", "value": "Hi"}]}', 'known "role"'),
        (lines(transcript(9)).replace("\u2028", "").encode("cp1252").strip(), "not UTF-8"),
        (lines(transcript(9, time="03/04/2026")).encode().strip(), "is ambiguous"),
        (lines(transcript(9, time="noon")).encode().strip(), "cannot be read"),
        (lines(transcript(9, time=f"2026-03-24 09:{'8' * 60}:00")).encode().strip(), "cannot be read"),
        (lines(transcript(9)).replace('"user"', '"client"').encode().strip(), "message 1 has the role 'client'"),
        (b'{"messages":' + b"[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named_and_the_rest_imported(run_import, bad, cause):
    printed, (fault,) = run_import(lines(transcript(1)).encode() + bad + b"\n" + lines(transcript(2)).encode())
    assert re.match(rf"chats.jsonl, line 2: .*{cause}", fault)
    assert printed.startswith("Imported 2 tool calls in 2 traces; 1 could not be read.")


def test_an_empty_file_is_named(run_import):
    assert run_import("")[1] == ["chats.jsonl: there is nothing in it"]


def test_text_around_indented_json_costs_only_its_own_lines(run_import):
    indented = json.dumps([transcript(1), transcript(2)], indent=2)
    printed, faults = run_import(f"Monday's chats\n```json\n{indented}\n```")
    assert printed.startswith("Imported 2 tool calls")
    last = indented.count("\n") + 4
    assert faults == [f"chats.jsonl, line 1: not JSON [and 2 more like it: line 2, line {last}]"]


def test_a_cut_file_gives_what_came_before(run_import):
    printed, (fault,) = run_import(json.dumps([transcript(1), transcript(2)], indent=1)[:-40])
    assert re.match(r"chats.jsonl, line \d\d: nothing from here on could be read: not JSON", fault)
    assert printed.startswith("Imported 1 tool call in 1 trace")
    many = lines(*(transcript(number, model=new_trace().hex()) for number in range(300)))
    printed, faults = run_import(gzip.compress(many.encode())[:-200])
    assert "cut short" in faults[-1]
    assert int(printed.split()[1]) > 200


def test_a_conversation_that_has_grown_adds_only_its_new_calls(run_import, pipeline):
    short = transcript(1, time=None)
    run_import(lines(short))
    (first,) = pipeline.calls()
    run_import(lines(short | {"messages": short["messages"] * 2}, short))
    assert [(call.id == first.id, call.time) for call in pipeline.calls()] == [(True, first.time), (False, first.time)]
    assert not pipeline.find(first.id)[1].dated


def test_the_responses_and_anthropic_forms(run_import, pipeline):
    schema = {"type": "object", "properties": {"seats": {"type": "integer"}}}
    responses = {
        "instructions": "Be kind",
        "tools": [{"type": "function", "name": "book", "parameters": schema}],
        "input": "Two seats",
        "output": [
            {"type": "function_call", "call_id": "c1", "name": "book", "arguments": '{"seats": "two"}'},
            {"type": "function_call_output", "call_id": "c1", "output": "Booked"},
        ],
    }
    anthropic = {
        "system": [{"type": "text", "text": "Be kind"}],
        "tools": [{"name": "book", "input_schema": schema}],
        "messages": [
            {"role": "user", "content": "Two seats"},
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": "c2", "name": "book", "input": {"seats": "two"}}],
            },
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c2", "content": "Booked"}]},
        ],
    }
    run_import(lines(responses, anthropic), "travel")
    calls = pipeline.calls()
    assert [(call.service, call.outcome, call.accepted, call.version) for call in calls] == [
        ("travel", "invalid", True, calls[0].version)
    ] * 2
    assert {tuple(each.role for each in pipeline.find(call.id)[1].messages) for call in calls} == {
        ("system", "user", "call", "result")
    }


def test_the_collectors_length_prefixed_protobuf(run_import):
    bodies = [request(execution(new_trace(), "book", {})).SerializeToString() for _ in range(2)]
    printed, faults = run_import(b"".join(len(body).to_bytes(4) + body for body in bodies))
    assert (printed.split()[1], faults) == ("2", [])


def test_the_command_reads_otlp_files_and_its_status_tells_of_a_missing_one(settings, pipeline, tmp_path):
    stacks = ("openai-otel-logs", "vercel-ai")
    files = [path for stack in stacks for path in (FOLDER / stack).glob("*.gz")]
    done = Product(tmp_path, database_url=settings.database_url).attempt("import", *files, tmp_path / "absent.json")
    assert (done.returncode, done.stderr) == (1, f"{tmp_path}/absent.json: No such file or directory\n")
    assert {(call.call_id, call.outcome) for call in pipeline.calls()} == {
        (call["call_id"], call["outcome"]) for stack in stacks for call in expected(stack)["calls"]
    }


def test_register_and_reanalyse_reach_stored_calls(settings, pipeline, tmp_path, run_import):
    run_import(lines(transcript(1)))
    definition = {"name": "book", "inputSchema": {"type": "object", "properties": {"city": {"maxLength": 9}}}}

    def run(*arguments):
        (tmp_path / "tools.json").write_text(json.dumps(definition))
        return CliRunner().invoke(build_app(), arguments, env={"TOOLWATCH_DATABASE_URL": settings.database_url}).output

    assert run("register", str(tmp_path / "tools.json")) == "Registered 1 tool, and analysed 1 stored trace again.\n"
    definition["inputSchema"]["properties"]["city"]["maxLength"] = 3
    run("register", str(tmp_path / "tools.json"))
    assert [call.outcome for call in pipeline.calls()] == ["ok"]
    assert run("reanalyse") == "Analysed 1 trace.\n"
    assert [call.outcome for call in pipeline.calls()] == ["invalid"]
