"""Masking, seen from the calls that are stored."""

from tests.support.bookings import booking
from tests.support.stored import tables_holding
from tests.support.telemetry import asks, chat, execution, new_trace, tool, user


def test_secrets_reach_no_table_and_raise_no_flag(pipeline):
    pipeline.send(*booking("4111 1111 1111 1111"))
    assert [call.suspect_parameters for call in pipeline.calls()] == [[], ["duration_minutes"]]
    assert tables_holding(pipeline.engine, "1111 1111") == set()
    assert tables_holding(pipeline.engine, "[masked ") == {"facts", "traces", "calls"}


def test_a_mask_breaks_no_rule_of_the_schema(pipeline):
    pay = tool(
        "pay",
        card={"type": "integer"},
        cvv={"type": "string", "pattern": "^[0-9]{3}$"},
        password={"type": "string", "maxLength": 10},
    )
    trace, arguments = new_trace(), {"card": 4111111111111111, "cvv": "123", "password": "hunter2"}
    said = user("Pay with 4111-1111-1111-1111, CVV 123. It is hunter2")
    pipeline.send(
        chat(trace, [said], asks(("1", "pay", arguments)), [pay]), execution(trace, "pay", arguments, call_id="1")
    )
    [call] = pipeline.calls()
    assert (call.outcome, call.errors, call.suspect_parameters) == ("ok", [], [])
    assert call.arguments.count("[masked ") == 3
