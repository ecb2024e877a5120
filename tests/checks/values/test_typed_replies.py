"""Short answers, as people type them to an assistant that asks one thing at a time."""

import pytest

from tests.support.transcripts import Called, assert_told_apart, checked, offered

TODAY = "S: Today is Monday 2026-03-02."


def flagged(*lines, tools=None):
    return [flag.parameter for flag in checked(TODAY, *lines, tools=tools).calls[-1].flags]


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("There is one indoors.", "Good, take that one."),
        ("How many of you are there?", "Around 5."),
        ("When should it finish?", "9pm"),
        ("Is that all?", "Yes. It's 4:00pm now, so we must hurry."),
        ("Is that all?", "Yes, I am free except Tuesday at 12pm."),
    ],
)
def test_an_answer_about_something_else_replaces_no_start(question, reply):
    lines = ["U: A court at 7pm.", f"A: {question}", f"U: {reply}"]
    assert flagged(*lines, Called("book_court", {"start_time": "19:00"})) == []


@pytest.mark.parametrize(
    ("first", "reply", "right", "wrong"),
    [
        ("at 7pm", "Hm. 8 or 9?", {"time": "20:00"}, {"time": "22:00"}),
        ("at 7pm", "ok 9", {"time": "21:00"}, {"time": "22:00"}),
        ("on the 10th", "what about the 11?", {"date": "2026-03-11"}, {"date": "2026-03-12"}),
    ],
)
def test_a_bare_number_may_be_the_new_time_or_day(first, reply, right, wrong):
    assert_told_apart([TODAY, f"U: A court {first}.", "A: It is busy.", f"U: {reply}"], "book_court", right, wrong)


def test_times_in_an_enum_are_read_as_times():
    slots = {"time": {"enum": ["5 pm", "6 pm", "7 pm"]}}
    assert_told_apart(["U: A court at 18:00, please."], "book_court", {"time": "6 pm"}, {"time": "7 pm"}, slots)


@pytest.mark.parametrize("name", ["party_size", "num_guests", "numberOfPassengers", "attendees"])
def test_people_are_what_a_head_count_counts(name):
    assert_told_apart(["U: Put us down for 13 people."], "reserve", {name: 13}, {name: 15})


@pytest.mark.parametrize(
    "lines", [["U: I am coming with 3 people."], ["U: Hi.", "A: How many will you bring?", "U: 3"]]
)
def test_a_head_count_may_include_the_one_who_brings_the_others(lines):
    assert_told_apart(lines, "reserve", {"party_size": 4}, {"party_size": 7})


def test_people_are_not_all_adults():
    assert flagged("U: Put us down for 5 people.", Called("reserve", {"adults": 2})) == []


def test_a_count_and_a_pin_replace_no_account_number():
    lines = ["U: My account is 55018834.", "A: How many cards do you need?", "U: 2", "A: And?", "U: Oh sorry, 3100"]
    assert_told_apart(lines, "order_cards", {"account_number": 55018834, "pin": 3100}, {"account_number": 55018843})


@pytest.mark.parametrize(
    ("question", "flags"),
    [("Shall I book it for you?", ["time"]), ("Would that time work?", ["time"]), ("Do you want to move it?", [])],
)
def test_a_yes_to_booking_it_takes_up_the_offer_in_the_sentence_before(question, flags):
    lines = ("U: I need a court.", f"A: Court one is yours at 3 pm. {question}", "U: Yes please.")
    assert flagged(*lines, Called("book_court", {"time": "16:00"})) == flags


def test_thanks_for_what_is_confirmed_asks_for_nothing():
    assert (
        flagged("U: Hi.", "A: Confirmed for 8 pm.", "U: Great. And a court?", Called("book", {"time": "17:00"})) == []
    )


@pytest.mark.parametrize(
    ("reply", "flags"),
    [
        ("I am closer to Elm Park now, get me there.", []),
        ("Can you change my pickup to Elm Park?", []),
        ("I am going to Elm Park.", ["pickup", "destination"]),
    ],
)
def test_not_every_to_leads_to_a_destination(reply, flags):
    lines = ("U: I need a cab. The Old Mill, please.", "A: Certainly.", f"U: {reply}")
    assert flagged(*lines, Called("order_cab", {"pickup": "Elm Park", "destination": "Old Mill"})) == flags


def test_a_stay_begins_with_arriving():
    days = {"enum": ["6th", "9th"]}
    lines = ("U: A room.", "A: When are you arriving?", "U: The 6th", "A: When are you leaving?", "U: The 9th")
    tools = offered("book_room", start_date=days, end_date=days)
    assert flagged(*lines, Called("book_room", {"start_date": "6th", "end_date": "9th"}), tools=tools) == []


@pytest.mark.parametrize(("said", "right"), [("That is too expensive.", "cheap"), ("How expensive is it?", "moderate")])
def test_an_option_that_is_complained_of_or_asked_about_is_not_asked_for(said, right):
    tools = offered("find_hotels", price={"enum": ["cheap", "moderate", "expensive"]})
    assert flagged(f"U: {said}", Called("find_hotels", {"price": right}), tools=tools) == []


@pytest.mark.parametrize(
    ("said", "right", "wrong"),
    [
        ("I saw Doc Hale last week.", {"doctor_name": "Dr. Hale"}, {"doctor_name": "Dr. Marsh"}),
        ("Let Ola in on weekdays.", {"name": "Ola", "day_name": "Monday"}, {"name": "Per"}),
    ],
)
def test_a_title_and_a_weekday_are_no_invented_names(said, right, wrong):
    assert_told_apart([f"U: {said}"], "update", right, wrong)


def test_a_value_that_is_passed_on_as_typed_does_not_contradict_itself():
    assert flagged("U: My card expires on 12/25.", Called("pay", {"expiry_date": "12/25"})) == []
    tools = offered("publish", stores={"enum": ["iOS", "Android"]})
    assert flagged("U: Publish for iOS, Android.", Called("publish", {"stores": "iOS, Android"}), tools=tools) == []


@pytest.mark.parametrize(("greeting", "flags"), [("Hello.\n\n{footer}", []), ("Hello.", ["date"])])
def test_a_footer_under_every_message_proposes_nothing(greeting, flags):
    footer = "May we call you on Friday?"
    lines = (
        "U: Hi.",
        f"A: {greeting.format(footer=footer)}",
        "U: A court on 12 March.",
        f"A: Sure.\n\n{footer}",
        "U: Yes",
    )
    assert flagged(*lines, Called("book_court", {"date": "2026-03-12"})) == flags
