"""What an alert's failures have in common, and which change brought them."""

from collections.abc import Iterator
from datetime import timedelta

from msgspec.structs import replace

from ..calls.rollup_tables import FIVE_MINUTES, call_counts
from ..calls.tally import tally
from ..figures.failures import errors_by_kind
from ..figures.model import FAILED_OUTCOMES
from ..figures.problems import invalid_problems
from ..filters import Filter
from ..model import VARYING_VERSION
from .failing import HISTORY
from .model import Cause, Change, Place, Signal, live_calls
from .store.traffic import Traffic, failures_in

RECENT = timedelta(hours=12)  # a change older than this, before the window, is not blamed


def _changes(traffic: Traffic, where: Filter) -> Iterator[Change]:
    """Each version, model and release that is new, and has at least half of the failures."""
    assert where.start is not None
    connection, since = traffic.connection, where.start - RECENT
    for kind in ("version", "model", "release"):
        rows = tally(connection, call_counts, where, by=[kind], measures=FAILED_OUTCOMES)
        worst = max(rows, key=failures_in, default=None)
        if worst is None or worst[kind] in ("", VARYING_VERSION):
            continue
        if failures_in(worst) < sum(map(failures_in, rows)) / 2:
            continue
        history = replace(where, start=since - HISTORY, version=None, model=None)
        firsts = {}
        for row in tally(connection, call_counts, history, by=[kind], step=FIVE_MINUTES, measures=["calls"]):
            firsts.setdefault(row[kind], row["bucket"])
        if (first := firsts[worst[kind]]) >= since and first > min(firsts.values()):
            yield Change(kind, worst[kind], first)


def find_cause(traffic: Traffic, place: Place, signal: Signal) -> Cause:
    """The problem behind at least a third of the signal's failures, if there is one, and what changed before them."""
    subject, connection = signal.subject, traffic.connection
    where = replace(live_calls(place, signal.since, traffic.end), version=subject.version, model=subject.model)
    changes = tuple(_changes(traffic, where))
    if subject.rule is not None:
        return Cause(subject.parameter, subject.rule, failures=signal.count.failures, changes=changes)

    invalid = invalid_problems(connection, where, {})
    candidates = [Cause(problem.parameter, problem.rule, failures=problem.calls) for problem in invalid]
    candidates += [Cause(failure=kind, failures=calls) for kind, calls in errors_by_kind(connection, where).items()]
    commonest = max(candidates, key=lambda cause: cause.failures, default=Cause())
    explains_enough = commonest.failures >= signal.count.failures / 3
    return replace(commonest if explains_enough else Cause(), changes=changes)
