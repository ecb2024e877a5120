from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from toolwatch.core.errors import UserError
from toolwatch.core.filters import EARLIEST, LATEST, Filter, filter_from, query_of
from toolwatch.core.periods import axis_of

NINE = datetime(2027, 7, 1, 9, tzinfo=UTC)


def test_a_filter_survives_a_url():
    where = Filter(start=NINE, model="", parameter="lines[].qty", outcome="invalid", accepted=False, text="a&b")
    assert filter_from(query_of(where)) == where


@pytest.mark.parametrize("text", ["2027-07-01T09:00:00Z", "2027-07-01T11:00 02:00", "2027-07-01 10:00"])
def test_a_time_is_read_with_its_offset_or_in_the_viewers_zone(text):
    assert filter_from({"start": text}, zone=ZoneInfo("Europe/London")).start == NINE


@pytest.mark.parametrize("text, length", [("15m", timedelta(minutes=15)), ("24h", timedelta(1)), ("4w", timedelta(28))])
def test_a_range_holds_the_whole_period_and_little_more(text, length):
    now = NINE + timedelta(seconds=1234)
    where = filter_from({"range": text}, now=now)
    assert where.start <= now - length < now < where.end
    assert where.end - where.start <= max(length * 1.02, length + timedelta(minutes=1))


@pytest.mark.parametrize(
    "query, cause",
    [
        ({"start": "yesterday"}, "start should be a date"),
        ({"start": "0001-01-01T00:00+14:00"}, "between the years"),
        ({"end": "9999-12-31T23:59-12:00"}, "between the years"),
        ({"start": "2027-02-01", "end": "2027-01-01"}, "before end"),
        ({"range": "99999999999d"}, "range should be"),
        ({"range": "7d", "start": "2027-01-01"}, "either range"),
        ({"tool": "a\0"}, "NUL"),
        ({"text": "a" * 3000}, "longer than"),
        ({"outcome": "bad"}, "one of: ok, invalid"),
        ({"accepted": "maybe"}, "one of: true, false"),
    ],
)
def test_a_bad_filter_names_its_cause(query, cause):
    with pytest.raises(UserError, match=cause):
        filter_from(query)


@pytest.mark.parametrize("hours", [0.001, 0.5, 6, 12, 72, 168, 720, 3000, 50_000])
def test_any_period_has_few_buckets_that_cover_it(hours):
    for start, end in ((NINE, NINE + timedelta(hours=hours)), (EARLIEST, LATEST)):
        axis = axis_of(start, end)
        assert len(axis.buckets) <= 135
        assert axis.buckets[0] <= start and axis.buckets[-1] < end <= axis.buckets[-1] + timedelta(seconds=axis.step)
