from datetime import UTC, datetime, timedelta
from itertools import takewhile
from zoneinfo import ZoneInfo

import pytest

from toolwatch.cli.demo.script import Speech
from toolwatch.cli.demo.story import Story


def calls_until(story, end):
    """Each call, with the time at which its conversation ended."""
    for conversation in takewhile(lambda conversation: conversation.ended <= end, story.conversations()):
        for step in conversation.script.steps:
            yield from () if isinstance(step, Speech) else ((conversation.ended, call) for call in step)


def share(calls, condition):
    return sum(bool(condition(call)) for call in calls) / len(calls)


@pytest.mark.parametrize(
    "now",
    [
        datetime(2027, 1, 4, 0, 5, tzinfo=UTC),  # a Monday, after the turn of a year
        datetime(2027, 3, 31, 9, tzinfo=ZoneInfo("Europe/London")),  # just after the clocks change
        datetime(2028, 3, 5, 23, 55, tzinfo=ZoneInfo("Pacific/Auckland")),  # a Sunday, after a leap day
    ],
)
def test_last_week_trades_silent_mistakes_for_errors_and_the_incident_goes_on(now):
    later = now + timedelta(minutes=5)
    calls = list(calls_until(Story(now), later))

    def bookings(weeks_ago):
        week = (now - timedelta(weeks=weeks_ago)).isocalendar()[:2]
        meetings = ((time.astimezone(now.tzinfo), call) for time, call in calls if call.tool == "book_meeting")
        return [call for time, call in meetings if time.isocalendar()[:2] == week]

    loose, strict = bookings(2), bookings(1)
    assert share(loose, lambda call: call.wrong) > 0.15 > 0.05 > share(strict, lambda call: call.wrong)
    assert share(loose, lambda call: call.invalid) == 0
    assert share(strict, lambda call: call.invalid) > 0.07

    def tracking_failures(start, end):
        return sum(call.tool == "track_parcel" and start < time <= end for time, call in calls if call.invalid)

    assert tracking_failures(now - timedelta(weeks=4), now - timedelta(hours=2)) == 0
    assert tracking_failures(now - timedelta(hours=1), now) >= 40
    assert tracking_failures(now, later) >= 3


def test_the_story_is_the_same_each_time():
    now = datetime(2027, 1, 6, tzinfo=UTC)
    first, second = (list(calls_until(Story(now, 0.02), now)) for _ in range(2))
    assert first == second != []
