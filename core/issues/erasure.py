"""Clear erased names out of issues."""

from sqlalchemy import Connection, delete, func, select, update

from ..db.locks import take_turn
from ..figures.tables import issues
from ..model import UNDECLARED, UNKNOWN_TOOL
from .tables import issue_events, issue_messages


def forget_name(connection: Connection, service: str, tool: str, path: str = "") -> None:
    """Delete the issues and messages that name a tool, or one of its parameters, and take the name out of comments."""
    take_turn(connection, "issues")  # a round that is under way could still open one
    if path:
        names_it = (issues.c.tool == tool) & (issues.c.parameter == path)
    else:
        names_it = (issues.c.tool == tool) | (issues.c.replacement == tool)
    connection.execute(delete(issues).where(issues.c.service == service, names_it))

    name, folded = (path, UNDECLARED) if path else (tool, UNKNOWN_TOOL)
    of_service = issue_events.c.issue_id.in_(select(issues.c.id).where(issues.c.service == service))
    # As in reports, a plain word is taken for the name only in backticks.
    if name.isalpha():
        name, folded = f"`{name}`", f"`{folded}`"
    comments = update(issue_events).where(of_service, issue_events.c.text.contains(name, autoescape=True))
    connection.execute(comments.values(text=func.replace(issue_events.c.text, name, folded)))
    words = issue_messages.c.notice["title"].astext.concat(issue_messages.c.notice["body"].astext)
    connection.execute(delete(issue_messages).where(words.contains(name, autoescape=True)))
