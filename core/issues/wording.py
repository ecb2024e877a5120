"""The messages that teams get about issues. Names stand in backticks."""

from collections.abc import Sequence

from ..alerts.channels import Notice
from ..figures.wording import advice_for
from ..phrases import percent, plural, printable, shown
from ..settings import Settings
from ..statistics import Share
from .evidence import Regression
from .model import Issue, Watch

_MOST_LISTED = 10


def share_words(share: Share) -> str:
    return f"{percent(share.rate)} ({round(share.hits):,} of {plural(round(share.total), 'call')})"


def regression_words(regression: Regression, watch: Watch) -> str:
    """What follows "it regressed,", without a full stop."""
    rates = f"{share_words(regression.share)}, against {percent(watch.before.rate)} before the fix"
    if not regression.never_fixed:
        return f"as it is back at {rates}"
    advice = "" if watch.release else ". If the fix is not deployed yet, resolve the issue from its release on"
    return f"as its rate has not fallen: {rates}{advice}"


def _paragraph(issue: Issue, settings: Settings, news: str) -> str:
    owner = printable(issue.owner) if issue.owner else "nobody"
    lines = [
        news or f"It affects {share_words(issue.problem.share)}.",
        f"Service: {shown(printable(issue.key.service), 80)}. Owner: {owner}.",
        advice_for(issue.problem),
        settings.url + issue.path,
    ]
    return "\n".join(lines)


def notice_of(issue: Issue, settings: Settings, prefix: str, news: str = "") -> Notice:
    """A message about one issue. `news` replaces the sentence on its rate."""
    title = f"{prefix} #{issue.id}: {issue.title}"
    tone = "failure" if issue.state == "regressed" else "warning"
    return Notice(title, _paragraph(issue, settings, news), tone, link=settings.url + issue.path)


def opening_notice(opened: Sequence[Issue], settings: Settings) -> Notice:
    """One message for the issues that opened together."""
    if len(opened) == 1:
        return notice_of(opened[0], settings, "New issue")
    inbox = f"{settings.url}/issues"
    paragraphs = [f"#{one.id}: {one.title}\n{_paragraph(one, settings, '')}" for one in opened[:_MOST_LISTED]]
    if len(opened) > _MOST_LISTED:
        paragraphs.append(f"And {len(opened) - _MOST_LISTED} more: {inbox}")
    return Notice(f"{len(opened)} new issues", "\n\n".join(paragraphs), "warning", link=inbox)
