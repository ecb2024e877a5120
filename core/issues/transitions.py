"""Move an issue to another state. Every change of state, by a person or by Toolwatch, passes through here."""

from datetime import datetime

from sqlalchemy import Connection

from ..figures.issue_links import IssueState
from .model import Action, Event, Issue, Watch
from .store.events import add_event
from .store.issues import load_issue, update_issue


def move(
    connection: Connection,
    issue: Issue,
    state: IssueState,
    now: datetime,
    *,
    user: str | None = None,
    particulars: str = "",
    watch: Watch | None = None,
    muted_until: datetime | None = None,
) -> Issue:
    """Change the state of a locked issue, add that to its history, and return the issue as it now is."""
    action: Action = "reopened" if state == "open" else state
    update_issue(connection, issue.id, state=state, changed_at=now, watch=watch, muted_until=muted_until)
    add_event(connection, Event(issue.id, now, user, action, particulars))
    return load_issue(connection, issue.id)
