import base64
import hmac
import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.alerts import DAY, SECRET_VALUE, inbox
from tests.support.github import REPOSITORY, TOKEN, github_stand_in
from tests.support.stored import tables_holding
from toolwatch.core.errors import Forbidden, UserError
from toolwatch.core.issues import service
from toolwatch.core.issues.trackers import github as github_client
from toolwatch.core.issues.trackers.rounds import update_tickets
from toolwatch.core.issues.trackers.service import file_issue, filing_of
from toolwatch.core.settings import load_settings


@pytest.fixture
def github(settings, monkeypatch):
    monkeypatch.setattr(github_client, "_SECONDS_BETWEEN_WRITES", 0)
    with github_stand_in(settings) as server:
        yield server


@pytest.fixture
def issue(desk, github):
    """It is waiting to be filed."""
    opened = desk.open_issue()
    file_issue(desk.reviewer, opened.id, "github")
    return opened


def ticket_after(desk, issue, minutes=0):
    update_tickets(desk.engine, desk.settings, datetime.now(UTC) + timedelta(minutes=minutes))
    [ticket] = filing_of(desk.viewer, issue.id).tickets
    return ticket


def make_due(desk):
    """So that a ticket is looked at without turning the clock, by which later calls are judged."""
    with desk.engine.begin() as connection:
        connection.exec_driver_sql("update issue_tickets set due_at = now(), paused_until = null")


def state_after(desk, github, **ticket):
    github.issues[0].update(ticket)
    make_due(desk)
    [state] = desk.states()
    return state


def test_nothing_is_filed_unless_a_tracker_is_set_up_and_a_reviewer_asks(desk, github):
    issue = desk.open_issue()
    with pytest.raises(Forbidden):
        file_issue(desk.viewer, issue.id, "github")
    with pytest.raises(UserError, match="TOOLWATCH_ISSUE_WEBHOOK_URL"):
        file_issue(desk.reviewer, issue.id, "webhook")
    desk.run_jobs()
    assert github.requests == []


def test_two_presses_and_two_replicas_file_one_ticket_without_content(desk, github, issue):
    service.comment(desk.reviewer, issue.id, "Ann Lee complained.")
    file_issue(desk.reviewer, issue.id, "github")
    with ThreadPoolExecutor() as pool:
        tickets = list(pool.map(lambda _: ticket_after(desk, issue), range(2)))
    [filed] = github.issues
    assert {(ticket.state, ticket.url) for ticket in tickets} == {("open", filed["html_url"])}
    assert "40.0% (40 of 100 calls)" in filed["body"]
    assert not re.search(f"{SECRET_VALUE}|Ann Lee", str(github.requests))
    assert desk.actions(issue).count("filed") == 1
    assert not tables_holding(desk.engine, TOKEN)


def test_a_lost_answer_files_no_second_ticket(desk, github, issue):
    for number in range(4):
        github.add(f"Somebody else's {number}")
    github.loses_answers = True
    assert ticket_after(desk, issue).error == "GitHub did not answer."
    github.issues[-1]["state"] = "closed"
    assert ticket_after(desk, issue, 2).url == github.issues[4]["html_url"]
    assert len(github.issues) == 5


def test_a_request_that_failed_on_the_way_is_sent_again(desk, github, issue):
    github.refusals = [(502, {}, {})]
    assert [ticket_after(desk, issue, minutes).state for minutes in (0, 0.5, 2)] == ["waiting", "waiting", "open"]
    assert len(github.issues) == 1


def test_a_rate_limit_holds_back_every_request_for_as_long_as_github_says(desk, github, issue):
    reset = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 1200)}
    secondary = {"message": "You have exceeded a secondary rate limit."}
    github.refusals = [(403, reset, {}), (429, {"retry-after": "600"}, {}), (403, {}, secondary)]
    assert "rate limit" in ticket_after(desk, issue).error
    desk.calls(-30, -1, 20, 0.5, tool="refund")
    file_issue(desk.reviewer, desk.run_jobs()[1].id, "github")
    requests_by_then = []
    for minutes in (19, 21, 30, 32, 32.5):
        ticket_after(desk, issue, minutes)
        requests_by_then.append(len(github.requests))
    assert requests_by_then == [1, 2, 2, 3, 3]
    assert (ticket_after(desk, issue, 60).error, len(github.issues)) == (None, 2)


def test_wrong_settings_are_explained_and_the_ticket_is_filed_once_they_are_right(desk, github, issue):
    desk.settings.github_token = "expired"
    assert "TOOLWATCH_GITHUB_TOKEN" in ticket_after(desk, issue).error
    desk.settings.github_token, desk.settings.github_repository = TOKEN, "example/typo"
    assert "no such repository" in ticket_after(desk, issue, 10).error
    desk.settings.github_repository = REPOSITORY.replace("shop", "old-name")
    assert (ticket_after(desk, issue, 20).state, len(github.issues)) == ("open", 1)


def test_the_token_does_not_follow_a_redirect_to_another_server(desk, github, issue):
    with inbox() as other:
        github.refusals = [(307, {"location": f"http://{other.address}/"}, {})]
        assert "another host" in ticket_after(desk, issue).error
        assert other.attempts == 0


def test_an_issue_follows_its_ticket_but_a_person_has_the_last_word(desk, github, issue):
    ticket_after(desk, issue)
    assert [state_after(desk, github), state_after(desk, github), github.statuses[-1]] == ["open", "open", 304]
    assert state_after(desk, github, state="closed", state_reason="not_planned") == "dismissed"
    assert state_after(desk, github, state="open", state_reason="reopened") == "open"
    assert state_after(desk, github, state="closed", state_reason="duplicate") == "open"
    assert state_after(desk, github, state="open") == "open"
    assert state_after(desk, github, state="closed", state_reason="completed") == "resolved"
    desk.move(issue, "open")
    assert state_after(desk, github, title="Renamed") == "open"
    assert state_after(desk, github, deleted=True) == "open"
    file_issue(desk.reviewer, issue.id, "github")
    assert ticket_after(desk, issue).url == github.issues[1]["html_url"]


def test_a_regression_reopens_the_ticket_with_one_comment(desk, github, issue):
    ticket_after(desk, issue)
    assert state_after(desk, github, state="closed", state_reason="completed") == "resolved"
    desk.later(200)
    desk.later(30, 0.8)
    github.loses_answers = True
    assert desk.states() == ["regressed"]
    assert state_after(desk, github) == state_after(desk, github) == "regressed"
    [comment] = github.comments
    assert (github.issues[0]["state"], ticket_after(desk, issue).error) == ("open", None)
    assert "it is back at 80.0%" in comment["body"]
    assert state_after(desk, github, state="closed", state_reason="completed") == "resolved"


def test_a_ticket_that_a_merge_closed_has_days_for_its_fix_to_ship(desk, github, issue):
    ticket_after(desk, issue)
    state_after(desk, github, state="closed", state_reason="completed")
    desk.later(100, 0.4)
    assert desk.states() == ["resolved"]
    desk.later(10, 0.4)
    assert (desk.states(4 * DAY), github.issues[0]["state"]) == (["regressed"], "open")


def test_names_make_no_mention_link_or_reference(desk, github):
    name = "@octocat` #1 [a](//example.com)\n<img src=x>" + "long" * 30
    issue = desk.open_issue(tool=name, service=name, release=name, parameter=name)
    service.change_issue(desk.reviewer, issue.id, owner="@example/team")
    file_issue(desk.reviewer, issue.id, "github")
    ticket_after(desk, issue)
    [filed] = github.issues
    assert not re.search(r"@\w", filed["title"] + filed["body"])
    assert not re.search(r"octocat|#1|example.com|/team|img", re.sub(r"`[^`\n]*`", "", filed["body"]))
    assert len(filed["title"]) <= 256


def test_the_webhook_is_signed_keeps_its_id_when_tried_again_and_tells_of_later_states(desk):
    key = b"an example key of 32 bytes, long"
    with inbox() as tracker:
        desk.settings.issue_webhook_url = f"http://{tracker.address}/"
        desk.settings.issue_webhook_secret = f"whsec_{base64.b64encode(key).decode()}"
        issue = desk.open_issue()
        file_issue(desk.reviewer, issue.id, "webhook")
        tracker.status = 503
        assert ticket_after(desk, issue).error == "The webhook answered 503."
        tracker.status = 200
        ticket_after(desk, issue, 2)
        for state in ("resolved", "resolved", "open"):
            desk.move(issue, state)
            ticket_after(desk, issue)
    assert [message["type"] for message in tracker.taken] == ["issue.filed", "issue.resolved", "issue.reopened"]
    assert SECRET_VALUE not in str(tracker.taken)
    ids = [headers["webhook-id"] for headers, _ in tracker.requests]
    assert (ids[0] == ids[1], len(set(ids))) == (True, 3)
    for headers, body in tracker.requests:
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        assert headers["webhook-signature"] == f"v1,{base64.b64encode(hmac.digest(key, signed, 'sha256')).decode()}"


@pytest.mark.parametrize(
    ("given", "at_fault"),
    [
        ({"github_repository": "example/shop"}, "GITHUB_TOKEN"),
        ({"github_repository": "example/..", "github_token": "hush"}, "GITHUB_REPOSITORY"),
        ({"issue_webhook_url": "http://127.0.0.1/hush"}, "ISSUE_WEBHOOK_SECRET"),
        ({"issue_webhook_url": "http://127.0.0.1/", "issue_webhook_secret": "hush"}, "ISSUE_WEBHOOK_SECRET"),
    ],
)
def test_half_set_up_trackers_are_refused_at_the_start(given, at_fault):
    with pytest.raises(UserError, match=f"TOOLWATCH_{at_fault}: ") as refusal:
        load_settings(**given)
    assert "hush" not in str(refusal.value)
