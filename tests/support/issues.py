"""Traffic around the present moment, and the jobs that turn it into issues."""

from datetime import UTC, datetime, timedelta

from tests.support.alerts import Timeline
from toolwatch.core.access.actor import Actor
from toolwatch.core.issues import service
from toolwatch.core.issues.jobs import JOBS
from toolwatch.core.issues.model import StateChange


class Desk:
    """`calls` takes the arguments of `Timeline.calls`, with times in minutes from now."""

    def __init__(self, engine, settings):
        self.engine, self.settings = engine, settings
        self.admin, self.reviewer, self.viewer = (
            Actor(engine, settings, "ada", role) for role in ("admin", "reviewer", "viewer")
        )

    def calls(self, *arguments, **fields):
        return Timeline(self.engine, self.settings, datetime.now(UTC)).calls(*arguments, **fields)

    def later(self, total, failing=0.0, **fields):
        """Calls that are newer than everything so far."""
        return self.calls(0, 1e-5, total, failing, **fields)

    def run_jobs(self, minutes=0):
        """Run each job once, and return the issues."""
        for job in JOBS:
            job.run(self.engine, self.settings, datetime.now(UTC) + timedelta(minutes=minutes))
        return service.list_issues(self.viewer, service.IssueFilter())

    def states(self, minutes=0):
        return [issue.state for issue in self.run_jobs(minutes)]

    def open_issue(self, **fields):
        self.calls(-30, -1, 100, 0.4, **fields)
        [issue] = self.run_jobs()
        return issue

    def move(self, issue, state, **terms):
        return service.change_issue(self.reviewer, issue.id, state=StateChange(state, **terms))

    def actions(self, issue):
        return [event.action for event in service.issue_in_full(self.reviewer, issue.id).history]
