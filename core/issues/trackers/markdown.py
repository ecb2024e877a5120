"""An issue as a ticket's title and text. They hold names and figures, and no content.

Every name stands in a code span, where Markdown makes no link, mention or reference of it.
"""

from ...alerts.channels import inert
from ...figures.wording import advice_for, meaning_of
from ...phrases import code, plural
from ...settings import Settings
from ..model import Issue
from ..wording import share_words

_LONGEST_TITLE = 240  # GitHub takes 256 characters


def ticket_title(issue: Issue) -> str:
    title = inert(issue.title.replace("`", ""))
    return title if len(title) <= _LONGEST_TITLE else f"{title[:_LONGEST_TITLE]}…"


def _facts(issue: Issue) -> list[str]:
    counts, reach = issue.counts, issue.reach
    period = "among the imported calls" if counts.imported else f"in the week from {counts.start:%Y-%m-%d}"
    facts = [f"Service: {code(issue.key.service)}", f"Rate: {share_words(issue.problem.share)}, {period}"]
    if reach:
        at_least = "at least " if reach.is_lower_bound else ""
        facts.append(f"Affected: {at_least}{plural(reach.conversations, 'conversation')}")
    if reach and reach.first_release and reach.last_release:
        facts.append(f"Releases: first in {code(reach.first_release)}, last in {code(reach.last_release)}")
    if issue.owner:
        facts.append(f"Owner: {code(issue.owner)}")
    return facts


def _link(issue: Issue, settings: Settings) -> str:
    return f"[Examples and history in Toolwatch]({settings.url}{issue.path})"


def ticket_text(issue: Issue, settings: Settings) -> str:
    paragraphs = [
        f"{issue.title}. {meaning_of(issue.problem)}",
        "\n".join(f"- {fact}" for fact in _facts(issue)),
        f"**Suggested fix.** {advice_for(issue.problem)}",
    ]
    return "\n\n".join([*map(inert, paragraphs), _link(issue, settings)])


def regression_text(issue: Issue, settings: Settings, particulars: str) -> str:
    return f"Toolwatch found that this has regressed, {particulars}.\n\n{_link(issue, settings)}"
