"""Which issue each problem has, and whether people have asked to hear no more of it."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from sqlalchemy import Connection, select

from .problems import ProblemKey
from .tables import issues

IssueState = Literal["open", "resolved", "regressed", "muted", "dismissed"]


class IssueLink(NamedTuple):
    id: int
    state: IssueState

    @property
    def is_quiet(self) -> bool:
        """Whether the problem stays out of rankings and alerts."""
        return self.state in ("muted", "dismissed")

    @property
    def path(self) -> str:
        return issue_path(self.id)


def issue_path(issue_id: int) -> str:
    return f"/issues/{issue_id}"


def issue_links(
    connection: Connection, service: str | None = None, tool: str | None = None
) -> dict[ProblemKey, IssueLink]:
    """The issue of each problem that has one, by `Problem.key`. It is one query on a small table."""
    query = select(issues.c.id, issues.c.state, *(issues.c[name] for name in ProblemKey._fields))
    if service is not None:
        query = query.where(issues.c.service == service)
    if tool is not None:
        query = query.where(issues.c.tool == tool)
    return {ProblemKey._make(row[2:]): IssueLink(row.id, row.state) for row in connection.execute(query)}


def is_quiet(links: Mapping[ProblemKey, IssueLink], key: ProblemKey) -> bool:
    """Whether a problem has an issue that is muted or dismissed."""
    return key in links and links[key].is_quiet
