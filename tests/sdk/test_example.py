"""The SDK's example, run as a program against a scripted model and the real product."""

import json
import os
import subprocess
import sys
from pathlib import Path
from runpy import run_path

import pytest
from fastapi import FastAPI
from typer.testing import CliRunner

from tests.support.product import Product, http
from tests.support.servers import serving
from toolwatch.cli.main import build_app

EXAMPLE = Path(__file__).parents[2] / "sdk" / "examples" / "scheduling_agent.py"
TURNS = ["Book Oak on 3 April 2031 for 1h30", "Thanks! Same again, for the other team."]
BOOKING = {"date": "2031-04-03", "duration_minutes": 90, "room": "oak"}
CORRECTIONS = {"date": "2031-04-03", "duration_minutes": 90}

WITH_INSTRUMENTED_CLIENT = """
import runpy, sys
from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor
OpenAIInstrumentor().instrument()
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


def next_move(messages):
    """A model that slips, and mends only what the tool's answer names."""
    if messages[-1]["role"] == "user":
        first = messages[-1]["content"] == TURNS[0]
        return (
            ("book_meeting", BOOKING | {"date": "03/04", "duration_minutes": "1h30"})
            if first
            else ("book_room", BOOKING)
        )
    result, sent = json.loads(messages[-1]["content"]), messages[-2]["tool_calls"][0]["function"]
    if result["success"]:
        return "Booked."
    arguments, error = json.loads(sent["arguments"]), result["error"]
    if error["code"] == "unknown_tool":
        return result["suggestion"].partition(": ")[2].split(",")[0].rstrip("."), arguments
    if error["details"]:
        return sent["name"], arguments | {detail["field"]: CORRECTIONS[detail["field"]] for detail in error["details"]}
    return error["message"]


def scripted_model():
    app = FastAPI()

    @app.post("/v1/chat/completions")
    def complete(request: dict):
        move, number = next_move(request["messages"]), len(request["messages"])
        if isinstance(move, str):
            choice = {"message": {"role": "assistant", "content": move}, "finish_reason": "stop"}
        else:
            function = {"name": move[0], "arguments": json.dumps(move[1])}
            calls = [{"id": f"call_{number}", "type": "function", "function": function}]
            choice = {"message": {"role": "assistant", "tool_calls": calls}, "finish_reason": "tool_calls"}
        return {
            "id": f"chat_{number}",
            "object": "chat.completion",
            "model": "scripted",
            "choices": [choice | {"index": 0}],
        }

    return app


@pytest.fixture(scope="module")
def product(new_database, tmp_path_factory):
    with Product(tmp_path_factory.mktemp("data"), database_url=new_database(), workers=1).running() as product:
        yield product


def stored_calls(product):
    return [json.loads(line) for line in http.get(f"{product.url}/api/v1/calls/export").raise_for_status().iter_lines()]


def run_example(product, *, instrumented=False, capture="SPAN_ONLY"):
    """Return the calls that it added."""
    before = {call["id"] for call in stored_calls(product)}
    with serving(scripted_model()) as model_url:
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith(("OTEL_", "OPENAI_"))
        } | {
            "OPENAI_BASE_URL": f"{model_url}/v1",
            "OPENAI_API_KEY": "unused",
            "OTEL_EXPORTER_OTLP_ENDPOINT": product.otlp_url,
            "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": capture,
            "no_proxy": "*",
        }
        wrapper = ["-c", WITH_INSTRUMENTED_CLIENT] if instrumented else []
        command = [sys.executable, *wrapper, EXAMPLE, "--model", "scripted", *TURNS]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert (done.stderr, done.stdout.splitlines()) == ("", ["Booked.", "The oak room is taken that day."])
    product.settle()
    return [call for call in stored_calls(product) if call["id"] not in before]


OUTCOMES = [
    ("book_meeting", "invalid"),
    ("book_meeting", "ok"),
    ("book_room", "unknown_tool"),
]


@pytest.mark.parametrize("instrumented", [False, True])
def test_each_call_shows_once_with_its_outcome_parameters_and_user_text(product, instrumented):
    calls = run_example(product, instrumented=instrumented)
    assert [(call["tool"], call["outcome"]) for call in calls] == [*OUTCOMES, ("book_meeting", "invalid")]
    assert [(error["parameter"], error["rule"]) for error in calls[-1]["errors"]] == [("room", "semantic")]
    refused, booked = calls[:2]
    faults = {(error["parameter"], error["rule"]) for error in refused["errors"]}
    assert faults == {("date", "format"), ("duration_minutes", "type")}
    assert (refused["recovery"], refused["accepted"]) == ("fixed", False)
    assert booked["arguments"] == BOOKING
    assert {value["parameter"]: (value["verdict"], value["quote"]) for value in booked["values"]} == {
        "date": ("match", "3 April 2031"),
        "duration_minutes": ("match", "1h30"),
        "room": ("match", "Oak"),
    }
    assert {(call["service"], call["model"], call["conversation"]) for call in calls} == {
        ("scheduling-agent", "scripted", booked["conversation"] or "an id")
    }
    assert booked["gaps"] == []


def test_without_content_the_outcomes_are_still_right(product):
    calls = run_example(product, capture="NO_CONTENT")
    # Only its text shows that the last failure is a business rule's.
    assert [(call["tool"], call["outcome"]) for call in calls] == [*OUTCOMES, ("book_meeting", "error")]
    assert [call["arguments"] for call in calls] == [None] * 4


@pytest.mark.parametrize("provider", ["openai", "openai-responses", "anthropic", "gemini", "mcp"])
def test_its_definitions_pass_lint(provider, tmp_path):
    file = tmp_path / "tools.json"
    file.write_text(json.dumps(run_path(str(EXAMPLE))["tools"].definitions(provider, strict=True)))
    options = ["--provider", provider.partition("-")[0], "--format", "json"]
    linted = CliRunner().invoke(build_app(), ["lint", str(file), *options])
    assert (linted.exit_code, json.loads(linted.stdout)["tools"]) == (0, 2), linted.output
