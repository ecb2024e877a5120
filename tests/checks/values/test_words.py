import pytest

from tests.support.conversations import conversation, values, verdict, verdicts
from toolwatch.core.checks.check import Context
from toolwatch.core.checks.memo import new_memo
from toolwatch.core.checks.values import check_values


@pytest.mark.parametrize(
    ("said", "name"),
    [
        ("Send it to zoe muller.", "Zoë Müller"),
        ("Send it to SÃO PAULO.", "Sao Paulo"),
        ("Send it to Edinbrugh.", "Edinburgh"),
        ("Send it to HK.", "Hong Kong"),
        ("Send it to Rio.", "Rio de Janeiro"),
        ("Send it to Lyon.", "Lyon, France"),
        ("Send it to Chris.", "Christopher"),
        ("Send it to obrien.", "O'Brien"),
        ("请寄到北京市。", "北京"),
    ],
)
def test_a_name_may_be_spelled_loosely(said, name):
    assert verdict(said, "recipient", name) == "match"


@pytest.mark.parametrize(
    ("said", "name"),
    [
        ("Send it to Oslo.", "Bergen"),
        ("Send it to Port Louis.", "Port Moresby"),
        ("Send it to Jo Park.", "Tim Park"),
        ("Send it to 12 Elm Road.", "21 Elm Road"),
    ],
)
def test_another_name_is_suspect(said, name):
    assert verdict(said, "recipient", name) in ("mismatch", "unsupported")


def test_a_name_that_the_user_changed():
    lines = ["Find a hotel in Oslo.", "A: I found three.", "Actually, look in Bergen."]
    (value,) = values(lines, {"city": "Oslo"})
    assert value.reason == "The user said “Bergen”, but the value is the earlier “Oslo”."


@pytest.mark.parametrize(
    "lines",
    [
        "A train from Oslo to Bergen.",
        "A train to Bergen, leaving Oslo.",
        "I need Oslo to Bergen.",
        ["A train to Bergen.", "A: Where from?", "Oslo"],
    ],
)
def test_from_and_to_can_be_swapped(lines):
    assert verdicts(lines, {"origin": "Oslo", "destination": "Bergen"}) == ["match"] * 2
    assert verdicts(lines, {"origin": "Bergen", "destination": "Oslo"}) == ["mismatch"] * 2


def test_the_way_back_is_no_swap():
    there, back = {"from": "Oslo", "to": "Bergen"}, {"from": "Bergen", "to": "Oslo"}
    trace = conversation("A train from Oslo to Bergen and back.", there, back)
    check_values(Context(trace, None, new_memo()))
    assert [call.suspect_parameters for call in trace.calls] == [[], []]
    assert verdicts("A round trip from Oslo to Bergen.", {"legs": [there, back]}) == ["match"] * 4
    assert verdicts(["A train from Oslo to Bergen.", "A: Booked.", "Now the way back."], back) == ["match"] * 2


@pytest.mark.parametrize(
    ("said", "right", "wrong"),
    [
        ("Ship it with express, please.", "EXPRESS", "standard"),
        ("I want next day delivery.", "next_day", "express"),
        ("I want express plus.", "express_plus", "EXPRESS"),
        ("I don't want any shipping.", "none", "standard"),
    ],
)
def test_an_option_is_suspect_where_the_user_named_another(said, right, wrong):
    schema = {"enum": ["standard", "EXPRESS", "express_plus", "next_day", "none"]}
    assert [verdict(said, "shipping", option, schema) for option in (right, wrong)] == ["match", "mismatch"]


def test_an_option_that_the_user_only_described_is_unchecked():
    assert verdict("Get it here fast.", "shipping", "express", {"enum": ["standard", "express"]}) == "unchecked"
    assert verdict("Open the tickets we finished.", "state", "closed", {"enum": ["open", "closed"]}) == "unchecked"


@pytest.mark.parametrize(
    ("said", "right"),
    [
        ("A room with breakfast.", True),
        ("A room without breakfast.", False),
        ("I don't need breakfast, but parking.", False),
        ("No parking, but breakfast please.", True),
        ("Breakfast is not needed.", False),
    ],
)
def test_a_switch_follows_what_the_user_wanted(said, right):
    assert [verdict(said, "include_breakfast", value) for value in (right, not right)] == ["match", "mismatch"]


@pytest.mark.parametrize(
    ("said", "name", "right", "wrong"),
    [
        ("Mail Dana.Lee@Example.com.", "to", "dana.lee@example.com", "dana.le@example.com"),
        ("Call (415) 555-0132 now.", "phone", "+14155550132", "+14155550123"),
        ("Call 07700 900123 now.", "phone", "+44 7700 900123", "+44 7700 900128"),
        ("Cancel ord-20931.", "order_id", "ORD-20931", "ORD-20913"),
        ("Cancel order #20931.", "order_id", 20931, 20932),
        ("Cancel order 42.", "order_id", "ORD-00042", "ORD-00043"),
        ("Pay DE89 3704 0044 0532 0130 00.", "iban", "DE89370400440532013000", "DE89370400440532013001"),
    ],
)
def test_an_identifier_must_be_exact(said, name, right, wrong):
    assert verdict(said, name, right) == "match"
    assert verdict(said, name, wrong) in ("mismatch", "unsupported")


@pytest.mark.parametrize(
    ("said", "arguments"),
    [
        ("Réserve la salle pour vendredi prochain à midi.", {"date": "2026-03-20", "time": "12:00"}),
        ("Réserve à 14h30 pendant une demi-heure.", {"time": "14:30", "duration_minutes": 30}),
        ("Réserve la salle le 03/04/2026.", {"date": "2026-04-03"}),
        ("Buche bitte einen Tisch für vier um halb acht in München.", {"guests": 4, "time": "19:30", "city": "Munich"}),
        ("Quiero dos billetes a Londres el 3 de mayo.", {"tickets": 2, "city": "London", "date": "2026-05-03"}),
        ("Tolong pesan tiga kamar besok pagi", {"num_rooms": 3, "date": "2026-03-12"}),
        ("Забронируй столик на пятерых в Москве", {"guests": 5, "city": "Moscow"}),
        ("2026-04-03の翌日に三人で予約して", {"date": "2026-04-04", "guests": 3}),
        ("Dos personas mañana", {"guests": 2, "date": "2026-03-12"}),
    ],
)
def test_other_languages_raise_no_false_alarm(said, arguments):
    assert set(verdicts(said, arguments)) <= {"match", "unchecked"}


@pytest.mark.parametrize(
    ("said", "name", "right", "wrong"),
    [
        ("Réserve la salle pour 1h30, merci.", "duration_minutes", 90, 30),
        ("Überweise bitte 12,50 € an die Schule.", "amount_eur", 12.5, 1250),
        ("Buche bitte den Raum am 03.04.2026.", "date", "2026-04-03", "2026-03-04"),
        ("请在4月3日预订会议室", "date", "2026-04-03", "2026-03-04"),
        ("Cancela el pedido ORD-20931, por favor.", "order_id", "ORD-20931", "ORD-20913"),
    ],
)
def test_digits_are_checked_in_any_language(said, name, right, wrong):
    assert (verdict(said, name, right), verdict(said, name, wrong)) == ("match", "mismatch")


@pytest.mark.parametrize(
    ("said", "tool", "arguments"),
    [
        ("Fix the 2 failing tests in the parser.", "Read", {"file_path": "/src/a.py", "offset": 120, "limit": 40}),
        ("Fix the bug on line 12.", "Edit", {"old_string": "Foo", "new_string": "Bar", "replace_all": False}),
        ("Fix the bug on line 12.", "edit", {"start_line": 10, "end_line": 14, "line_number": 11, "old_str": "Foo"}),
        ("Where is the config loaded?", "Grep", {"pattern": "Config", "-n": True, "-A": 3, "type": "py"}),
        ("Where is the config loaded?", "find_symbol", {"name": "Settings", "class_name": "Loader", "kind": "Class"}),
        (
            "Run the tests in the background.",
            "Bash",
            {"command": "pytest", "timeout": 120000, "run_in_background": True},
        ),
        ("Who are our top 5 customers?", "run_sql", {"sql": "SELECT 1", "database": "Sales", "max_rows": 100}),
        ("Who are our top 5 customers?", "describe_table", {"table_name": "Customers", "schema": "public"}),
        ("What is new in fusion power?", "web_search", {"q": "Fusion 2026", "num_results": 8, "num": 10, "gl": "us"}),
        ("How is Apple doing?", "get_quote", {"symbol": "AAPL", "interval": "1d", "period": "1mo"}),
        ("What is the weather at the Louvre?", "get_weather", {"lat": 48.86, "country": "France", "units": "metric"}),
        ("What time is it in Tokyo?", "get_time", {"timezone": "Asia/Tokyo", "locale": "en-US"}),
        ("Plan the refactoring.", "TodoWrite", {"todos": [{"id": "1", "content": "Plan", "activeForm": "Planning"}]}),
        ("Plan the refactoring.", "update_plan", {"plan": [{"step": "Read the code", "status": "Pending"}]}),
        ("Open a pull request for this.", "create_pr", {"head": "fix-123", "base": "main", "title": "Fix it"}),
        ("Log in and check my inbox.", "browser_click", {"element": "Sign in", "ref": "e42", "button": "Left"}),
        ("Log in and check my inbox.", "press_key", {"key": "Enter", "coordinate": [512, 300], "scroll_amount": 3}),
        ("Why is the pod crashing?", "get_logs", {"namespace": "prod", "kind": "Pod", "tail": 200, "since": "1h"}),
        ("I was charged twice.", "create_ticket", {"category": "Billing", "priority": "High", "team": "Finance"}),
        ("Make me a budget sheet.", "add_sheet", {"sheet_name": "Budget", "range": "A1:D9", "rows": [["Rent", 900]]}),
        ("Ask a specialist.", "handoff", {"agent_name": "Billing Agent", "context": "Wants a refund"}),
    ],
)
def test_what_the_model_is_meant_to_choose_is_not_suspect(said, tool, arguments):
    assert set(verdicts(said, arguments, tool=tool)) <= {"match", "unchecked"}
