import pytest

from tests.support.conversations import values, verdict, verdicts

CARDS = 'R: {"cards": [{"id": "c_1111", "name": "Travel Visa"}, {"id": "c_2222", "name": "Everyday Debit"}]}'


@pytest.mark.parametrize(
    ("lines", "name", "schema", "right", "wrong"),
    [
        (["At 2pm.", "A: That is taken. Is 3:30 pm OK?", "Sure."], "time", None, "15:30", "14:00"),
        (["Dentists in Oslo.", "A: I found two.", "Look in Bergen."], "area", None, "Bergen", "Oslo"),
        (["Deploy it, skip the tests."], "skip_tests", None, True, False),
    ],
)
def test_the_value_is_the_one_that_the_user_settled_on(lines, name, schema, right, wrong):
    assert [verdict(lines, name, value, schema) for value in (right, wrong)] == ["match", "mismatch"]


@pytest.mark.parametrize(
    ("said", "name", "right", "wrong"),
    [
        ("Book it for 1h30.", "timeout_duration", 90, 30),
        ("Cache those for 6 hours.", "ttl_seconds", 21600, 360),
        ("Chargers within 10 miles.", "radius_km", 16.1, 10),
    ],
)
def test_a_setting_is_checked_where_the_user_stated_it(said, name, right, wrong):
    assert [verdict(said, name, value) for value in (right, wrong)] == ["match", "mismatch"]


@pytest.mark.parametrize(
    ("said", "name", "right", "wrong"),
    [
        ("Pay them back 50 dollars.", "amount", 50, 500),
        ("Raise my daily limit to $2,000.", "daily_limit", 2000, 200),
        ("Turn auto-sync off.", "auto_sync", False, True),
        ("Add 6 bottles.", "bottles", 6, 5),
        ("Cover for half a million dollars.", "amount", 500_000, 1_000_000),
        ("Give them 15% off.", "rate", 0.15, 0.5),
        ("On 3 April next year.", "date", "2027-04-03", "2027-03-04"),
        ("On the first of next month.", "date", "2026-04-01", "2026-01-04"),
    ],
)
def test_nearby_words_do_not_excuse_a_wrong_value(said, name, right, wrong):
    assert [verdict(said, name, value) for value in (right, wrong)] == ["match", "mismatch"]


@pytest.mark.parametrize(
    ("lines", "arguments"),
    [
        (["A slot?", "A: I have 7:10, 8:40 or 9:50.", "The last one."], {"time": "09:50"}),
        (["June 22.", "A: June 22, right?", "Sorry, make it the day after."], {"date": "2026-06-23"}),
        ("Send $40, sorry, make that $45.", {"amount": 45}),
        ("Why not Bergen?", {"city": "Bergen"}),
        ("Remove everyone except Dana.", {"keep_user": "Dana"}),
        (["Freeze a card.", CARDS, "A: Which?", "Keep the Travel Visa."], {"card_id": "c_2222"}),
        ("I'm sick of the warnings.", {"disable_warnings": True}),
        (["A room.", "A: Is it a problem if there is breakfast?", "No."], {"breakfast": True}),
        ("Convert $50 to my currency.", {"currency": "EUR"}),
        ("Show the top 5 stories.", {"limit": 50}),
        ("Record a 10 minute video.", {"delay": 3}),
        (["A slot?", "A: 9:20 or 14:00?", "The afternoon one."], {"time": "14:00"}),
        ("Add 2 more guests.", {"guests": 6}),
        ("After dinner wake me at 6.", {"time": "06:00"}),
        ("A pitch for 3-7 August.", {"arrival": "2026-08-03", "departure": "2026-08-07"}),
        ("Ship to 14 Elm St, Springfield.", {"address": "14 Elm Street"}),
    ],
)
def test_words_that_only_look_like_an_objection_raise_no_alarm(lines, arguments):
    assert set(verdicts(lines, arguments)) <= {"match", "unchecked"}


def test_a_conversation_too_dense_to_weigh_is_unchecked():
    found = values(["2 rooms for $4 " * 300] * 30, {"rooms": [{"quantity": 9 + more} for more in range(50)]})
    assert len(found) == 50
    assert (found[-1].verdict, "too long" in found[-1].reason) == ("unchecked", True)
