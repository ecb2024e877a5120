"""The user points at a record by its place in time."""

import pytest

from tests.support.transcripts import Called, checked

TODAY = "S: Today is Monday 2026-03-02."
LESSONS = [
    {"lesson_id": "L-101", "title": "Cello practice", "starts_at": "2026-02-23T16:00"},
    {"lesson_id": "L-102", "title": "Cello practice", "starts_at": "2026-03-09T16:00"},
]


def reasons(asked, lesson_id, lessons=LESSONS, prompt=TODAY):
    calls = Called("list_lessons", {}, lessons), Called("cancel_lesson", {"lesson_id": lesson_id})
    return [flag.reason for flag in checked(prompt, f"U: {asked}", *calls).calls[-1].flags]


@pytest.mark.parametrize("asked", ["Cancel my next lesson.", "Please call off the next cello practice."])
def test_the_next_one_is_not_over(asked):
    assert reasons(asked, "L-102") == []
    assert reasons(asked, "L-101") == ["The user asked for the next one, but “L-101” has starts_at “2026-02-23T16:00”."]


@pytest.mark.parametrize(
    "asked",
    [
        "Cancel the lesson that I missed, and credit it to my next lesson.",
        "Cancel the missed one, not my next lesson.",
        "Cancel the missed one and tell me the next steps.",
    ],
)
def test_next_may_be_said_of_something_else(asked):
    assert reasons(asked, "L-101") == []


def test_nothing_is_over_where_today_is_not_known():
    assert reasons("Cancel my next lesson.", "L-101", prompt="S: You book lessons.") == []


def test_a_series_that_began_long_ago_has_a_next_date():
    assert reasons("Cancel my next lesson.", "L-101", [LESSONS[0] | {"recurrence": "weekly"}]) == []


def test_somebodys_last_one_is_their_latest():
    assert reasons("Cancel Ola's last lesson.", "L-102") == []
    [reason] = reasons("Cancel Ola's last lesson.", "L-101")
    assert reason.startswith("The user asked for the last, but “L-101”")


def test_the_last_one_of_a_day_or_a_month_need_not_be_the_latest_of_all():
    assert reasons("Cancel my last lesson in February.", "L-101") == []


def test_a_table_of_numbers_in_the_request_does_not_stop_the_check():
    [reason] = reasons(f"Cancel my last lesson. My marks: {'7 ' * 1200}", "L-101")
    assert reason.startswith("The user asked for the last, but “L-101”")
