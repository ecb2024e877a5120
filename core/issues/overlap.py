"""Issues that describe the same calls, as when each bad call breaks two rules. Only the worst leads the inbox."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select

from ..calls.conditions import conditions
from ..calls.tables import calls
from .later_calls import has_problem
from .model import ACTIVE_STATES, Issue

_SHARED = 0.8  # of the calls of each
_CALLS_READ = 500
_MOST_COMPARED = 20


def _could_share_calls(issue: Issue, other: Issue) -> bool:
    fewer, more = sorted((issue.counts.calls, other.counts.calls))
    is_same_place = (issue.key.tool, issue.scope) == (other.key.tool, other.scope)
    return other.id != issue.id and is_same_place and fewer >= _SHARED * more > 0


def issues_with_same_calls(connection: Connection, issue: Issue, all_issues: Sequence[Issue]) -> list[int]:
    """The ids of the issues that have most of this one's calls, and few others."""
    others = [other for other in all_issues if _could_share_calls(issue, other)][:_MOST_COMPARED]
    if not others:
        return []
    newest = select(*(has_problem(other.problem).label(f"has_{other.id}") for other in others))
    newest = newest.where(*conditions(issue.problem.calls_within(issue.scope)))
    rows = newest.order_by(calls.c.time.desc()).limit(_CALLS_READ).subquery()
    read, *shared = connection.execute(select(func.count(), *(func.count().filter(has) for has in rows.c))).one()
    return [
        other.id
        for other, in_both in zip(others, shared, strict=True)
        if read and in_both / read * issue.counts.calls >= _SHARED * max(issue.counts.calls, other.counts.calls)
    ]


def with_repeats_last(worst_first: Sequence[Issue]) -> list[Issue]:
    """Move to the end each issue whose calls a worse one, open or regressed, already describes."""
    leading: list[Issue] = []
    repeats: list[Issue] = []
    active_ids: set[int] = set()
    for issue in worst_first:
        if issue.reach and active_ids.intersection(issue.reach.same_calls_as):
            repeats.append(issue)
            continue
        leading.append(issue)
        if issue.state in ACTIVE_STATES:
            active_ids.add(issue.id)
    return leading + repeats
