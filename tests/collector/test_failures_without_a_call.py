"""Calls that the model wrote as text, that the provider refused, or that the provider ran itself."""

import json

import pytest

from tests.collector.offline import analysed, catalogue, read_facts
from tests.support.telemetry import answers, asks, chat, execution, new_trace, says, span, tool, user
from toolwatch.collector.files.transcripts import read_transcript
from toolwatch.core.jsontext import parse_or_text
from toolwatch.core.settings import Settings

TRACK = tool("track", ["parcel"], parcel={"type": "string"}, carrier={"enum": ["post", "courier"]})
TOOLS = [tool("refund"), TRACK]
QUESTION = user("Where is parcel P-41, for dana@example.com?")
ARGUMENTS = '{"parcel": "P-41"}'
CALL = f'{{"name": "track", "arguments": {ARGUMENTS}}}'
HERMES = f"<tool_call>\n{CALL}\n</tool_call>"


def calls_of(*spans):
    return analysed(read_facts(spans)).calls


def imported(document):
    _, bundle = read_transcript(document, "shop", Settings(), catalogue)
    return analysed(bundle.facts)


def faults(calls):
    return [(call.tool, call.outcome, *((error.parameter, error.rule) for error in call.errors)) for call in calls]


def deepseek(text):
    return text.replace("|", "\N{FULLWIDTH VERTICAL LINE}").replace("_", "\N{LOWER ONE EIGHTH BLOCK}")


WRITTEN = [
    HERMES,
    f"I'll look that up for you.\n{HERMES}",
    f"<think>An example would help.</think>\n{HERMES}",
    f"{HERMES}\nYour parcel is in Leeds.",
    "<tool_call>\n<function=track>\n<parameter=parcel>\nP-41\n</parameter>\n</function>\n</tool_call>",
    "<tool_call>track\n<arg_key>parcel</arg_key>\n<arg_value>P-41</arg_value>\n</tool_call>",
    f"<function=track>{ARGUMENTS}</function>",
    f'<|python_tag|>{{"type": "function", "name": "track", "parameters": {ARGUMENTS}}}<|eom_id|>',
    '[track(parcel="P-41")]',
    '<|python_start|>track(parcel="P-41")<|python_end|>',
    '```tool_code\nprint(default_api.track(parcel="P-41"))\n```',
    f"[TOOL_CALLS][{CALL}]",
    f"[TOOL_CALLS]track[ARGS]{ARGUMENTS}",
    deepseek(f"<|tool_calls_begin|><|tool_call_begin|>function<|tool_sep|>track\n```json\n{ARGUMENTS}\n```"),
    deepseek(f"<|tool_call_begin|>track<|tool_sep|>{ARGUMENTS}<|tool_call_end|>"),
    f"<|tool_call_begin|>functions.track:0<|tool_call_argument_begin|>{ARGUMENTS}<|tool_call_end|>",
    f"<|channel|>commentary to=functions.track <|constrain|>json<|message|>{ARGUMENTS}<|call|>",
    '<function_calls>\n<invoke name="track">\n<parameter name="parcel">P-41</parameter>\n</invoke>\n</function_calls>',
    CALL,
    f"Let me check.\n```json\n{CALL}\n```\nOne moment, please.",
    json.dumps({"tool_calls": [{"type": "function", "function": {"name": "track", "arguments": ARGUMENTS}}]}),
    f'{{"action": "track", "action_input": {ARGUMENTS}}}',
]


@pytest.mark.parametrize("text", WRITTEN)
def test_a_call_written_as_text_is_invalid(text):
    live = calls_of(chat(new_trace(), [QUESTION], says(text), TOOLS))
    for calls in (live, imported({"messages": [QUESTION, says(text)], "tools": TOOLS}).calls):
        assert faults(calls) == [("track", "invalid", ("", "text"))]
        assert parse_or_text(calls[0].arguments) == {"parcel": "P-41"}


@pytest.mark.parametrize(
    "text",
    [
        f"For example:\n{HERMES}",
        f"A call looks like this:\n```json\n{CALL}\n```",
        f"You can call it with\n```\n{HERMES}\n```",
        f"```json\n{CALL}\n```\nThe name picks the tool and the rest is its input.",
        f"The markup `<tool_call>{CALL}</tool_call>`",
        f"From the ticket:\n> {CALL}",
        f"I called {CALL}",
        f"<think>{HERMES}</think>Which parcel?",
        HERMES.replace("track", "locate"),
        json.dumps(TRACK),
        '{"name": "track", "length": 400}',
        "I can track(parcel) for you.",
        "[track(parcel=...)]",
        '{"name": ' * 5000,
    ],
    ids=lambda text: text[:30],
)
def test_text_that_quotes_explains_or_names_no_tool_on_offer_is_no_call(text):
    assert calls_of(chat(new_trace(), [QUESTION], says(text), TOOLS)) == []
    assert imported({"messages": [QUESTION, says(text)], "tools": TOOLS}).calls == []


def test_a_call_that_the_user_asked_to_see_is_no_call():
    assert calls_of(chat(new_trace(), [user("Show me the JSON, but don't run it.")], says(CALL), TOOLS)) == []


def test_a_written_call_counts_once_and_is_fixed_by_a_real_one():
    trace, retry = new_trace(), asks(("c1", "track", {"parcel": "P-41"}))
    calls = calls_of(
        chat(trace, [QUESTION], says(HERMES), TOOLS),
        chat(trace, [QUESTION, says(HERMES), user("Use the tool.")], retry, TOOLS),
        execution(trace, "track", {"parcel": "P-41"}),
    )
    assert [(call.outcome, call.recovery) for call in calls] == [("invalid", "fixed"), ("ok", None)]


TOLD = [
    [says(HERMES), user("<tool_response>\nIn Leeds\n</tool_response>")],
    [says(HERMES), {"role": "tool", "content": "In Leeds"}],
    [asks(("call_0123456789abcdef", "track", {"parcel": "P-41"})), answers(("call_0123456789abcdef", "In Leeds"))],
]


@pytest.mark.parametrize("told", TOLD)
@pytest.mark.parametrize("is_one_trace", [True, False])
def test_a_written_call_that_the_framework_answered_is_an_ordinary_call(pipeline, told, is_one_trace):
    trace = new_trace()
    pipeline.send(chat(trace, [QUESTION], says(HERMES), TOOLS))
    assert faults(pipeline.calls()) == [("track", "invalid", ("", "text"))]
    pipeline.send(chat(trace if is_one_trace else new_trace(), [QUESTION, *told], says("In Leeds."), TOOLS))
    assert faults(pipeline.calls()) == [("track", "ok")]
    assert faults(imported({"messages": [QUESTION, *told], "tools": TOOLS}).calls) == [("track", "ok")]


def test_a_written_call_that_the_framework_parsed_or_ran_is_an_ordinary_call():
    trace = new_trace()
    ran = chat(trace, [QUESTION], says(HERMES), TOOLS), execution(trace, "track", {"parcel": "P-41"})
    assert faults(calls_of(*ran)) == [("track", "ok")]
    outer = chat(trace, [QUESTION], asks(("c1", "track", {"parcel": "P-41"})), TOOLS)
    assert faults(calls_of(outer, chat(trace, [QUESTION], says(HERMES), TOOLS, parent=outer))) == [("track", "unknown")]


def test_a_secret_in_a_written_call_is_masked(pipeline):
    text = "<function=track>\n<parameter=password>\nhunter2-hunter2\n</parameter>\n</function>"
    pipeline.send(chat(new_trace(), [QUESTION], says(text), TOOLS))
    (call,) = pipeline.calls()
    assert "hunter2" not in call.arguments


def groq(message, generation):
    return f"Error code: 400 - { ({'error': {'message': message, 'failed_generation': generation}}) }"


DEFINITION = ("track", "invalid", ("", "definition"))
ERRORS = [
    (
        "tool call validation failed: parameters for tool track did not match schema: "
        "errors: [missing properties: 'parcel']",
        [("track", "invalid", ("parcel", "required"))],
    ),
    (
        groq("Failed to call a function. Please adjust your prompt.", f"<function=track{ARGUMENTS}</function>"),
        [("track", "invalid", ("", "json"))],
    ),
    (
        "tool call validation failed: attempted to call tool 'search' which was not in request.tools",
        [("search", "unknown_tool")],
    ),
    ("Model produced invalid sequence as part of ToolUse.", [("(unnamed)", "invalid", ("", "json"))]),
    (
        "Invalid schema for function 'track': In context=('properties', 'ids'), array schema missing items.",
        [DEFINITION],
    ),
    ("Invalid 'tools[1].function.name': string does not match pattern.", [DEFINITION]),
    ("tools.1.custom.input_schema: JSON schema is invalid.", [DEFINITION]),
    ("* GenerateContentRequest.tools[0].function_declarations[1].parameters.items: missing field.", [DEFINITION]),
    ("The value at toolConfig.tools.1.toolSpec.inputSchema.json.type must be one of: object.", [DEFINITION]),
    ("Invalid schema for response_format 'answer'", []),
    ("Error code: 429 - Rate limit reached", []),
]


@pytest.mark.parametrize(("error", "expected"), ERRORS)
def test_a_providers_refusal_is_a_call_of_the_tool_that_it_names(error, expected):
    assert faults(calls_of(chat(new_trace(), [QUESTION], "[]", TOOLS, error=error))) == expected
    assert faults(imported({"messages": [QUESTION], "tools": TOOLS, "error": error}).calls) == expected


def test_a_refused_call_does_not_take_the_run_of_its_retry():
    trace = new_trace()
    refused = chat(trace, [QUESTION], "[]", TOOLS, error=ERRORS[0][0])
    assert [call.outcome for call in calls_of(refused, execution(trace, "track", None))] == ["invalid", "ok"]


def test_a_tool_that_passes_on_its_own_providers_refusal_is_not_blamed_for_its_definition():
    messages = [QUESTION, asks(("c1", "refund", {})), answers(("c1", "Error: Invalid schema for function 'other'"))]
    (call,) = imported({"messages": messages, "tools": TOOLS}).calls
    assert "definition" not in [error.rule for error in call.errors]


def test_a_call_that_the_provider_reports_as_malformed_is_invalid():
    reason = {"gen_ai.response.finish_reasons": ["malformed_function_call"]}
    malformed = [("track", "invalid", ("", "json"))]
    assert faults(calls_of(chat(new_trace(), [QUESTION], "[]", [TRACK], reason))) == malformed
    assert faults(calls_of(chat(new_trace(), [QUESTION], says("Looking."), [TRACK], reason))) == malformed
    detail = "Malformed function call: print(default_api.track(parcel=P-41"
    response = {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL", "finishMessage": detail}]}
    assert faults(imported({"contents": [QUESTION], "tools": TOOLS, "response": response}).calls) == malformed
    assert (
        faults(calls_of(span(new_trace(), {"openinference.span.kind": "LLM", "output.value": response}))) == malformed
    )


def searched(content):
    use = {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {"query": "P-41"}}
    return {"role": "assistant", "content": [use, {"type": "web_search_tool_result", "tool_use_id": "s1", **content}]}


FAILED_SEARCH = ("web_search", "invalid", ("", "hosted"))
MCP_CALL = {"type": "mcp_call", "id": "m1", "name": "ask_wiki", "arguments": "{}"}


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (searched({"content": {"type": "web_search_tool_result_error", "error_code": "unavailable"}}), FAILED_SEARCH),
        (searched({"content": [{"type": "web_search_result", "title": "P-41"}]}), ("web_search", "ok")),
        ({"type": "web_search_call", "id": "w1", "status": "failed"}, FAILED_SEARCH),
        ({"type": "web_search_call", "id": "w1", "status": "completed"}, ("web_search", "ok")),
        (MCP_CALL | {"error": "The server closed the connection"}, ("ask_wiki", "invalid", ("", "hosted"))),
        (MCP_CALL | {"error": None, "output": "A page"}, ("ask_wiki", "ok")),
    ],
)
def test_a_hosted_tools_call_counts_once_and_is_invalid_if_it_failed(reply, expected):
    trace = new_trace()
    first = chat(trace, [QUESTION], reply, TOOLS)
    assert faults(calls_of(first, chat(trace, [QUESTION, reply, user("Thanks")], says("Bye"), TOOLS))) == [expected]
    assert faults(imported({"messages": [QUESTION, reply], "tools": TOOLS}).calls) == [expected]


BEDROCK = {
    "modelId": "model-1",
    "system": [{"text": "Be brief."}],
    "toolConfig": {"tools": [{"toolSpec": {"name": "track", "inputSchema": {"json": TRACK["parameters"]}}}]},
    "messages": [{"role": "user", "content": [{"text": "Where is it?"}]}],
    "output": {
        "message": {"role": "assistant", "content": [{"toolUse": {"toolUseId": "t1", "name": "track", "input": {}}}]}
    },
}
GEMINI = {
    "model": "model-1",
    "systemInstruction": {"role": "user", "parts": [{"text": "Be brief."}]},
    "tools": [{"functionDeclarations": [TRACK]}],
    "toolConfig": {"functionCallingConfig": {"mode": "AUTO"}},
    "contents": [
        {"parts": [{"text": "Where is it?"}]},
        {"role": "model", "parts": [{"functionCall": {"name": "track", "args": {}}}]},
    ],
}
GEMINI_SDK = {
    "model": "model-1",
    "contents": GEMINI["contents"],
    "config": {"system_instruction": "Be brief.", "tools": [{"function_declarations": [TRACK]}]},
}


def test_a_response_that_the_messages_already_hold_is_not_read_again():
    document = BEDROCK | {"messages": [*BEDROCK["messages"], BEDROCK["output"]["message"]]}
    assert len(imported(document).calls) == 1


@pytest.mark.parametrize("document", [BEDROCK, GEMINI, GEMINI_SDK])
def test_bedrock_and_gemini_transcripts_import_with_their_tools_and_system_prompts(document):
    trace = imported(document)
    said = [(message.role, message.text) for message in trace.messages]
    assert said == [("system", "Be brief."), ("user", "Where is it?"), ("call", "{}")]
    assert faults(trace.calls) == [("track", "invalid", ("parcel", "required"))]
    assert trace.calls[0].model == "model-1"
