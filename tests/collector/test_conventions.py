"""Forms that the recordings do not have."""

import pytest

from tests.support.telemetry import SECOND, START, attributes, new_trace, span
from toolwatch.collector.facts import Line
from toolwatch.collector.otlp.decoding import decode
from toolwatch.collector.shapes.messages import read_messages
from toolwatch.core.jsontext import dump

SCHEMA = {"type": "object", "properties": {"seats": {"type": "integer"}}}
ARGUMENTS = '{"seats":"two"}'
OPENAI_CALL = {"id": "c1", "type": "function", "function": {"name": "book", "arguments": ARGUMENTS}}


def assert_read(pipeline):
    (call,) = pipeline.calls()
    assert (call.call_id, call.arguments, call.outcome, call.errors[0].parameter) == (
        "c1",
        ARGUMENTS,
        "invalid",
        "seats",
    )
    assert [message.text for message in pipeline.find(call.id)[1].messages][:2] == ["Two seats", ARGUMENTS]


def test_the_older_flattened_form_of_openllmetry(pipeline):
    trace = new_trace()
    request = {
        "llm.request.type": "chat",
        "gen_ai.prompt.0.role": "user",
        "gen_ai.prompt.0.content": "Two seats",
        "gen_ai.completion.0.finish_reason": "tool_calls",
        "gen_ai.completion.0.tool_calls.0.id": "c1",
        "gen_ai.completion.0.tool_calls.0.name": "book",
        "gen_ai.completion.0.tool_calls.0.arguments": ARGUMENTS,
        "llm.request.functions.0.name": "book",
        "llm.request.functions.0.parameters": SCHEMA,
    }
    run = {
        "traceloop.span.kind": "tool",
        "traceloop.entity.name": "book",
        "traceloop.entity.input": {"args": [], "kwargs": {"seats": "two"}},
        "traceloop.entity.output": '"Booked"',
    }
    pipeline.send(span(trace, request), span(trace, run))
    assert_read(pipeline)


@pytest.mark.parametrize(
    "events",
    [
        {
            "gen_ai.content.prompt": {"gen_ai.prompt": [{"role": "user", "content": "Two seats"}]},
            "gen_ai.content.completion": {"gen_ai.completion": [{"role": "assistant", "tool_calls": [OPENAI_CALL]}]},
        },
        {
            "gen_ai.user.message": {"gen_ai.event.content": {"content": "Two seats"}},
            "gen_ai.choice": {"gen_ai.event.content": {"index": 0, "message": {}, "tool_calls": [OPENAI_CALL]}},
        },
    ],
)
def test_messages_as_span_events(pipeline, events):
    trace, listed = new_trace(), [{"name": name, "attributes": attributes(values)} for name, values in events.items()]
    request = span(trace, {"gen_ai.system": "openai", "gen_ai.request.model": "m"}, events=listed)
    pipeline.send(request, span(trace, {"gen_ai.tool.name": "book", "gen_ai.tool.json_schema": SCHEMA}))
    assert_read(pipeline)


def test_log_records_that_share_a_timestamp_and_a_span_keep_their_order(pipeline):
    error = "Invalid input: seats must be an integer"
    turns = [
        [("user.message", {"content": "Two seats"}), ("choice", {"message": {"tool_calls": [OPENAI_CALL]}})],
        [
            ("user.message", {"content": "Two seats"}),
            ("assistant.message", {"tool_calls": [OPENAI_CALL]}),
            ("tool.message", {"id": "c1", "content": f"Error: {error}"}),
            ("choice", {"message": {"content": "Sorry"}}),
        ],
    ]
    ids = {"traceId": new_trace().hex(), "spanId": "0123456789abcdef"}
    records = [
        {
            **ids,
            "observedTimeUnixNano": START + number * SECOND,
            "attributes": [{"key": "event.name", "value": {"stringValue": f"gen_ai.{name}"}}],
            "body": {"stringValue": dump(body)},
        }
        for number, turn in enumerate(turns)
        for name, body in turn
    ]
    body = dump({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}).encode()
    pipeline.receiver.receive("logs", decode("logs", body, is_json=True))
    assert_read(pipeline)


SHAPES = {
    "OpenAI chat": [
        {"role": "user", "content": [{"type": "text", "text": "Two seats"}]},
        {"role": "assistant", "content": None, "tool_calls": [OPENAI_CALL]},
        {"role": "tool", "tool_call_id": "c1", "content": [{"type": "text", "text": "No"}], "is_error": True},
    ],
    "OpenAI Responses": [
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Two seats"}]},
        {"type": "reasoning", "id": "rs_1", "content": [{"type": "reasoning_text", "text": "Hm"}]},
        {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "book", "arguments": ARGUMENTS},
        {"type": "function_call_output", "call_id": "c1", "output": "No", "is_error": True},
    ],
    "Anthropic": [
        {"role": "user", "content": "Two seats"},
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "Hm"},
                {"type": "tool_use", "id": "c1", "name": "book", "input": {"seats": "two"}},
            ],
        },
        {
            "role": "user",
            "content": [
                {
                    "type": "tool_result",
                    "tool_use_id": "c1",
                    "content": [{"type": "text", "text": "No"}],
                    "is_error": True,
                }
            ],
        },
    ],
    "Vercel": [
        {"role": "user", "content": "Two seats"},
        {
            "role": "assistant",
            "content": [{"type": "tool-call", "toolCallId": "c1", "toolName": "book", "input": {"seats": "two"}}],
        },
        {
            "role": "tool",
            "content": [{"type": "tool-result", "toolCallId": "c1", "output": {"type": "error-text", "value": "No"}}],
        },
    ],
    "LangChain on Anthropic": [
        {"type": "human", "data": {"content": "Two seats"}},
        {
            "type": "ai",
            "content": [{"type": "tool_use", "id": "c1", "name": "book", "input": {"seats": "two"}}],
            "tool_calls": [{"id": "c1", "name": "book", "args": {"seats": "two"}}],
        },
        {
            "lc": 1,
            "id": ["langchain", "ToolMessage"],
            "kwargs": {"content": "No", "tool_call_id": "c1", "status": "error"},
        },
    ],
    "Bedrock": [
        {"role": "user", "content": [{"text": "Two seats"}]},
        {"role": "assistant", "content": [{"toolUse": {"toolUseId": "c1", "name": "book", "input": {"seats": "two"}}}]},
        {
            "role": "user",
            "content": [{"toolResult": {"toolUseId": "c1", "status": "error", "content": [{"text": "No"}]}}],
        },
    ],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_message_reads_the_same(shape):
    wanted = [Line("user", "Two seats"), Line("call", ARGUMENTS, "book", "c1"), Line("result", "No", "", "c1", True)]
    assert read_messages(SHAPES[shape]) == wanted


def test_a_gemini_request_in_camel_case():
    request = {
        "systemInstruction": {"parts": [{"text": "Be kind"}]},
        "contents": [
            {"role": "user", "parts": [{"text": "Two seats"}, {"inlineData": {"mimeType": "image/png"}}]},
            {
                "role": "model",
                "parts": [
                    {"text": "Hm", "thought": True},
                    {"functionCall": {"name": "book", "args": {"seats": "two"}}},
                ],
            },
            {"role": "user", "parts": [{"functionResponse": {"name": "book", "response": {"error": "No"}}}]},
        ],
    }
    assert read_messages(request) == [
        Line("system", "Be kind"),
        Line("user", "Two seats"),
        Line("user", None),
        Line("call", ARGUMENTS, "book"),
        Line("result", '{"error":"No"}', "book"),
    ]
