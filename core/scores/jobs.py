"""Renew each issue's effects, and delete the scores that came before anybody knew that their user was erased."""

from datetime import datetime, timedelta
from time import monotonic

from sqlalchemy import Engine

from ..db.scheduler import Job
from ..filters import EARLIEST
from ..issues.model import ACTIVE_STATES, Issue
from ..issues.store.issues import load_issues
from ..privacy.erasures import anything_erased
from ..settings import Settings
from .effects import keep_only_effects_of, save_effects, times_measured
from .recording import erase_scores_again, lock_scores
from .store import good_directions

_STALE = timedelta(minutes=1)
_STALE_WHEN_CLOSED = timedelta(hours=1)
_SECONDS_PER_ROUND = 2


def _measure(engine: Engine, issue: Issue, now: datetime) -> None:
    from .measuring import effects_of  # pandas is loaded only where there are scores

    with engine.begin() as connection:
        directions = good_directions(connection)
        effects = effects_of(connection, issue.problem, issue.scope, directions)
        lock_scores(connection)
        if good_directions(connection) == directions:  # an admin or an erasure may have changed them meanwhile
            save_effects(connection, issue.id, effects, now)


def refresh_effects(engine: Engine, settings: Settings, now: datetime) -> None:
    """Measure the issues that have waited longest, for a few seconds at most."""
    with engine.begin() as connection:
        if not good_directions(connection):
            return
        issues = load_issues(connection)
        keep_only_effects_of(connection, [issue.id for issue in issues])
        measured = times_measured(connection)

    def due_at(issue: Issue) -> datetime:
        return measured.get(issue.id, EARLIEST) + (_STALE if issue.state in ACTIVE_STATES else _STALE_WHEN_CLOSED)

    deadline = None
    for issue in sorted(issues, key=due_at):
        if due_at(issue) > now or (deadline and monotonic() > deadline):
            return
        _measure(engine, issue, now)
        deadline = deadline or monotonic() + _SECONDS_PER_ROUND


def delete_erased_scores(engine: Engine, settings: Settings, now: datetime) -> None:
    with engine.begin() as connection:
        if anything_erased(connection):
            erase_scores_again(connection)


JOBS = (
    Job("score effects", timedelta(seconds=15), refresh_effects),
    Job("erased scores", timedelta(hours=6), delete_erased_scores),
)
