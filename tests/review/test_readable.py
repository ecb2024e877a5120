from datetime import date

import pytest

from toolwatch.dashboard.review.readable import readable


@pytest.mark.parametrize(
    ("parameter", "value", "words"),
    [
        ("day", "2026-03-04", "Wednesday 4 March"),
        ("day", "2025-03-04", "Tuesday 4 March 2025"),
        ("day", "2026-02-30", None),
        ("day", "03/04", None),
        ("start", "2026-03-04 18:15", "Wednesday 4 March, 18:15"),
        ("start", "2026-03-04T18:00:30+01:00", "Wednesday 4 March, 18:00:30 UTC+01:00"),
        ("created_at", 1772648100, "Wednesday 4 March, 18:15 UTC"),
        ("order", 1772648100, None),
        ("time", "00:30", "12:30 am"),
        ("time", "12:05:00", "12:05 pm"),
        ("length", "PT90M", "1 hour 30 minutes"),
        ("grade", "P", None),
        ("durationMinutes", 90, "1 hour 30 minutes"),
        ("hours", 0.25, "15 minutes"),
        ("timeout_ms", 1500, "1.5 seconds"),
        ("minutes", -5, None),
        ("minutes", 10**400, None),
        ("minutes", True, None),
        ("price_cents", 123450, "1,234.50"),
    ],
)
def test_values_read_as_a_person_would_say_them(parameter, value, words):
    assert readable(value, parameter, date(2026, 3, 2)) == words
