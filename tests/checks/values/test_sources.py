import pytest

from tests.support.conversations import conversation, values, verdict, verdicts
from toolwatch.core.checks.check import Context
from toolwatch.core.checks.memo import new_memo
from toolwatch.core.checks.values import check_values
from toolwatch.core.jsontext import dump, parse
from toolwatch.core.model import Message


@pytest.mark.parametrize(
    ("lines", "source", "index"),
    [
        (["İstanbul ✈ Zürich, on the twenty-first: two seats on 3 May."], "user", 0),
        (["Book the next slot.", 'R: {"free": "3 May"}'], "result", 1),
        (["Book a slot.", "A: Would 3 May suit you?", "Yes."], "assistant", 1),
        (["S: Deliveries go out on 3 May.", "Send it."], "system", 0),
    ],
)
def test_the_source_is_quoted_with_its_place(lines, source, index):
    trace = conversation(lines, {"date": "2026-05-03"})
    check_values(Context(trace, None, new_memo()))
    (value,) = trace.calls[0].values
    message, start, end = value.place
    assert (value.verdict, value.source, value.quote, message) == ("match", source, "3 May", index)
    assert trace.messages[message].text[start:end] == "3 May"


def test_a_default_matches_unless_the_user_gave_a_value():
    (value,) = values("Book a table.", {"guests": 2}, schema={"guests": {"default": 2}})
    assert (value.verdict, value.source) == ("match", "default")
    assert verdict("Book a table for 5.", "guests", 2, {"default": 2}) == "mismatch"


def test_the_models_own_words_are_no_source():
    assert verdict(["Book it for 1h30.", "A: I will book 30 minutes."], "duration_minutes", 30) == "mismatch"


def test_a_proposal_counts_only_until_the_user_changes_it():
    lines = ["Book it at 3pm.", "A: That is taken. Is 4pm fine?"]
    assert [verdict([*lines, "Yes."], "time", time) for time in ("16:00", "15:00")] == ["match", "mismatch"]
    assert [verdict([*lines, "No, 5pm."], "time", time) for time in ("17:00", "16:00")] == ["match", "mismatch"]


@pytest.mark.parametrize(
    ("lines", "name", "value"),
    [
        (["Send $200.", "A: There is a $3 fee. Is that OK?", "Yes."], "amount", 200),
        (["Book 2 rooms.", "A: Is an $80 room fine?", "Yes."], "rooms", 2),
        (["Book the 7pm show.", "A: Doors open at 6:30pm. Shall I book?", "Yes."], "time", "19:00"),
        (["Fly me out on 3 May.", "A: Your date of birth?", "12 June 1985"], "date", "2026-05-03"),
        (["Book Friday.", "A: Where?", "Where we went last Saturday."], "date", "2026-03-13"),
        (["I am kim@example.com.", "A: Hello.", "Forward me the mail from lee@example.com."], "to", "kim@example.com"),
    ],
)
def test_a_remark_in_passing_changes_nothing(lines, name, value):
    assert verdict(lines, name, value) == "match"


def test_the_end_of_a_pasted_document_is_a_source():
    assert verdict("Pay $5 postage. " + "Terms apply. " * 1000 + "Total: 812.40", "amount", 812.4) == "match"


def test_a_result_that_repeats_the_models_mistake_is_no_source():
    trace = conversation("Book it on 3 April.", {"date": "2026-03-04"}, {"date": "2026-03-04"})
    trace.messages.insert(2, Message("result", '{"free": "2026-03-04"}', "submit", "c0"))
    trace.calls[1].position += 1
    check_values(Context(trace, None, new_memo()))
    assert [call.suspect_parameters for call in trace.calls] == [["date"], ["date"]]


def test_calls_that_serve_one_request_share_what_it_names():
    lines = ["Book 3 May.", "A: Done.", "Make that 9 May."]
    trace = conversation(lines, {"date": "2026-05-03"}, {"date": "2026-05-09"})
    check_values(Context(trace, None, new_memo()))
    assert [call.suspect_parameters for call in trace.calls] == [[], []]


@pytest.mark.parametrize(
    ("said", "arguments", "result", "stored"),
    [
        ("Book it for 1h30.", {"duration_minutes": "1h30"}, {"data": {"duration_minutes": 30}}, 30),
        ("Book it for 1h30.", {"duration": "1h30"}, {"duration_minutes": 30}, 30),
        ("Book it for 1h30.", {"duration_minutes": 90}, {"durationSeconds": 90}, 90),
        ("Book it for 1h30.", {"duration_minutes": 90}, "Booked: room=oak, duration_minutes=60", "60"),
        ("Book it for 1h30.", {"minutes": 90}, {"content": [{"type": "text", "text": '{"minutes": 60}'}]}, 60),
        ("Pay 12,50 euros.", {"amount": "12,50"}, {"amount": 12}, 12),
        ("Book 3 April.", {"date": "2026-04-03"}, "{'id': 7, 'date': '2026-03-04'}", "2026-03-04"),
        ("Book 3 April.", {"date": "03/04"}, {"date": "2026-03-04"}, "2026-03-04"),
        ("Book next Friday.", {"date": "next Friday"}, {"date": "2026-03-11"}, "2026-03-11"),
        ("Order 12 desks.", {"lines": [{"quantity": 12}]}, {"lines": [{"quantity": 10}]}, 10),
        ("Charge it in EUR.", {"currency": "EUR"}, {"currency": "USD"}, "USD"),
        ("Ship to 02134.", {"zip": "02134"}, {"zip": 2134}, 2134),
    ],
)
def test_a_tool_that_changes_the_value_is_blamed(said, arguments, result, stored):
    (value,) = values(said, arguments, result=result)
    assert (value.verdict, value.changed_by, value.stored) == ("mismatch", "tool", stored)
    assert dump(value.sent) in dump(arguments)


@pytest.mark.parametrize(
    ("said", "arguments", "result"),
    [
        ("Book it for 1h30.", {"duration_minutes": "1h30"}, {"duration_minutes": 90}),
        ("Book it for 1h30.", {"duration_minutes": 90}, {"duration_seconds": 5400}),
        ("Book it for 1h30.", {"duration_minutes": 90}, {"duration": 5400}),
        ("Book it for 1h30.", {"duration_minutes": 90}, {"previous": {"duration_minutes": 30}}),
        ("Book it for 1h30.", {"duration_minutes": 90}, {"others": [{"duration_minutes": 30}]}),
        ("Pay $12.50.", {"amount": 12.5}, {"amount_cents": 1250}),
        ("Book 3 April at 2pm.", {"start": "2026-04-03T14:00:00+02:00"}, {"start_time": "2026-04-03T12:00:00Z"}),
        ("Book 3 April.", {"date": "2026-04-03"}, {"date": "2026-04-03T00:00:00"}),
        ("Book 3 April.", {"date": "2026-04-03"}, {"time": "10:30", "created_at": "2026-03-11"}),
        ("Send it to HK.", {"city": "HK"}, {"city": "Hong Kong"}),
        ("Copy item 7.", {"id": 7}, {"id": 8}),
    ],
)
def test_the_same_meaning_in_another_form_is_no_change(said, arguments, result):
    (value,) = values(said, arguments, result=result)
    assert (value.verdict, value.changed_by) == ("match", None)


def test_the_model_is_blamed_where_the_tool_stored_what_it_was_sent():
    (value,) = values("Book it for 1h30.", {"minutes": 30}, result={"minutes": 30})
    assert (value.verdict, value.changed_by, value.sent) == ("mismatch", "model", None)


def test_a_tools_change_shows_without_the_users_words():
    assert verdicts([], {"minutes": "1h30", "room": "Oak"}, result={"minutes": 30}) == ["mismatch", "unchecked"]


@pytest.mark.parametrize("lines", [[], ["__REDACTED__"], ["S: Be brief."], ["__REDACTED__", "A: Who?", "Do it."]])
def test_without_the_users_words_nothing_is_checked(lines):
    assert verdicts(lines, {"city": "Oslo", "guests": 4, "date": "2026-05-03"}) == ["unchecked"] * 3


def test_what_is_missing_is_never_blamed_on_the_model():
    assert verdict("Send it.", "email", "kim@example.com") == "unsupported"
    assert verdict("Send it.", "email", "kim@example.com", whole=False) == "unchecked"
    assert verdict("Book it for 1h30.", "minutes", 30, whole=False) == "mismatch"


def test_a_masked_secret_is_never_suspect():
    assert verdict("Use [masked 1a2b3c4d].", "account", "[masked 1a2b3c4d]") == "match"
    assert verdict("Use [masked 1a2b3c4d].", "recipient", "[masked 99999999]") == "unchecked"
    assert verdict("Call [masked 1a2b3c4d].", "phone", "+14155550132") == "unchecked"


def test_numbers_that_python_cannot_hold_are_kept_as_written():
    found = values("Send 5.", parse('{"amount": NaN, "price": 1e999, "order_id": 18446744073709551617}'), whole=False)
    assert [value.stored for value in found] == ["NaN", "1e999", 18446744073709551617]
    assert {value.verdict for value in found} == {"unchecked"}


def test_an_invented_parameter_is_marked():
    found = values("Book Oak.", {"room": "Oak", "floor": "Oak"}, schema={"room": {"type": "string"}})
    assert [value.declared for value in found] == [True, False]


def test_only_a_call_that_ran_has_values():
    trace = conversation("Book Oak.", {"room": "Oak"}, {"room": "Oak"})
    trace.calls[0].outcome = trace.calls[1].outcome = "invalid"
    trace.calls[1].accepted = True
    check_values(Context(trace, None, new_memo()))
    assert [len(call.values) for call in trace.calls] == [0, 1]


def test_a_long_array_does_not_crowd_out_its_neighbours():
    found = values("Book it for 1h30.", {"points": list(range(10_000)), "minutes": 30})
    assert (len(found), found[0].parameter, found[0].verdict) == (50, "minutes", "mismatch")


@pytest.mark.parametrize("between", [["A: And?", "Go on."] * 2000, ["R: " + "x " * 500_000 + "kim@example.com"]])
def test_a_source_out_of_sight_leaves_the_value_unchecked(between):
    lines = ["Hello.", "A: Hello.", "Hello.", "I am kim@example.com.", *between, "Send it."]
    assert verdict(lines, "email", "lee@example.com") == "unchecked"


class _CountedMessages(list):
    reads = 0

    def __getitem__(self, index):
        self.reads += 1
        return super().__getitem__(index)


@pytest.mark.parametrize("lines", [[], ["Check every room."]])
def test_the_work_grows_in_step_with_the_trace(lines):
    def reads(calls):
        trace = conversation(lines, *[{"room": f"r{number}"} for number in range(calls)])
        trace.messages = _CountedMessages(trace.messages)
        check_values(Context(trace, None, new_memo()))
        return trace.messages.reads

    assert reads(1200) <= 2.3 * reads(600)
