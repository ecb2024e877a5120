from datetime import date

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.conversations import conversation, verdict
from toolwatch.core.checks.check import Context
from toolwatch.core.checks.memo import new_memo
from toolwatch.core.checks.text.words import fold
from toolwatch.core.checks.values import check_values

seeded = settings(
    derandomize=True, max_examples=80, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)

_FRAGMENTS = """0 1 3 12 29 30 31 60 99 0000 2026 9999 03/04 1h30 : . , - / $ € % k pm am st th a an the of to and at in
    for from half quarter past one twenty hundred million second point next last ago day weeks month year hours feb may
    friday tomorrow noon not actually Oslo İ ß ½ ٣ 月 日 @ x.org
    e-9 10^ x10^99 pi µF °C km/h square ft ' every M"""
pieces = st.sampled_from(_FRAGMENTS.split())
prose = st.lists(st.tuples(pieces, st.sampled_from(["", " ", " "])).map("".join), max_size=12).map("".join)
names = st.sampled_from(
    ["date", "start", "end", "minutes", "amount", "guests", "year", "phone", "id", "city", "wifi", "unit", "mass_kg"]
)
scalars = (
    prose | st.integers() | st.floats() | st.booleans() | st.none() | st.dates().map(str) | st.datetimes().map(str)
)
arguments = st.dictionaries(names, scalars, min_size=1, max_size=3)


@seeded
@given(st.lists(prose, min_size=1, max_size=3), arguments, arguments)
def test_any_words_give_every_argument_a_verdict_and_a_true_quote(lines, sent, stored):
    trace = conversation(lines, sent, result=stored)
    check_values(Context(trace, None, new_memo()))
    found = trace.calls[0].values
    assert [value.parameter for value in found] == list(sent)
    for value in found:
        assert value.reason and "\n" not in value.reason
        if value.place:
            message, start, end = value.place
            assert value.quote and trace.messages[message].text[start:end] == value.quote


@seeded
@given(st.text())
def test_folding_keeps_every_position(text):
    assert len(fold(text)) == len(text)


@seeded
@given(
    st.dates(date(1950, 1, 1), date(2060, 1, 1)),
    st.sampled_from(["%d %B %Y", "%B %d, %Y", "%A, %d %b %Y", "%Y-%m-%d", "%d.%m.%Y"]),
    st.integers(1, 400),
)
def test_a_written_date_matches_itself_alone(day, form, apart):
    said, other = f"Book it for {day:{form}}, please.", date.fromordinal(day.toordinal() + apart)
    assert (verdict(said, "date", str(day)), verdict(said, "date", str(other))) == ("match", "mismatch")


@seeded
@given(st.times(), st.sampled_from(["%H:%M", "%I:%M %p", "%I.%M%p"]))
def test_a_written_time_matches_itself_alone(time, form):
    said, flipped = f"Meet at {time:{form}}.", time.replace(hour=(time.hour + 12) % 24)
    assert verdict(said, "time", f"{time:%H:%M}") == "match"
    if "%p" in form:
        assert verdict(said, "time", f"{flipped:%H:%M}") == "mismatch"


@seeded
@given(st.integers(1, 7), st.integers(1, 59), st.sampled_from(["{}h{:02}", "{}h {}m", "{} hours and {} minutes"]))
def test_hours_and_minutes_add_up(hours, minutes, form):
    said = f"Book it for {form.format(hours, minutes)}."
    assert [verdict(said, "minutes", total) for total in (60 * hours + minutes, minutes)] == ["match", "mismatch"]


@seeded
@given(st.integers(1, 10**10), st.sampled_from([",.", ".,", " ,", "'."]))
def test_money_is_read_with_any_separators(cents, marks):
    said = f"Please send €{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert [verdict(said, "amount_cents", value) for value in (cents, cents * 10)] == ["match", "mismatch"]
