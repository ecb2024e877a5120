"""Small pieces that the inbox and an issue's page share."""

from dash import html

from ...core.addresses import href
from ...core.issues.model import Issue, Reach
from ..components import name, plural
from ..shell.view import Children


def state_mark(issue: Issue) -> Children:
    return html.Span(issue.state.capitalize(), className=f"issue-state {issue.state}")


def calls_address(issue: Issue) -> str:
    """Exactly the calls that the issue counts."""
    return href("/calls", issue.problem.calls_within(issue.scope))


def releases(reach: Reach | None) -> Children:
    """The first and the last release that had the problem, or None if its calls name none."""
    named = list(dict.fromkeys(filter(None, (reach.first_release, reach.last_release)))) if reach else []
    if len(named) == 2:
        return [name(named[0]), " → ", name(named[1])]
    return name(named[0]) if named else None


def affected(reach: Reach | None) -> str | None:
    """How many users it has hit; or conversations, where calls name no user."""
    if reach is None:
        return None
    number = plural(reach.users, "user") if reach.users else plural(reach.conversations, "conversation")
    return f"≥ {number}" if reach.is_lower_bound else number
