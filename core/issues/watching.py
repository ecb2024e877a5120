"""Regress resolved issues that are back, and reopen muted ones whose time is up or that have got worse."""

from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection, Engine

from ..alerts.channels import Notice
from ..errors import Missing
from ..phrases import percent
from ..settings import Settings
from .delivery import recipients_of
from .evidence import FEWEST_EPISODES, Window, sign_of_regression, sign_of_worsening
from .later_calls import count_later_calls, newest_windows
from .model import Issue, Watch
from .store import messages
from .store.issues import load_issue, load_watched, update_issue
from .transitions import move
from .wording import notice_of, regression_words, share_words


def _new_evidence(connection: Connection, issue: Issue, watch: Watch) -> tuple[Window, list[Window]] | None:
    """All the later calls, and windows of the newest. They are read only when more of them have the problem."""
    later = count_later_calls(connection, issue, watch)
    if later.share.hits < FEWEST_EPISODES or later.share.hits == watch.judged_calls:
        return None
    update_issue(connection, issue.id, watch=replace(watch, judged_calls=int(later.share.hits)))
    newest = newest_windows(connection, issue, watch, later)
    return Window(later.share, newest[-1].calls_per_episode), newest


def _tell(connection: Connection, settings: Settings, issue: Issue, notice: Notice, now: datetime) -> None:
    for recipient in recipients_of(connection, settings, issue):
        messages.queue(connection, recipient, notice, now)


def _look_at(connection: Connection, settings: Settings, issue: Issue, now: datetime) -> None:
    if issue.muted_until and issue.muted_until <= now:
        move(connection, issue, "open", now, particulars="as its time ran out")
    watch = issue.watch
    if watch is None or issue.state not in ("resolved", "muted"):
        return
    evidence = _new_evidence(connection, issue, watch)
    if evidence is None:
        return
    if issue.state == "resolved" and (regression := sign_of_regression(watch, *evidence, now)):
        why = regression_words(regression, watch)
        issue = move(connection, issue, "regressed", now, particulars=why, watch=watch)
        _tell(connection, settings, issue, notice_of(issue, settings, "Regressed: issue", f"It regressed, {why}."), now)
    elif issue.state == "muted" and (worse := sign_of_worsening(watch, *evidence)):
        rates = f"at {share_words(worse)}, up from {percent(watch.before.rate)} when it was muted"
        issue = move(connection, issue, "open", now, particulars=rates)
        _tell(connection, settings, issue, notice_of(issue, settings, "Worse: issue", f"It is now {rates}."), now)


def watch_issues(engine: Engine, settings: Settings, now: datetime) -> None:
    """A change of state and its message are one transaction, so no replica repeats either."""
    with engine.connect() as connection:
        for listed in load_watched(connection):
            try:
                _look_at(connection, settings, load_issue(connection, listed.id, lock=True), now)
            except Missing:
                continue  # erased meanwhile
            connection.commit()
