"""The user leaves a choice to the model, or the model has tried what they asked for."""

import pytest

from tests.support.transcripts import Called, assert_told_apart, checked, offered

TODAY = "S: Today is Monday 2026-03-02."
DAYS = {"enum": ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]}


def flagged(*lines, tools=None):
    return [flag.parameter for flag in checked(TODAY, *lines, tools=tools).calls[-1].flags]


def court(time, result="Booked"):
    return Called("book_court", {"time": time}, result)


@pytest.mark.parametrize(
    "reply",
    [
        "Any time is fine with me, then.",
        "Could you find a different slot?",
        "Anytime that suits the club.",
        "Is there anything later?",
        "What times do you have free?",
        "The time doesn't matter to me.",
        "I'm flexible.",
    ],
)
def test_a_time_that_the_user_has_since_left_open_contradicts_nothing(reply):
    asked = ("U: I would like a court at 6pm.", "A: The club is rather busy.")
    assert flagged(*asked, f"U: {reply}", court("20:00")) == []


@pytest.mark.parametrize(
    "reply", ["Any court is fine with me.", "A different day, then.", "No other time is possible for me.", "Oh dear."]
)
def test_leaving_something_else_open_does_not_free_the_time(reply):
    asked = ("U: I would like a court at 6pm.", "A: The club is rather busy.")
    assert flagged(*asked, f"U: {reply}", court("20:00")) == ["time"]


def test_a_time_that_is_named_after_asking_for_another_holds():
    assert flagged("U: I need a different time for my court, at 6pm.", court("20:00")) == ["time"]


@pytest.mark.parametrize(("question", "flags"), [("Which time is best?", []), ("Which surface is best?", ["time"])])
def test_a_shrug_opens_only_what_was_asked_about(question, flags):
    assert flagged("U: I had thought of a court at 6pm.", f"A: {question}", "U: I don't mind.", court("20:00")) == flags


@pytest.mark.parametrize(
    ("said", "right", "wrong"),
    [
        ("I can play from 10am to 4pm.", {"time": "13:00"}, {"time": "18:00"}),
        ("We are free 4 - 8 pm.", {"start_time": "17:00"}, {"start_time": "21:00"}),
        ("Put me down from 2pm to 4pm.", {"time": "14:00", "duration": 120}, {"time": "15:00"}),
        ("Put me down from 2pm to 4pm.", {"start": "14:00", "end": "16:00"}, {"end": "15:00"}),
    ],
)
def test_one_time_may_lie_anywhere_in_a_window_but_a_range_must_fill_it(said, right, wrong):
    assert_told_apart([f"U: {said}"], "book_court", right, wrong)


@pytest.mark.parametrize(
    ("said", "arguments"),
    [
        ("I need a court after 1pm.", {"start_time": "15:00"}),
        ("Any time after Tuesday at 2pm.", {"start_time": "17:00", "end_time": "18:00"}),
        ("I need a court between the 10th to the 20th.", {"date": "2026-03-14"}),
    ],
)
def test_a_bound_asks_for_no_one_value(said, arguments):
    assert flagged(f"U: {said}", Called("book_court", arguments)) == []


def test_a_filter_that_is_itself_a_bound_must_be_the_users():
    assert_told_apart(["U: Show my games after 1pm."], "list_games", {"after_time": "13:00"}, {"after_time": "15:00"})


def test_a_look_up_may_reach_to_both_sides_of_a_rough_time():
    right = {"start": "17:00", "end": "19:00"}
    assert_told_apart(["U: Have I a game around 6pm?"], "find_games", right, {"start": "19:00", "end": "21:00"})


@pytest.mark.parametrize(
    "refusal", ["That slot is unavailable.", {"available": False}, {"slots": []}, "No courts left", "Error: full"]
)
def test_after_the_users_time_came_to_nothing_the_model_may_try_another(refusal):
    look = Called("check_court", {"time": "18:00"}, refusal)
    assert flagged("U: Get me a court at 6pm.", look, "A: Hm.", "U: Do your best.", court("19:00")) == []


def test_a_time_that_was_free_when_last_asked_about_still_holds():
    looks = [Called("check_court", {"time": "18:00"}, {"available": is_free}) for is_free in (False, True)]
    assert flagged("U: Get me a court at 6pm.", *looks, "A: Hm.", "U: Do your best.", court("19:00")) == ["time"]


def test_a_search_may_go_on_to_other_days_until_the_user_speaks_again():
    first, second = (Called("find_trains", {"date": day}, [{"fare": 30}]) for day in ("2026-03-05", "2026-03-06"))
    asked = ("U: I thought of 20 March.", "A: That is a holiday.", "U: What is there on 5 March?")
    assert flagged(*asked, first, second) == []
    assert flagged(*asked, first, "A: There is one.", "U: And for two of us?", second) == ["date"]


def test_a_time_that_one_task_has_used_is_not_owed_to_the_next():
    dinner = ("U: A table at 8pm, please.", Called("book_table", {"time": "20:00"}), "A: It is done.")
    assert flagged(*dinner, "U: Now I need a court as well.", court("17:00")) == []


def test_a_day_that_was_named_for_another_task_replaces_nothing():
    asked = ("U: I want a court on 5 March.", "A: Gladly.", "U: Will it rain on 7 March?")
    booking = Called("book_court", {"date": "2026-03-05"})
    assert flagged(*asked, Called("get_weather", {"date": "2026-03-07"}), "A: No.", "U: Go on.", booking) == []
    assert flagged(*asked, Called("find_courts", {"date": "2026-03-07"}), "A: No.", "U: Go on.", booking) == ["date"]


def test_a_place_that_was_named_for_another_task_replaces_nothing():
    asked = ("U: I want a court in Leeds.", "A: Gladly.", "U: Will it rain in York?")
    booking = Called("book_court", {"city": "Leeds"})
    assert flagged(*asked, Called("get_weather", {"city": "York"}), "A: No.", "U: Go on.", booking) == []
    assert flagged(*asked, Called("find_courts", {"city": "York"}), "A: No.", "U: Go on.", booking) == ["city"]


@pytest.mark.parametrize(
    ("reply", "flags"),
    [
        ("Good. I have the dentist on Friday anyway.", []),
        ("Good, because Friday is my late shift.", []),
        ("Friday is out.", []),
        ("I don't want Friday.", []),
        ("Friday, please.", ["day"]),
        ("Sorry, I have the dentist then, so make it Friday.", ["day"]),
    ],
)
def test_a_day_in_an_aside_replaces_nothing(reply, flags):
    lines = ("U: A court on Thursday.", "A: There is one.", f"U: {reply}", Called("book_court", {"day": "Thursday"}))
    assert flagged(*lines, tools=offered("book_court", day=DAYS)) == flags


@pytest.mark.parametrize(
    ("reply", "flags"),
    [("Make it Teusday.", []), ("Make it tomorrow.", []), ("Any other date.", []), ("Thanks.", ["day"])],
)
def test_a_weekday_may_be_mistyped_or_said_in_other_words(reply, flags):
    lines = ("U: A court on Thursday.", "A: Hm.", f"U: {reply}", Called("book_court", {"day": "Tuesday"}))
    assert flagged(*lines, tools=offered("book_court", day=DAYS)) == flags


@pytest.mark.parametrize("end", ["2026-03-01", "2026-03-02"])
def test_a_range_that_is_given_only_its_start_runs_up_to_now(end):
    said = "U: Count the games since 10 February and order balls for Friday."
    right = {"from_date": "2026-02-10", "to_date": end}
    assert_told_apart([TODAY, said], "count_games", right, {"to_date": "2026-02-20"})


def test_a_date_in_a_parameter_that_sounds_like_minutes_is_checked_as_a_date():
    right = {"timeMin": "2026-03-05T00:00:00", "timeMax": "2026-03-09T23:59:59"}
    lines = [TODAY, "U: What is on from 5 March until 9 March?"]
    assert_told_apart(lines, "list_events", right, {"timeMin": "2026-03-04T00:00:00"})


def test_what_has_not_happened_in_some_weeks_looks_back():
    looked_back = Called("list_members", {"from_date": "2026-02-02"})
    assert flagged("U: List those who haven't paid in 4 weeks.", looked_back) == []
    assert flagged("U: List those who must pay in 4 weeks.", looked_back) == ["from_date"]


def test_words_that_were_handed_to_another_agent_are_still_owed():
    handed_on = Called("transfer_to_desk", {"message": "She wants it at 3 pm."})
    assert flagged("U: Get me a court at 3 pm.", handed_on, court("10:00")) == ["time"]


def test_a_time_that_went_into_a_message_is_not_owed_to_the_next_task():
    mailed = Called("send_email", {"body": "May I have until 3 pm?"})
    asked = ("U: Ask Ola if I may have it at 3 pm.", mailed, "A: It is sent.", "U: Now get me a court.")
    assert flagged(*asked, court("10:00")) == []


@pytest.mark.parametrize(
    ("reply", "arguments", "flags"),
    [
        ("Get me one in an hour.", {"start": "10:00"}, []),
        ("Begin at 11am.", {"start": "11:00", "end": "11:30"}, []),
        ("Get me one.", {"start": "10:00"}, ["start"]),
    ],
)
def test_a_later_message_may_move_a_time_without_naming_it(reply, arguments, flags):
    assert flagged("U: My train is at 9am.", "A: I see.", f"U: {reply}", Called("book_court", arguments)) == flags


def test_today_beside_its_weekday_is_that_day():
    assert_told_apart(["U: A court for today, Monday."], "book", {"day": "Monday"}, {"day": "Friday"}, {"day": DAYS})


def test_the_day_of_what_follows_from_a_condition_is_not_for_the_look_up_that_tests_it():
    asked = "U: If Ola has overdue fees, book a call with her tomorrow."
    assert flagged(asked, Called("search_fees", {"due_date": "2026-03-01"})) == []
    assert flagged(asked, Called("book_call", {"date": "2026-03-06"})) == ["date"]
