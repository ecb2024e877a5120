"""File an issue on GitHub, have it follow its ticket's state, and reopen the ticket when it regresses.

No row is locked during a request, so a slow GitHub never holds up a person who changes the issue.
"""

from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import Engine

from ...settings import Settings
from ..later_calls import start_watch
from ..model import Event, Issue
from ..store.events import add_event, history_of
from ..store.issues import load_issue
from ..transitions import move
from .github import GitHub, GitHubIssue, Gone
from .markdown import regression_text, ticket_text, ticket_title
from .model import RequestRefused, Ticket
from .store import save_ticket

_LOOK_EVERY = {"open": timedelta(minutes=2), "closed": timedelta(minutes=15)}
_AFTER_A_CRASH = timedelta(minutes=1)
_CLOCK_SKEW = timedelta(hours=1)
_TIME_TO_SHIP = timedelta(days=3)  # a merge closes the ticket before its fix is deployed


def _hidden(marker: str) -> str:
    return f"<!-- toolwatch {marker} -->"


class GitHubTickets:
    """One round's work on tickets."""

    def __init__(self, engine: Engine, settings: Settings, github: GitHub, now: datetime) -> None:
        self._engine = engine
        self._settings = settings
        self._github = github
        self._now = now

    def update(self, ticket: Ticket, issue: Issue) -> None:
        """Do what is due, and change `ticket` to match. The caller saves it, even after a `TrackerError`."""
        if ticket.state == "waiting":
            self._file(ticket, issue)
        else:
            try:
                self._keep_in_step(ticket, issue)
            except Gone:
                ticket.state = "deleted"
        ticket.due_at = self._now + _LOOK_EVERY[ticket.state] if ticket.state in _LOOK_EVERY else None

    def _file(self, ticket: Ticket, issue: Issue) -> None:
        filed = None
        if ticket.repository and ticket.attempted_at:
            filed = self._github.find_issue(ticket.repository, ticket.marker, ticket.attempted_at - _CLOCK_SKEW)
        filed = filed or self._create(ticket, issue)
        ticket.state, ticket.number, ticket.url = "open", filed.number, filed.html_url

    def _create(self, ticket: Ticket, issue: Issue) -> GitHubIssue:
        """GitHub has no idempotency key, so the attempt is stored first, and the next one looks for its marker."""
        assert self._settings.github_repository
        ticket.repository, ticket.attempted_at = self._settings.github_repository, self._now
        with self._engine.begin() as connection:
            save_ticket(connection, replace(ticket, due_at=self._now + _AFTER_A_CRASH))
        body = f"{ticket_text(issue, self._settings)}\n\n{_hidden(ticket.marker)}"
        try:
            return self._github.create_issue(ticket.repository, ticket_title(issue), body)
        except RequestRefused:
            ticket.attempted_at = None
            raise

    def _keep_in_step(self, ticket: Ticket, issue: Issue) -> None:
        assert ticket.repository and ticket.number
        has_regressed = issue.state == "regressed" and issue.changed_at > ticket.reported_at
        if has_regressed:
            self._report_regression(ticket, issue)
        elif changed := self._github.changed_issue(ticket.repository, ticket.number, ticket.etag):
            self._follow(ticket, *changed)
        ticket.reported_at = max(ticket.reported_at, issue.changed_at)

    def _report_regression(self, ticket: Ticket, issue: Issue) -> None:
        assert ticket.repository and ticket.number
        self._github.reopen_issue(ticket.repository, ticket.number)
        ticket.state, ticket.etag = "open", None
        marker = _hidden(f"{ticket.marker} {issue.changed_at.timestamp()}")
        if self._github.has_comment(ticket.repository, ticket.number, marker, issue.changed_at - _CLOCK_SKEW):
            return
        with self._engine.connect() as connection:
            regressions = [event for event in history_of(connection, issue.id) if event.action == "regressed"]
        text = regression_text(issue, self._settings, regressions[-1].text)
        self._github.add_comment(ticket.repository, ticket.number, f"{text}\n\n{marker}")

    def _follow(self, ticket: Ticket, remote: GitHubIssue, etag: str | None) -> None:
        """Only a change of the ticket's state moves the issue, so what a person then does to the issue stands."""
        has_moved = remote.state != ticket.state
        ticket.state, ticket.url, ticket.etag = remote.state, remote.html_url, etag
        if not has_moved:
            return
        with self._engine.begin() as connection:
            issue, now = load_issue(connection, ticket.issue_id, lock=True), self._now
            if remote.state == "open":
                if issue.state in ("resolved", "dismissed"):
                    move(connection, issue, "open", now, particulars="as its ticket was reopened")
            elif remote.state_reason == "duplicate":
                add_event(connection, Event(issue.id, now, None, "noted", "its ticket was closed as a duplicate"))
            elif remote.state_reason == "not_planned":
                if issue.state != "dismissed":
                    move(connection, issue, "dismissed", now, particulars="as its ticket was closed as not planned")
            elif issue.state not in ("resolved", "dismissed"):
                watch = replace(start_watch(connection, issue, now), ships_by=now + _TIME_TO_SHIP)
                move(connection, issue, "resolved", now, particulars="as its ticket was completed", watch=watch)
            save_ticket(connection, ticket)
