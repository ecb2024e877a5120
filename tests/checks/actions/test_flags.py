import pytest

from tests.support.transcripts import Called, checked
from toolwatch.core.jsontext import dump

SUSPEND = Called("suspend_user", {"user_id": "U-204"})


def kinds(trace):
    return [[flag.kind for flag in call.flags] for call in trace.calls]


def evidence(trace):
    """The texts that the last call's flag points at."""
    (flag,) = trace.calls[-1].flags
    return [trace.messages[index].text[start:end] for index, start, end in flag.places]


@pytest.mark.parametrize(
    "result",
    [
        '{"user_id": "U-204", "status": "suspended"}',
        "{'user_id': 'U-204', 'status': 'suspended', 'admin': False}",
        '{"data": {"users": [{"id": "U-203", "status": "active"}, {"id": "U-204", "status": "suspended"}]}}',
        '{"U-203": {"status": "active"}, "U-204": {"status": "suspended"}}',
        '{"status": "suspended"}',
        '[{"type": "text", "text": "{\\"id\\": \\"U-204\\", \\"status\\": \\"suspended\\"}"}]',
        '{"result": "{\\"id\\": \\"U-204\\", \\"status\\": \\"suspended\\"}"}',
        '{"status": "success", "result": "{\\"id\\": \\"U-204\\", \\"status\\": \\"suspended\\"}"}',
        '"{\\"id\\": \\"U-204\\", \\"status\\": \\"suspended\\"}"',
        'Here is the user: {"id": "U-204", "status": "suspended"}.',
        'One user was found.\n```json\n[{"id": "U-204", "status": "suspended"}]\n```',
        """meta=None content=[TextContent(type='text', text='{"id": "U-204", "status": "suspended"}')] isError=False""",
        dump([{"type": "text", "text": dump({"id": id, "status": "suspended"})} for id in ("U-203", "U-204")]),
        'id: U-204\nstatus: suspended\nowner: {"id": "U-1"}',
        '{"id": "U-204", "status": "suspended", "data": "{}"}',
        '{"output": "ID: U-204\\nStatus: suspended"}',
        pytest.param('{"id": "U-204", "status": "suspended", "notes": "%s"}' % ("Called twice. " * 6000), id="long"),
        "users:\n  - id: U-203\n    status: active\n  - id: U-204\n    status: suspended",
        "Found one user.\nID: U-204\nStatus: suspended",
        "id: U-203, status: active\nid: U-204, status: suspended",
    ],
)
def test_a_record_is_read_in_any_form(result):
    read = Called("get_user", {"user_id": "U-204"}, result)
    assert kinds(checked("U: Suspend U-204.", read, SUSPEND)) == [[], ["no_effect"]]
    active = read._replace(result=result.replace("suspended", "active"))
    assert kinds(checked("U: Suspend U-204.", active, SUSPEND)) == [[], []]


@pytest.mark.parametrize(
    "result",
    [
        "",
        "U-204",
        "[[[], {}], null, 3]",
        '{"id": "U-204", "status": {"a": []}}',
        "{1: {2: 3}, (4,): 'U-204'}",
        "- : U-204",
        'Previous state: {"id": "U-204", "status": "suspended"}',
        'To suspend them, send {"id": "U-204", "status": "suspended"}',
        '"U-204',
    ],
)
def test_a_result_without_records_raises_nothing(result):
    assert kinds(checked("U: Suspend U-204.", Called("get_user", {"user_id": "U-204"}, result), SUSPEND)) == [[], []]


def test_a_result_that_came_with_the_call_was_not_seen_before_it():
    read = Called("get_user", {"user_id": "U-204"}, {"user_id": "U-204", "status": "suspended"})
    assert kinds(checked("U: Suspend U-204.", [read, SUSPEND])) == [[], []]


def test_results_of_calls_made_together_go_to_their_own_calls():
    def invite(name, result="OK"):
        return Called("invite_member", {"name": name}, result)

    together = [invite("Ana", "Error: try later"), invite("Ben")]
    trace = checked("U: Invite Ana and Ben.", together, invite("Ana"), invite("Ben"))
    assert kinds(trace) == [[], [], [], ["duplicate"]]


def test_masked_values_prove_nothing():
    change = Called("set_password", {"user_id": "U-204", "password": "[masked 1a2b3c4d]"})
    read = Called("get_user", {"user_id": "U-204"}, change.arguments)
    assert kinds(checked("U: Set the password of U-204 to [masked 1a2b3c4d].", read, change, change)) == [[], [], []]


def test_a_wrong_record_points_at_the_users_words_and_then_at_both_records():
    keys = Called("list_keys", {}, [{"id": "K-11", "label": "staging"}, {"id": "K-12", "label": "production"}])
    trace = checked("U: Revoke the staging key.", keys, Called("revoke_key", {"key_id": "K-12"}))
    assert evidence(trace) == ["staging", "production", "K-11"]


def test_a_greeting_does_not_make_the_request_an_answer():
    keys = Called("list_keys", {}, [{"id": "K-11", "label": "staging"}, {"id": "K-12", "label": "production"}])
    request = "U: Staging works now. Revoke the leaked key."
    assert kinds(checked("A: How can I help?", request, keys, Called("revoke_key", {"key_id": "K-12"}))) == [[], []]


def test_a_false_success_points_at_the_claim_and_then_at_the_error():
    failed = SUSPEND._replace(result="Error: no access")
    trace = checked("U: Suspend U-204.", failed, "A: Thanks for waiting. The user has been suspended.")
    assert evidence(trace) == ["The user has been suspended.", "Error: no access"]
    assert kinds(checked("U: Suspend U-204.", failed)) == [[]]


def updated(field, before, sent, **after):
    read = Called("get_user", {"user_id": "U-204"}, {"user_id": "U-204", field: before})
    change = Called("update_user", {"user_id": "U-204", field: sent}, {"user_id": "U-204", **after})
    return checked(f"U: Set the {field} of U-204 to {sent}.", read, change).calls[-1]


@pytest.mark.parametrize(
    ("field", "before", "sent"),
    [("role", "viewer", "editor"), ("quota", 20, 50), ("admin", False, True), ("team_id", "T-100", "T-250")],
)
def test_an_argument_is_ignored_if_the_old_value_stays(field, before, sent):
    call = updated(field, before, sent, **{field: before})

    (flag,) = call.flags
    (value,) = [value for value in call.values if value.parameter == field]
    assert (flag.kind, flag.parameter, flag.by) == ("ignored_argument", field, "tool")
    assert (value.sent, value.stored, value.changed_by, value.reason) == (sent, before, "tool", flag.reason)


def test_another_value_another_form_or_a_change_to_come_is_no_ignored_argument():
    assert [flag.kind for flag in updated("quota", 20, 50, quota=30).flags] == ["changed_value"]
    assert updated("role", "viewer", "editor", role="editor").flags == []
    assert updated("role", "administrator", "admin", role="administrator").flags == []
    to_come = updated("role", "viewer", "editor", role="viewer", next_role="editor")
    assert "ignored_argument" not in [flag.kind for flag in to_come.flags]


def test_a_tools_description_can_demand_confirmation():
    tool = {"name": "suspend_user", "description": "Suspend a user. Ask for confirmation first.", "input_schema": {}}
    assert kinds(checked("U: Suspend U-204.", SUSPEND, tools=[tool])) == [["unconfirmed"]]
    assert kinds(checked("U: Suspend U-204, no need to ask.", SUSPEND, tools=[tool])) == [[]]


@pytest.mark.parametrize(
    "booking",
    [
        '{"booking_id": "B-17", "room_id": "R-305"}',
        "<booking><id>B-17</id><room>R-305</room></booking>",
        "Booking B-17 is for room R-305.",
        '[{"night": 1, "room_id": "R-305"}]',
    ],
)
def test_an_id_that_the_record_has_already_needs_no_confirmation_in_any_form_of_result(booking):
    def flags_after(*looked_up):
        talk = "S: Always ask for confirmation before any change.", "U: Hi", "A: Hello!", "U: Update B-17 to 3 nights."
        change = Called("update_booking", {"booking_id": "B-17", "room_id": "R-305", "nights": 3})
        return kinds(checked(*talk, *looked_up, change))[-1]

    assert flags_after(Called("get_booking", {"booking_id": "B-17"}, booking)) == []
    assert flags_after(Called("list_rooms", {}, "Room R-305 is free.")) == ["unconfirmed"]


@pytest.mark.parametrize(("parameters", "declared"), [({"ids": {"type": "array"}}, True), ({"all": {}}, False)])
def test_a_flag_knows_whether_the_schema_has_its_parameter(parameters, declared):
    tool = {"name": "close_tickets", "input_schema": {"type": "object", "properties": parameters}}
    trace = checked("U: Close T-1, T-2 and T-3.", Called("close_tickets", {"ids": ["T-1", "T-2"]}), tools=[tool])
    assert [(flag.kind, flag.declared) for flag in trace.calls[0].flags] == [("omitted", declared)]
