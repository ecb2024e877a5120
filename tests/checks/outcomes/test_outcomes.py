import json

import pytest

from tests.support.judging import called, faults, judged, tool
from toolwatch.core.checks.outcomes import set_outcome

SHIP = tool(
    "ship_freight",
    "Book freight on a ship.",
    ["port"],
    port="string",
    crates={"type": "integer", "maximum": 40},
    tags="array",
    load_date="string",
    unload_date="string",
    timeout="number",
    limit="integer",
    vessel_id="string",
)
SENT = {"port": "Riga", "crates": 3, "load_date": "3 April", "unload_date": "2030-04-01", "vessel_id": "V-17"}
FINE = {"booked": True}


def mcp(text, **more):
    return {"content": [{"type": "text", "text": text}], **more}


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "None",
        "Booked.",
        "No sailings found.",
        {"error": None, "berth": 4},
        {"errors": []},
        {"error": ""},
        {"error": False, "message": "done"},
        {"error": {"code": 0, "message": ""}, "data": [1]},
        {"estimate": 4.2, "error": 0.3},
        {"passed": 10, "error": 2},
        {"success": True, "error": "one crate was relabelled"},
        {"hits": [{"level": "error", "error": "disk full", "success": False}]},
        [{"time": "10:00", "error": "disk full"}, {"time": "10:01", "error": "disk full"}],
        {"id": "job-4", "status": "failed", "error": "out of memory"},
        {"payment": "P-1", "status": "failed", "message": "card declined"},
        {"level": "error", "message": "disk full", "host": "db1"},
        {"valid": False, "errors": ["line 3: unused import"]},
        {"data": {"ship": "Aurora"}, "errors": [{"message": "one field is deprecated"}]},
        {"code": 404, "name": "Area code", "city": "Atlanta"},
        {"status": 200, "message": "OK"},
        {"exit_code": 1, "stdout": "2 tests failed"},
        {"title": "Error: cannot start", "number": 12, "state": "open"},
        mcp("3 berths are free", isError=False),
        "{'error': None, 'berth': 4}",
        "Error handling in Rust is built on the Result type.",
        "Errors: 0, warnings: 2",
        "Error rate: 0.2% over the last hour",
        "ERROR: disk full\n2030-05-06 10:00:01 INFO retrying",
        "2030-05-06 10:00:00 ERROR TimeoutError: upstream timed out",
        "[ERROR] disk full\n[INFO] retrying",
        "Ticket 12: TypeError: x() got an unexpected keyword argument 'port'",
        "Cannot wait to see you!",
        "Passengers must be at the port by noon.",
        "The manual says that ship_freight is a tool for freight.",
        "Invoice 7 is pending approval by finance.",
        {"order": 7, "status": "awaiting approval"},
        json.dumps({"rows": ["error"] * 100_000, "error": None}),
    ],
    ids=lambda answer: str(answer)[:50],
)
def test_results_that_only_talk_about_errors_are_ok(answer):
    call = judged(SHIP, SENT, answer)
    assert (call.outcome, call.errors, call.message) == ("ok", [], None)


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        ({"success": False}, "other"),
        ({"ok": False, "error": "vessel_not_found"}, "not_found"),
        ({"success": False, "error": {"code": "not_found", "message": "No vessel 'V-17'"}}, "not_found"),
        ({"error": "No vessel with id V-17", "vessel_id": "V-17"}, "not_found"),
        ({"error": "Unknown vessel 'V-17'"}, "not_found"),
        ({"error": {"code": "resource_missing", "param": "vessel_id", "message": "No such vessel"}}, "not_found"),
        ({"status": "error", "error_message": "The harbour did not respond within 5s"}, "timeout"),
        ({"status": "error", "message": "Rate limit exceeded"}, "rate_limit"),
        ({"status": "failed", "reason": "crane is broken"}, "other"),
        ({"message": "Not Found", "documentation_url": "https://example.com", "status": "404"}, "not_found"),
        ({"statusCode": 403, "body": "nope"}, "permission"),
        ({"type": "about:blank", "title": "Slow", "status": 429}, "rate_limit"),
        ({"detail": "Not found."}, "not_found"),
        ({"data": None, "errors": [{"message": "Forbidden", "path": ["port"], "locations": []}]}, "permission"),
        ({"errcode": 40001, "errmsg": "请求超时"}, "timeout"),
        ({"errorMessage": "Task timed out after 3.00 seconds", "errorType": "Sandbox.Timedout"}, "timeout"),
        ({"jsonrpc": "2.0", "id": 1, "error": {"code": -32603, "message": "Internal error"}}, "other"),
        ({"result": {"error": "Invalid API key"}}, "permission"),
        ({"result": "Error: no berth is free"}, "other"),
        ([{"error": "quota exhausted"}], "rate_limit"),
        (mcp("the crane is broken", isError=True), "other"),
        (mcp('{"success": false, "error": "deadline exceeded"}'), "timeout"),
        (mcp("x" * 2_000_000, isError=True), "other"),
        ("{'success': False, 'error': {'code': 'forbidden', 'message': \"it's locked\"}}", "permission"),
        ("{'is_error': True, 'at': datetime.date(2030, 5, 6)}", "other"),
        ("meta=None content=[TextContent(type='text', text='Request timed out')] isError=True", "timeout"),
        ('{"error": "the harbour office is clo', "other"),
        ('"Error: access denied"', "permission"),
        ("httpx.ReadTimeout: The read operation timed out", "timeout"),
        ("Error: connect ECONNREFUSED 10.0.0.1 port 443", "other"),
        ("Error: getaddrinfo ENOTFOUND harbour.example", "other"),
        ("Failed to fetch https://example.com/?timeout=5&limit=2 - status code 500", "other"),
        ("503 Service Unavailable", "other"),
        ("Vessel V-17 does not exist", "not_found"),
        ("<tool_use_error>Permission denied</tool_use_error>", "permission"),
        ("java.net.SocketTimeoutException: Read timed out\n\tat Harbour.call(Harbour.java:4)", "timeout"),
        ("Error: HARBOUR_TOKEN is required", "other"),
        # Faults inside the tool
        ("KeyError: 'vessel_id'", "other"),
        ("OperationalError: no such column: load_date", "other"),
        ("JSONDecodeError: Expecting value: line 1 column 1 (char 0)", "other"),
        ("TypeError: connect() missing 1 required positional argument: 'host'", "other"),
        ("TypeError: connect() got an unexpected keyword argument 'ssl'", "other"),
        ("ValueError: invalid literal for int() with base 10: 'n/a'", "other"),
        (
            "1 validation error for Berth\ndepth\n  Field required [type=missing, input_value={}, input_type=dict]",
            "other",
        ),
        ("1 validation error for ShipResponse\nport\n  Field required [type=missing]", "other"),
        ("Error: Output validation error: 'port' is a required property", "other"),
        ('Traceback (most recent call last):\n  File "a.py", line 1\n    get(timeout=3)\nOSError: disk full', "other"),
    ],
    ids=lambda value: str(value)[:50],
)
@pytest.mark.parametrize("ship", [SHIP, SHIP.name], ids=["schema", "no schema"])
def test_failures_returned_as_results_are_sorted_and_blame_no_argument(ship, answer, kind):
    call = judged(ship, SENT, answer)
    if ship is not SHIP and "for Berth" in str(answer):
        assert call.outcome == "invalid"  # only a schema shows that `depth` is no parameter
        return
    assert (call.outcome, call.failure, call.errors) == ("error", kind, [])
    assert 0 < len(call.message) <= 500


@pytest.mark.parametrize(
    ("answer", "parameters"),
    [
        ("time data '3 April' does not match format '%Y-%m-%d'", ["load_date"]),
        ("ValueError: Invalid isoformat string: '3 April'", ["load_date"]),
        ('Error: parsing time "3 April" as "2006-01-02": cannot parse "3 April" as "2006"', ["load_date"]),
        ("ParserError: Unknown string format: 3 April", ["load_date"]),
        ("Error: could not understand '3 April'", ["load_date"]),
        ("Text '3 April' could not be parsed at index 0", ["load_date"]),
        ("unload_date must not be before load_date", ["unload_date"]),
        ("Error: The unload date must be after the load date.", ["unload_date"]),
        ("ValueError: unloadDate precedes loadDate", ["unload_date"]),
        ("Fehler: unload_date liegt vor load_date", ["unload_date"]),
        ("Error: load_date and unload_date must be in the same month", ["load_date", "unload_date"]),
        ("crates must be even; port is not supported", ["crates", "port"]),
        ("Invalid port 'Riga'. Choose a port with a crane.", ["port"]),
        ("Error: Unknown port 'Riga'", ["port"]),
        ("ValueError: timeout must be given for crates", ["timeout"]),
        ("Missing required parameter: limit", ["limit"]),
        ("Error: Argument limit is required", ["limit"]),
        ({"error": "invalid arguments", "details": [{"field": "crates", "problem": "not found in stock"}]}, ["crates"]),
        ({"success": False, "error": {"code": "bad_range", "message": "unload_date is too early"}}, ["unload_date"]),
        ({"success": False, "error": {"field": "port", "message": "is frozen over"}}, ["port"]),
        ({"error": {"type": "invalid_request_error", "param": "crates", "message": "Too many"}}, ["crates"]),
        ({"message": "The given data was invalid.", "errors": {"port": ["The port is closed."]}}, ["port"]),
        ({"status": 400, "title": "Bad", "errors": {"LoadDate": ["The value is not valid."]}}, ["load_date"]),
        ({"status": 400, "title": "Bad", "invalid-params": [{"name": "crates", "reason": "is odd"}]}, ["crates"]),
        ({"errors": [{"source": {"pointer": "/data/attributes/port"}, "detail": "is closed"}]}, ["port"]),
        ({"statusCode": 400, "message": ["crates must be even"], "error": "Bad Request"}, ["crates"]),
        ({"error": {"code": 400, "details": [{"fieldViolations": [{"field": "port", "description": "?"}]}]}}, ["port"]),
        ('Error code: 422 - {"errors": [{"field": "port", "code": "invalid"}]}', ["port"]),
        ("Key: 'Freight.Crates' Error:Field validation for 'Crates' failed on the 'min' tag", ["crates"]),
        ("Error: unknown variant `Riga`, expected one of `Oslo`, `Kiel`", ["port"]),
        ("Error: missing field `limit` at line 1 column 9", ["limit"]),
        ("The JSON value could not be converted to System.DateTime. Path: $.load_date | LineNumber: 0", ["load_date"]),
        ("ArgumentError: missing keywords: :limit, :tags", ["limit", "tags"]),
        ("ship_freight() missing 2 required positional arguments: 'limit' and 'tags'", ["limit", "tags"]),
        ("1 validation error for Ship\nport\n  too far north (type=value_error)", ["port"]),
        (
            "1 validation error for Ship\ncrates.constrained-int\n  Too few [type=greater_than, input_value=3]",
            ["crates"],
        ),
        (
            "1 validation error for Ship\n  Value error, unload_date is before load_date [type=value_error, "
            "input_value={'port': 'Riga'}, input_type=dict]",
            ["unload_date"],
        ),
        ("Error: Argument parsing failed.", [""]),
    ],
    ids=lambda value: str(value)[:50],
)
@pytest.mark.parametrize("ship", [SHIP, SHIP.name], ids=["schema", "no schema"])
def test_a_rejection_blames_the_parameter_it_names_or_the_value_it_quotes(ship, answer, parameters):
    call = judged(ship, SENT, answer, failed=True)
    assert (call.outcome, call.accepted) == ("invalid", False)
    assert sorted(error.parameter for error in call.errors) == parameters


@pytest.mark.parametrize(
    ("arguments", "answer", "expected"),
    [
        ({"port": "Riga", "tags": '["a"]'}, "Error: bad input", [("tags", "type")]),
        ({"port": "Riga", "crates": None}, "Error: bad input", [("crates", "type")]),
        ({"_": {"port": "Riga"}}, "Error: 'port' is a required property", [("port", "required")]),
        ({"port": "Riga", "x": 1}, "params must NOT have additional properties", [("x", "additionalProperties")]),
        (
            {"port": "Riga", "limit": "9"},
            "json: cannot unmarshal string into Go struct field Params.limit of type int",
            [("limit", "type")],
        ),
        ({"port": "Riga", "limit": "9"}, "Invalid arguments: '9' is not of type 'integer'", [("limit", "type")]),
        ({"port": "Riga", "limit": "9"}, "Error: port is not supported", [("port", "semantic")]),
        (
            {"port": "Riga", "load_date": "1 May"},
            "time data '1 May' does not match format '%Y'",
            [("load_date", "semantic")],
        ),
        ({}, "Invalid input for tool ship_freight: JSON parsing failed: Text: {", [("", "json")]),
        ({"INVALID_JSON": "{"}, [{"type": "json_invalid", "loc": [], "msg": "Invalid JSON"}], [("", "json")]),
    ],
)
def test_the_schema_and_the_rejection_are_read_together(arguments, answer, expected):
    assert faults(judged(SHIP, arguments, answer, failed=True)) == expected


def test_a_quoted_value_that_two_parameters_hold_blames_the_one_that_breaks_the_schema():
    call = judged(SHIP, {"port": "Riga", "crates": 99, "limit": 99}, "Error: 99 is greater than the maximum of 40")
    assert faults(call) == [("crates", "maximum")]


def test_a_format_that_validators_dispute_explains_a_bare_rejection():
    sail, sent = tool("sail", day={"format": "date"}), {"day": "2030-05-06T00:00:00Z"}
    assert faults(judged(sail, sent, {"error": "Bad request"})) == [("day", "format")]
    assert faults(judged(sail, sent, "Error: the crane is broken")) == []
    assert faults(judged(sail, sent, FINE)) == []


def test_advice_after_a_rejection_blames_nothing_more():
    call = judged(SHIP, SENT, "Invalid arguments: crates must be even. Ask the port for a valid count.")
    assert faults(call) == [("crates", "semantic")]


def test_a_name_is_no_evidence_of_how_its_tool_failed():
    assert judged("set_timeout", {}, "Error calling tool 'set_timeout': disk full").failure == "other"
    text = "1 validation error for save_settings\ntheme\n  Field required [type=missing]"
    assert faults(judged("save_settings", {}, text)) == [("theme", "required")]


def test_what_is_left_over_after_a_date_points_at_the_longer_value():
    arguments = {"port": "Bay :00", "load_date": "2030-05-06 10:00", "unload_date": "2030-05-06 11:00:00"}
    call = judged(SHIP.name, arguments, "ValueError: unconverted data remains: :00")
    assert faults(call) == [("unload_date", "format")]
    assert call.errors[0].value == '"2030-05-06 11:00:00"'


def test_without_a_schema_only_an_unexpected_name_is_undeclared():
    text = "ship_freight() got an unexpected keyword argument 'rush'"
    assert not judged(SHIP.name, {"rush": 1}, text, failed=True).errors[0].declared
    assert judged(SHIP.name, {"rush": 1}, "Error: rush must be true").errors[0].declared


def test_a_tool_that_ran_on_invalid_arguments_accepted_them():
    assert judged(SHIP, {"port": "Riga", "crates": "9"}, FINE).outcome == "ok"
    call = judged(SHIP, {"port": "Riga", "crates": "1h30"}, FINE)
    assert (call.outcome, call.accepted, faults(call)) == ("invalid", True, [("crates", "type")])
    unanswered = judged(SHIP, {"port": "Riga", "crates": "1h30"})
    assert (unanswered.outcome, unanswered.accepted) == ("invalid", False)


@pytest.mark.parametrize(
    ("text", "gaps", "answer", "expected"),
    [
        ('{"id":1}{"id":2}', [], "Error: no", ("invalid", False, [("", "json")])),
        ('{"id":1}{"id":2}', [], "done", ("invalid", True, [("", "json")])),
        ('{"port": "Ri', ["cut"], "done", ("ok", False, [])),
        ("", [], "done", ("ok", False, [])),
    ],
)
def test_arguments_that_do_not_parse(text, gaps, answer, expected):
    call = called(tool("list_ports", region="string"), None, answer, malformed=True)
    call.arguments, call.gaps = text, gaps
    set_outcome(call)
    assert (call.outcome, call.accepted, faults(call)) == expected


@pytest.mark.parametrize(
    ("evidence", "outcome"),
    [
        ({}, "unknown"),
        ({"executed": True}, "ok"),
        ({"executed": True, "failed": True}, "error"),
        ({"executed": True, "failed": True, "error_type": "validation"}, "invalid"),
        ({"executed": True, "failed": True, "exception": "TOOL_ERROR", "result": '{"error": null}'}, "ok"),
        ({"executed": True, "exception": "ConnectionError: retrying", "result": "booked"}, "ok"),
        ({"executed": True, "error_type": "tool_error"}, "error"),
        ({"error_type": "-32602", "exception": "Unknown tool: ship_freight"}, "unknown_tool"),
        ({"error_type": "-32602", "exception": "Invalid params"}, "invalid"),
        ({"error_type": "-32602", "exception": "Resource not found"}, "error"),
        ({"error_type": "-32601", "failed": True}, "unknown_tool"),
        ({"failed": True, "error_type": "langgraph.errors.GraphInterrupt", "exception": "(Interrupt(1),)"}, "unknown"),
        ({"failed": True, "exception": "GraphInterrupt((Interrupt(value='Ship it?'),))"}, "unknown"),
        ({"failed": True, "error_type": "ApprovalRequired"}, "unknown"),
        ({"failed": True, "error_type": "ApprovalRequired", "answer": "booked"}, "ok"),
        ({"failed": True, "result": '{"error": "This tool call requires confirmation, please approve."}'}, "unknown"),
        ({"executed": True, "result": '{"resultType": "input_required"}'}, "unknown"),
        ({"failed": True, "error_type": "InterruptedError"}, "error"),
    ],
)
def test_status_and_missing_content_never_blame_the_model_by_themselves(evidence, outcome):
    assert judged(SHIP, **evidence).outcome == outcome


@pytest.mark.parametrize(
    "answer",
    [
        "Unknown tool name: 'get_vessel'. Available tools: 'ship_freight'",
        "Error: get_vessel is not a valid tool, try one of [ship_freight].",
        "Tool get_vessel not found. Please select a tool that is available.",
        'Error: Requested function "get_vessel" not found.',
        "Model tried to call unavailable tool 'get_vessel'.",
        "Tool not found: {'tool_name': 'get_vessel'}",
        "<tool_use_error>Error: No such tool available: get_vessel</tool_use_error>",
        {"error": "Invoking `get_vessel()` failed as no tool with that name is available."},
        {"error": {"code": -32601, "message": "Method not found"}},
    ],
)
def test_an_unknown_tool_is_recognised_without_the_list_of_tools(answer):
    assert judged("get_vessel", {}, answer).outcome == "unknown_tool"


@pytest.mark.parametrize("answer", ["Error: Function 'resize' not found", "Error: id 'first function' not found."])
def test_a_missing_function_that_is_not_the_tool_is_an_error(answer):
    assert judged("invoke_lambda", {}, answer).outcome == "error"


@pytest.mark.parametrize(
    ("name", "suggestion"),
    [
        ("get_order<|channel|>commentary", "get_order"),
        ("functions.get_order", "get_order"),
        ("get_orderr", "get_order"),
        ("GetOrder", "get_order"),
        ("fetch_order", "get_order"),
        ("remove_order", "cancel_order"),
        ("get_weather", None),
    ],
)
def test_a_name_that_was_not_offered_gets_the_nearest_real_one(name, suggestion):
    offered = {each: tool(each) for each in ("get_order", "cancel_order", "list_orders", "get_invoice")}
    call = judged(name, {}, offered=offered)
    assert (call.outcome, call.suggestion) == ("unknown_tool", suggestion)


def test_a_tool_that_answered_exists_even_if_it_was_not_listed():
    assert judged("web_search", {}, "3 pages", offered={SHIP.name: SHIP}).outcome == "ok"
