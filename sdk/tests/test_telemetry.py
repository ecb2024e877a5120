import asyncio
import json
import os
import socket
import subprocess
import sys

import pytest
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans

from toolwatch_sdk import Toolbox, ToolError


def greet(name: str, times: int = 1):
    """Say hello."""
    if times > 5:
        raise (ToolError if times == 6 else RuntimeError)(f"too often for {name}")
    return f"Hello {name}"


def test_a_call_is_a_genai_tool_span_inside_its_turn(tools, exporter):
    tools.tool(greet)
    offered = tools.definitions("openai", strict=True)[0]["function"]
    history = [{"role": "system", "content": "Be kind."}, {"role": "tool", "content": "{}"}]
    with tools.conversation("chat-1", "Greet Ada", history=history, user_id="u1"):
        result = tools.run("greet", '{"name": "Ada"}', call_id="call_1")
    call, turn = exporter.get_finished_spans()
    attributes = dict(call.attributes)
    assert (call.name, call.parent.span_id, call.status.is_unset) == ("execute_tool greet", turn.context.span_id, True)
    assert json.loads(attributes.pop("gen_ai.tool.definitions"))[0]["parameters"] == offered["parameters"]
    assert json.loads(attributes.pop("gen_ai.tool.call.result")) == result
    assert json.loads(attributes.pop("gen_ai.input.messages")) == [
        {"role": "system", "parts": [{"type": "text", "content": "Be kind."}]},
        {"role": "user", "parts": [{"type": "text", "content": "Greet Ada"}]},
    ]
    assert attributes == {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "greet",
        "gen_ai.tool.type": "function",
        "gen_ai.tool.description": "Say hello.",
        "gen_ai.tool.call.id": "call_1",
        "gen_ai.tool.call.arguments": '{"name": "Ada"}',
        "gen_ai.conversation.id": "chat-1",
        "user.id": "u1",
    }


def test_rejected_calls_have_spans_that_can_be_exported(tools, exporter):
    tools.tool(greet)
    with tools.conversation("\ud83d", "\ud83d"):
        for name, arguments in [("greet", "{}"), ("greet", '{"\ud83d'), ("gr\ud83deet", "{}")]:
            tools.run(name, arguments, call_id="\ud83d")
    spans = exporter.get_finished_spans()
    assert [span.attributes["error.type"] for span in spans[:3]] == [
        "invalid_arguments",
        "invalid_json",
        "unknown_tool",
    ]
    encoded = encode_spans(spans).resource_spans[0].scope_spans[0].spans
    assert [len(span.attributes) for span in encoded] == [len(span.attributes) for span in spans]


def test_conversations_that_overlap_keep_their_own_ids(tools, exporter):
    tools.tool(greet)

    async def chat(name):
        with tools.conversation(name):
            await asyncio.sleep(0)
            await tools.arun("greet", {"name": name}, call_id=name)

    async def both():
        await asyncio.gather(chat("a"), chat("b"))

    asyncio.run(both())
    calls = [span.attributes for span in exporter.get_finished_spans() if span.parent]
    assert {(call["gen_ai.tool.call.id"], call["gen_ai.conversation.id"]) for call in calls} == {("a", "a"), ("b", "b")}


@pytest.mark.parametrize(("option", "variable"), [(False, "SPAN_ONLY"), (None, "NO_CONTENT")])
def test_content_capture_can_be_switched_off(provider, exporter, monkeypatch, option, variable):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", variable)
    tools = Toolbox(capture_content=option, tracer_provider=provider)
    tools.tool(greet)
    with pytest.raises(KeyError), tools.conversation("chat-1", "Greet Lovelace"):
        for times in (1, 6, 7, "Lovelace"):
            tools.run("greet", {"name": "Lovelace", "times": times, **({"Lovelace": 1} if times == "Lovelace" else {})})
        raise KeyError("Lovelace")
    spans = exporter.get_finished_spans()
    assert len(spans) == 5
    assert "Lovelace" not in "".join(span.to_json() for span in spans)


def test_tools_go_on_while_the_collector_hangs():
    program = """
import os, sys
from toolwatch_sdk import Toolbox, setup_tracing
tools = Toolbox()
tools.tool(lambda: 1, name="one")
setup_tracing("agent", endpoint=sys.argv[1])
tools.run("one")
input()
print(sum(tools.run("one")["data"] for _ in range(300)), flush=True)
os._exit(0)
"""
    settings = {"OTEL_BSP_SCHEDULE_DELAY": "1", "OTEL_BSP_MAX_QUEUE_SIZE": "20", "OTEL_EXPORTER_OTLP_TIMEOUT": "3600"}
    environment = os.environ | settings | {"OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "10", "no_proxy": "*"}
    with socket.create_server(("127.0.0.1", 0)) as collector:
        collector.settimeout(60)
        command = [sys.executable, "-c", program, f"http://127.0.0.1:{collector.getsockname()[1]}"]
        agent = subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        try:
            with collector.accept()[0] as unanswered:
                assert unanswered.recv(100).startswith(b"POST /v1/traces")
                assert agent.communicate("\n", timeout=60)[0] == "300\n"
        finally:
            agent.kill()
