"""Masking, seen from the calls that are stored."""

from tests.support.bookings import booking
from tests.support.stored import tables_holding
from tests.support.telemetry import answers, asks, chat, execution, new_trace, tool, user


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


def test_a_password_that_comes_back_without_its_name_is_masked(pipeline):
    trace, arguments, error = new_trace(), {"password": "hunter2"}, "Error: no match for ann/hunter2"
    history = [user("Log me in"), asks(("1", "login", arguments)), answers(("1", error))]
    pipeline.send(execution(trace, "login", arguments, error, "1", error=error), chat(trace, history, asks()))
    assert [call.outcome for call in pipeline.calls()] != []
    assert tables_holding(pipeline.engine, "hunter2") == set()
    assert "facts" in tables_holding(pipeline.engine, "ann/[masked ")
