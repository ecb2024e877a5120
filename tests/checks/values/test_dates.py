from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.conversations import values, verdict, verdicts


@pytest.mark.parametrize(
    ("said", "right", "wrong"),
    [
        ("Book it for 3 April.", "2026-04-03", "2026-03-04"),
        ("Book it for April 3rd.", "2026-04-03", "2023-04-03"),
        ("On the twenty-first of June 2027, please.", "2027-06-21", "2026-06-21"),
        ("Sept. 9, 2026 works", "2026-09-09", "2026-09-19"),
        ("Due 12-May-2026", "2026-05-12", "2026-12-05"),
        ("Due on 2026/05/12.", "2026-05-12", "2026-12-05"),
        ("Due on 25/12/26.", "2026-12-25", "2026-12-26"),
        ("Due on 12/25.", "2026-12-25", "2026-12-24"),
        ("Due on 03.04.2026", "2026-04-03", "2026-03-04"),
        ("Due on 04/04/2026", "2026-04-04", "2026-04-05"),
        ("A table for 2 March 20th", "2026-03-20", "2026-03-02"),
        ("Do it today.", "2026-03-11", "2026-03-12"),
        ("Do it tomorrow.", "2026-03-12", "2026-03-13"),
        ("The day after tomorrow, please.", "2026-03-13", "2026-03-12"),
        ("It was the day before yesterday.", "2026-03-09", "2026-03-10"),
        ("Next Friday, please.", "2026-03-13", "2026-03-27"),
        ("Next Friday, please.", "2026-03-20", "2026-03-19"),
        ("This Friday, please.", "2026-03-13", "2026-03-20"),
        ("On Friday, please.", "2026-03-13", "2026-03-20"),
        ("Friday next week, please.", "2026-03-20", "2026-03-13"),
        ("Next week on Friday, please.", "2026-03-20", "2026-03-13"),
        ("It was last Monday.", "2026-03-09", "2026-03-16"),
        ("A week from Monday, please.", "2026-03-23", "2026-03-16"),
        ("Remind me in three days.", "2026-03-14", "2026-03-13"),
        ("Remind me in a fortnight.", "2026-03-25", "2026-03-18"),
        ("Remind me two weeks from today.", "2026-03-25", "2026-03-11"),
        ("It was 10 days ago.", "2026-03-01", "2026-03-21"),
        ("On the 12th, please.", "2026-03-12", "2026-12-03"),
        ("The 2nd of next month, please.", "2026-04-02", "2026-03-02"),
        ("Friday, 20 March, please.", "2026-03-20", "2026-03-13"),
    ],
)
def test_a_date_is_compared_with_what_the_user_said(said, right, wrong):
    assert (verdict(said, "date", right), verdict(said, "date", wrong)) == ("match", "mismatch")


@pytest.mark.parametrize("stored", ["2026-03-04", "2026-04-03"])
def test_day_and_month_in_digits_are_ambiguous(stored):
    (value,) = values("Book it on 03/04, please.", {"date": stored})
    assert (value.verdict, value.quote) == ("ambiguous", "03/04")
    assert value.reason == "“03/04” can be 3 Apr or 4 Mar, and nothing says which."


@pytest.mark.parametrize(
    ("lines", "order"),
    [
        ("Book it on 03/04.", "dmy"),
        ("I was there on 25/02. Book it on 03/04.", None),
        ("I was there on 25/02. Book it on 03/04.", "mdy"),
        ("Book it on Friday 03/04.", None),
        (["S: Users write dates as DD/MM/YYYY.", "Book it on 03/04."], None),
        (["Book it on 03/04.", "A: Is that the 3rd of April?", "Yes."], None),
    ],
)
def test_the_conversation_or_the_service_settles_the_order(lines, order):
    found = [verdict(lines, "date", day, date_order=order) for day in ("2026-04-03", "2026-03-04")]
    assert found == ["match", "mismatch"]


@pytest.mark.parametrize("zone", ["Pacific/Honolulu", "America/Los_Angeles", "Asia/Kolkata", "Pacific/Auckland"])
@pytest.mark.parametrize("clock", [(0, 5), (23, 55)])
def test_tomorrow_is_right_near_midnight_in_any_zone(zone, clock):
    time = datetime(2026, 3, 11, *clock, tzinfo=ZoneInfo(zone))
    assert verdict("Do it tomorrow.", "date", "2026-03-12", time=time) == "match"
    assert verdict("Do it tomorrow.", "date", "2026-03-14", time=time) == "mismatch"


def test_the_prompt_may_say_what_day_it_is():
    lines = ["S: Today is Monday, 6 May 2024.", "Do it tomorrow."]
    assert [verdict(lines, "date", day) for day in ("2024-05-07", "2026-03-12")] == ["match", "mismatch"]


def test_without_a_time_only_calendar_dates_are_checked():
    assert verdict("Do it tomorrow.", "date", "2020-01-01", dated=False) == "unchecked"
    assert verdict("Do it on 3 April.", "date", "2020-04-03", dated=False) == "match"
    assert verdict("Do it on 3 April.", "date", "2020-03-04", dated=False) == "mismatch"


@pytest.mark.parametrize(
    ("said", "start", "end"),
    [
        ("Orders between 1 and 20 March 2026.", "2026-03-01", "2026-03-20"),
        ("We stay May 3-7.", "2026-05-03", "2026-05-07"),
        ("We stay from the 28th to 2 May.", "2026-04-28", "2026-05-02"),
        ("We stay from 3 May for a fortnight.", "2026-05-03", "2026-05-17"),
        ("We stay from 4 May until Friday.", "2026-05-04", "2026-05-08"),
        ("Show me last month.", "2026-02-01", "2026-02-28"),
        ("Show me the last 30 days.", "2026-02-09", "2026-03-11"),
        ("Show me January.", "2026-01-01", "2026-02-01"),
        ("Show me Q3 2025.", "2025-07-01", "2025-09-30"),
        ("Show me everything since 2 January.", "2026-01-02", "2026-03-11"),
        ("Show me the sales on 2 January.", "2026-01-02", "2026-01-03"),
    ],
)
def test_ranges_raise_no_alarm(said, start, end):
    assert set(verdicts(said, {"start_date": start, "end_date": end}, tool="list_things")) <= {"match", "unchecked"}


def test_the_ends_of_a_range_can_be_swapped():
    assert verdicts("We stay May 3-7.", {"check_in": "2026-05-07", "check_out": "2026-05-03"}) == ["mismatch"] * 2


@pytest.mark.parametrize(
    "said",
    ["Book it for Christmas Eve.", "Book it two days before 9 May.", "Any day after 3 May.", "At the end of May."],
)
def test_a_day_that_takes_reasoning_is_not_suspect(said):
    assert verdict(said, "date", "2026-05-07") in ("match", "unchecked")


def test_a_date_that_nobody_gave_is_the_models_choice():
    assert verdict("Book me the first one.", "date", "2026-05-07") == "unchecked"


@pytest.mark.parametrize(("said", "day"), [("Any day next week.", "2026-03-18"), ("This weekend.", "2026-03-14")])
def test_any_day_of_a_period_matches(said, day):
    assert [verdict(said, "date", one) for one in (day, "2026-03-25")] == ["match", "unchecked"]


@pytest.mark.parametrize(
    ("said", "right", "wrong"),
    [
        ("Meet at 5pm.", "17:00", "05:00"),
        ("Meet at 5:30 p.m. please", "17:30:00", "17:00:00"),
        ("Meet at 17:45.", "5:45 PM", "5:45 AM"),
        ("Meet at 09:15.", "09:15", "21:15"),
        ("Meet at five.", "17:00", "18:00"),
        ("Meet at five thirty in the morning.", "05:30", "17:30"),
        ("Meet at quarter past 6 in the evening.", "18:15", "06:15"),
        ("Meet at a quarter to eight tonight.", "19:45", "20:15"),
        ("Meet at half past nine.", "09:30", "09:00"),
        ("Meet at ten to six pm.", "17:50", "18:10"),
        ("Meet at 20 minutes past 4 pm.", "16:20", "16:00"),
        ("Meet at 7 o'clock in the morning.", "07:00", "19:00"),
        ("Meet at noon.", "12:00", "00:00"),
        ("Meet at 12 am.", "00:00", "12:00"),
        ("Meet at 930am.", "09:30", "09:00"),
        ("Meet at 6.45pm.", "18:45", "18:00"),
        ("Meet at 14h30.", "14:30", "14:00"),
    ],
)
def test_a_time_is_compared_with_what_the_user_said(said, right, wrong):
    assert (verdict(said, "time", right), verdict(said, "time", wrong)) == ("match", "mismatch")


@pytest.mark.parametrize(
    ("said", "start", "expected"),
    [
        ("Tomorrow at 3pm.", "2026-03-12T15:00:00", "match"),
        ("Tomorrow at 3pm.", "2026-03-12T03:00:00", "mismatch"),
        ("Tomorrow at 3pm.", "2026-03-13 15:00", "mismatch"),
        ("Tomorrow at 3pm.", "2026-03-12T16:00:00+01:00", "mismatch"),
        ("Tomorrow at 3pm.", "2026-03-12T20:00:00Z", "match"),
        ("Tomorrow at 9pm Pacific.", "2026-03-13T04:00:00Z", "unchecked"),
        ("Tomorrow at 3pm.", "2026-03-12T15:10:00Z", "mismatch"),
        ("Tomorrow at 3pm.", "2026-03-12T15:30:00Z", "mismatch"),
        ("Sometime tomorrow.", 1773310000, "match"),
        ("Sometime tomorrow.", 1773500000000, "mismatch"),
        ("Sometime tomorrow.", "2026-03-12T09:00:00", "match"),
    ],
)
def test_a_moment_needs_the_right_day_and_time_in_some_zone(said, start, expected):
    assert verdict(said, "start", start) == expected


def test_an_end_must_be_the_start_plus_the_nights():
    said = "Three nights from 1 June 2026."
    assert verdicts(said, {"start": "2026-06-01", "end": "2026-06-04"}) == ["match", "unchecked"]
    assert verdicts(said, {"start": "2026-06-01", "end": "2026-06-03"}) == ["match", "mismatch"]


@pytest.mark.parametrize(
    ("said", "right"),
    [("Films from 1994.", 1994), ("From last year.", 2025), ("Back in '98.", 1998), ("Two years ago.", 2024)],
)
def test_a_year_on_its_own(said, right):
    assert (verdict(said, "year", right), verdict(said, "year", right - 2)) == ("match", "mismatch")


def test_each_end_of_a_range_answers_to_its_own_date():
    said = "We arrive on 3 May and stay until 4 May."
    assert verdicts(said, {"start": "2026-05-04", "end": "2026-05-04"}) == ["mismatch", "match"]
    said = "We stay from March 12th to the 14th of this month."
    assert verdicts(said, {"start": "2026-03-12", "end": "2026-03-21"}) == ["match", "mismatch"]


@pytest.mark.parametrize("amount", ["1.5 hours", "2.5h", "1.25 kg", "10.5 km"])
def test_a_decimal_with_a_unit_after_a_weekday_is_no_date(amount):
    said = f"Book it on Monday, {amount}."
    assert (verdict(said, "date", "2026-03-16"), verdict(said, "date", "2026-03-17")) == ("match", "mismatch")


@pytest.mark.parametrize("ending", [".", " in the morning.", " at 10."])
def test_a_dotted_date_after_a_weekday_is_still_a_date(ending):
    said = f"Book it on Friday, 1.5{ending}"
    assert (verdict(said, "date", "2026-05-01"), verdict(said, "date", "2026-03-13")) == ("match", "mismatch")
