"""Calls that a person declined, and calls that the model's provider refused."""

import pytest

from tests.support.judging import called, faults, judged, played, tool

PRUNE = tool("prune_tree", required=["tree"], tree="string", timeout="integer", cut="string")

DECLINES = [
    "The user doesn't want to proceed with this tool use. The tool use was rejected.",
    "[Request interrupted by user for tool use]",
    "This tool call was rejected by the user and not executed. NOT a tool or system failure.",
    "exec command rejected by user",
    "patch rejected by user",
    {"error": "[Operation Cancelled] Reason: User did not allow tool call"},
    "User rejected the tool call for `prune_tree` with reason: the tree must stay",
    "Tool execution was not approved.",
    "The tool call was denied.",
    {"error": "This tool call is rejected."},
    "Tool execution denied.",
    {"type": "execution-denied", "reason": "not today"},
    "Error: Tool call invocation was rejected by user.",
    "Function call was rejected by the user",
    "The user denied this operation.",
    "Error: The user rejected permission to use this specific tool call.",
    "The user chose to skip the tool call, they want to proceed without running it",
    {"content": [{"type": "text", "text": "The user has declined to run this tool."}]},
]


@pytest.mark.parametrize("answer", DECLINES, ids=lambda answer: str(answer)[:50])
@pytest.mark.parametrize("failed", [True, False])
def test_a_declined_call_neither_ran_nor_failed(answer, failed):
    call = judged(PRUNE, {"tree": "oak"}, answer, failed=failed)
    assert (call.outcome, call.failure, call.ran) == ("unknown", None, False)


def test_a_decline_may_be_raised():
    call = judged(PRUNE, {"tree": "oak"}, failed=True, exception="RejectedError: The user denied this operation.")
    assert call.outcome == "unknown"


def test_a_declined_call_is_not_replaced_by_the_next():
    declined = called("delete_file", {"path": "notes.txt"}, "The tool call was denied.", failed=True)
    played("Tidy up.", declined, called("remove_file", {"path": "notes.txt"}, "Removed."))
    assert (declined.replaced_by, declined.recovery) == (None, None)


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ("The user declined the invitation.", "ok"),
        ({"id": 7, "note": "User cancelled the operation"}, "ok"),
        ("09:14 command rejected by user\n09:15 command accepted", "ok"),
        ("Error: operation declined by user's bank", "error"),
        ("Error: Tool execution denied: permission denied for this role", "error"),
        ("Error: Tool call rejected: tree is required", "invalid"),
    ],
)
def test_other_refusals_are_no_declines(answer, outcome):
    assert judged(PRUNE, {"tree": "oak"}, answer).outcome == outcome


def mismatch(errors):
    return f"tool call validation failed: parameters for tool prune_tree did not match schema: errors: [{errors}]"


def as_sent(message):
    """The text of the exception that a Python client raises for Groq's answer."""
    written = '{"name": "prune_tree", "arguments": {"tree": "invalid response: missing field `x`"}}'
    body = {"message": message, "param": "", "code": "tool_use_failed", "failed_generation": written}
    return f"Error code: 400 - { {'error': body} }"


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        ("missing properties: 'tree'", [("tree", "required")]),
        ("missing properties: 'cut', 'tree'", [("cut", "required"), ("tree", "required")]),
        ("additionalProperties 'saw' not allowed", [("saw", "additionalProperties")]),
        ("`/timeout`: must be >= 1 but found 0", [("timeout", "minimum")]),
        ("`/tree`: length must be <= 9, but got 12", [("tree", "maxLength")]),
        (
            '`/cut`: value must be one of "light", "hard", `/tree`: expected string, but got null',
            [("cut", "enum"), ("tree", "type")],
        ),
        ("something new", [("", "semantic")]),
    ],
)
@pytest.mark.parametrize("wrapped", [str, as_sent])
@pytest.mark.parametrize("definition", [PRUNE, "prune_tree"], ids=["schema", "no schema"])
def test_a_providers_refusal_gives_the_parameter(errors, expected, wrapped, definition):
    call = judged(definition, failed=True, exception=wrapped(mismatch(errors)))
    assert (call.outcome, faults(call)) == ("invalid", expected)


@pytest.mark.parametrize(
    "exception",
    [
        as_sent("Failed to call a function. Please adjust your prompt. See 'failed_generation' for more details."),
        as_sent("Failed to parse tool call arguments as JSON"),
        "MALFORMED_FUNCTION_CALL",
        "Malformed function call: print(default_api.prune_tree(timeout=",
        "ModelErrorException: Model produced invalid sequence as part of ToolUse.",
        "malformed_tool_use",
        "error parsing tool call: raw='{\"tree\":', err=unexpected end of JSON input (status code: 500)",
    ],
)
def test_a_call_that_the_provider_could_not_read_is_bad_json(exception):
    assert faults(judged(PRUNE, failed=True, exception=exception)) == [("", "json")]


@pytest.mark.parametrize("wrapped", [str, as_sent])
def test_a_provider_may_refuse_an_invented_name(wrapped):
    refusal = "tool call validation failed: attempted to call tool 'fell_tree' which was not in request.tools"
    assert judged("fell_tree", failed=True, exception=wrapped(refusal)).outcome == "unknown_tool"


@pytest.mark.parametrize("exception", ["Malformed function call: ask(", as_sent(mismatch("missing properties: 'q'"))])
def test_a_refusal_of_a_tools_own_model_request_is_the_tools_error(exception):
    call = judged(PRUNE, {"tree": "oak"}, failed=True, executed=True, exception=exception)
    assert call.outcome == "error"
