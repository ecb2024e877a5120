"""Regress resolved issues that are back, and reopen muted ones whose time is up or that have got worse."""

from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection, Engine

from ..errors import Missing
from ..phrases import percent
from ..settings import Settings
from ..statistics import Share
from .delivery import recipients_of
from .evidence import FEWEST_EPISODES, Window, sign_of_regression, sign_of_worsening
from .later_calls import count_later_calls, newest_windows
from .model import Issue, Watch
from .store import messages
from .store.issues import load_issue, load_watched, update_issue
from .transitions import move
from .wording import notice_of, share_words


def _bad_sign(connection: Connection, issue: Issue, watch: Watch) -> Share | None:
    """The calls that end the issue's state, if any do. Calls are read only when more of them have the problem."""
    later = count_later_calls(connection, issue, watch)
    if later.share.hits < FEWEST_EPISODES or later.share.hits == watch.judged_calls:
        return None
    update_issue(connection, issue.id, watch=replace(watch, judged_calls=int(later.share.hits)))
    newest = newest_windows(connection, issue, watch, later)
    all_later = Window(later.share, newest[-1].calls_per_episode)
    find_sign = sign_of_regression if issue.state == "resolved" else sign_of_worsening
    return find_sign(watch, all_later, newest)


def _look_at(connection: Connection, settings: Settings, issue: Issue, now: datetime) -> None:
    if issue.muted_until and issue.muted_until <= now:
        move(connection, issue, "open", now, particulars="as its time ran out")
    watch = issue.watch
    if watch is None or issue.state not in ("resolved", "muted"):
        return
    sign = _bad_sign(connection, issue, watch)
    if sign is None:
        return
    if issue.state == "resolved":
        rates = f"at {share_words(sign)}, against {percent(watch.before.rate)} before the fix"
        issue = move(connection, issue, "regressed", now, particulars=rates, watch=watch)
        notice = notice_of(issue, settings, "Regressed: issue", f"It is back {rates}.")
    else:
        rates = f"at {share_words(sign)}, up from {percent(watch.before.rate)} when it was muted"
        issue = move(connection, issue, "open", now, particulars=rates)
        notice = notice_of(issue, settings, "Worse: issue", f"It is now {rates}.")
    for recipient in recipients_of(connection, settings, issue):
        messages.queue(connection, recipient, notice, now)


def watch_issues(engine: Engine, settings: Settings, now: datetime) -> None:
    """A change of state and its message are one transaction, so no replica repeats either."""
    with engine.connect() as connection:
        for listed in load_watched(connection):
            try:
                _look_at(connection, settings, load_issue(connection, listed.id, lock=True), now)
            except Missing:
                continue  # erased meanwhile
            connection.commit()
