from datetime import UTC, datetime, timedelta

import pytest

from tests.support.bookings import erase
from tests.support.scores import turn
from tests.support.stored import tables_holding
from tests.support.transcripts import Called, transcript
from toolwatch.core.errors import UserError
from toolwatch.core.score_values import checked_value
from toolwatch.core.scores.jobs import delete_erased_scores
from toolwatch.core.scores.model import MOST_NAMES, checked_score, guess_direction
from toolwatch.core.scores.recording import record_scores
from toolwatch.core.scores.store import list_names


def scored(scores, name="c1"):
    return transcript("U: Refund order 7", Called("refund", {"order": 7}), name=name) | {"scores": scores}


def counts(engine):
    with engine.connect() as connection:
        return {entry.name: entry.count for entry in list_names(connection)}


def test_values_have_one_spelling():
    given = [1.0, "0.25", True, "False", " PASS ", "Thumbs up", "👎", "not-relevant", "réussi"]
    stored = [1, 0.25, True, False, "pass", "thumbs_up", "thumbs_down", "not_relevant", "réussi"]
    assert [repr(checked_value(value)) for value in given] == [repr(value) for value in stored]


@pytest.mark.parametrize(
    "value", [None, [], {}, "", float("nan"), float("inf"), 10**400, "1e999", "ada@example.com", "it was far too slow"]
)
def test_other_values_are_refused(value):
    with pytest.raises(UserError, match="score"):
        checked_value(value)


def test_only_obvious_names_get_a_direction():
    expected = {
        "higher": ["task_success", "thumbs", "userRating", "CSAT", "Relevance"],
        "lower": ["escalated", "thumbs_down", "task_failed", "hallucination"],
        "neither": ["score", "resolution_time", "not_escalated", "error_free", "feedback_count", "compass"],
    }
    for good, names in expected.items():
        assert [guess_direction(name) for name in names] == [good] * len(names)


def test_scores_come_before_or_after_their_spans_and_replace_earlier_ones(pipeline, record, shown):
    record("thumbs", "down", conversation="c1")
    first, second, other = turn("c1"), turn("c1"), turn()
    pipeline.send(first, second, other)
    assert shown() == [{"thumbs": "down"}, {"thumbs": "down"}, {}]
    for _ in range(2):
        record("thumbs", "up", conversation="c1")
        record("thumbs", False, trace_id=second.trace_id.hex().upper())
    assert shown() == [{"thumbs": "up"}, {"thumbs": False}, {}]
    assert counts(pipeline.engine) == {"thumbs": 2}


def test_a_late_resend_does_not_undo_a_change(pipeline, record, shown):
    pipeline.send(turn("c1"))
    now = datetime.now(UTC)
    record("rating", 5, conversation="c1", time=now - timedelta(minutes=1))
    record("rating", 2, conversation="c1", time=now - timedelta(minutes=2))
    assert shown() == [{"rating": 5}]
    record("rating", 3, conversation="c1", time=now + timedelta(days=400))
    record("rating", 4, conversation="c1")
    assert shown() == [{"rating": 4}]


def test_names_are_bounded(engine, record):
    given = [checked_score(f"name {number}", 1, conversation="c1") for number in range(MOST_NAMES + 1)]
    with engine.begin() as connection:
        assert record_scores(connection, given).past_name_limit == given[-1:]
    assert record("name 0", 1, conversation="c2").past_name_limit == []
    assert len(counts(engine)) == MOST_NAMES


def test_a_transcripts_scores_are_its_own_until_they_are_changed(import_documents, record, shown):
    assert import_documents(scored({"task_success": 0, "unscored": None}), service="shop") == []
    assert import_documents(scored([{"name": "task_success", "value": 1}]), service="bank") == []
    assert sorted(scores["task_success"] for scores in shown()) == [0, 1]
    import_documents(scored({"task_success": 1}), service="shop")
    assert shown() == [{"task_success": 1}] * 2
    record("task_success", 0.5, conversation="c1")
    assert shown() == [{"task_success": 0.5}] * 2


def test_scores_of_an_erased_users_later_traffic_do_not_stay(pipeline, record, import_documents):
    engine, later = pipeline.engine, turn(user="ann")
    erase(pipeline, user="ann")
    import_documents(scored({"ok": 1}) | {"user": "ann"})
    assert counts(engine) == {}
    record("ok", 1, trace_id=later.trace_id.hex())
    record("ok", 1, conversation="somebody else's")
    pipeline.send(later)
    assert pipeline.calls() == []
    delete_erased_scores(engine, pipeline.settings, datetime.now(UTC))
    assert tables_holding(engine, later.trace_id.hex()) == set()
    assert counts(engine) == {"ok": 1}


def test_a_bad_score_costs_only_itself(import_documents, shown):
    causes = import_documents(scored({"ok": True, "note": "Call Ada on 555 0100"}), scored(7, "c2"))
    assert len(causes) == 2
    assert "no free text" in causes[0]
    assert "Ada" not in causes[0]
    assert sorted(shown(), key=len) == [{}, {"ok": True}]
