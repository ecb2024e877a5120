from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.support.product import http
from tests.support.scores import turn
from toolwatch.core.issues.jobs import refresh_issues
from toolwatch.core.reports.build import build_report
from toolwatch.core.reports.rendering import render
from toolwatch.core.reports.week import Week
from toolwatch.core.scores.jobs import refresh_effects
from toolwatch.core.scores.model import checked_score
from toolwatch.core.scores.recording import record_scores


@pytest.fixture
def calls(pipeline, engine, settings):
    """`search` fails more often, and does no harm. Every conversation in which `refund` fails is lost."""
    spans, scores = [], []
    for tool, failures in {"search": 30, "refund": 12}.items():
        for at in range(50):
            name, fails = f"{tool} {at}", at < failures
            spans.append(turn(name, name, tool, error="Timed out" if fails else None))
            scores.append(checked_score("task_success", tool == "search" or not fails, conversation=name))
    pipeline.send(*spans)
    calls = pipeline.calls()
    with engine.begin() as connection:
        record_scores(connection, scores)
    refresh_issues(engine, settings, datetime.now(UTC))
    for _ in range(2):  # a round measures at least one issue
        refresh_effects(engine, settings, datetime.now(UTC))
    return calls


def test_the_api_and_the_report_rank_by_conversations_lost(calls, dashboard, engine, settings):
    usual, by_loss = (http.get(f"{dashboard}/api/v1/issues{query}").json()["issues"] for query in ("", "?order=lost"))
    assert [issue["tool"] for issue in usual + by_loss] == ["search", "refund", "refund", "search"]
    assert by_loss[0]["score_effects"][0]["lost"]["estimate"] == 12

    def report():
        return build_report(engine, settings, Week.holding(calls[-1].time, settings.time_zone), None, datetime.now(UTC))

    made = report()
    assert [(loss.tool, loss.effect.lost.estimate) for loss in made.losses] == [("refund", 12)]
    for form in ("html", "markdown"):
        assert "association, not cause" in render(made, form, "")
    http.patch(f"{dashboard}/api/v1/issues/{by_loss[0]['id']}", json={"state": "dismissed"}).raise_for_status()
    assert report().losses == []


def test_the_inbox_ranks_by_loss_and_the_issue_says_that_it_is_association(calls, dashboard, page):
    page.goto(f"{dashboard}/issues")
    first = page.locator(".issue-title").first
    expect(first).to_contain_text("search")
    page.get_by_role("link", name="Conversations lost").click()
    expect(first).to_contain_text("refund")
    first.click()
    card = page.locator(".card", has_text="How its conversations end")
    expect(card).to_contain_text("association, not cause")
    expect(card).to_contain_text("100.0 points")
