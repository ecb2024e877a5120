"""What an alert's failures have in common, and which change brought them."""

from collections.abc import Iterator
from datetime import timedelta
from typing import get_args

from msgspec.structs import replace

from ..calls.rollup_tables import FIVE_MINUTES, call_counts, error_counts
from ..calls.tally import tally
from ..filters import Filter
from ..model import VARYING_VERSION, Failure
from .failing import HISTORY
from .model import Cause, Change, Place, Signal, live_calls
from .store.traffic import FAILURES, Traffic, failures_in

RECENT = timedelta(hours=12)  # a change older than this, before the window, is not blamed


def _changes(traffic: Traffic, where: Filter) -> Iterator[Change]:
    assert where.start is not None
    connection, since = traffic.connection, where.start - RECENT
    for kind in ("version", "model", "release"):
        rows = tally(connection, call_counts, where, by=[kind], measures=FAILURES)
        worst = max(rows, key=failures_in, default=None)
        if (
            worst is None
            or worst[kind] in ("", VARYING_VERSION)
            or 2 * failures_in(worst) < sum(map(failures_in, rows))
        ):
            continue
        history = replace(where, start=since - HISTORY, version=None, model=None)
        firsts = {}
        for row in tally(connection, call_counts, history, by=[kind], step=FIVE_MINUTES, measures=["calls"]):
            firsts.setdefault(row[kind], row["bucket"])
        if (first := firsts[worst[kind]]) >= since and first > min(firsts.values()):
            yield Change(kind, worst[kind], first)


def find_cause(traffic: Traffic, place: Place, signal: Signal) -> Cause:
    subject, connection = signal.subject, traffic.connection
    where = replace(live_calls(place, signal.since, traffic.end), version=subject.version, model=subject.model)
    changes = tuple(_changes(traffic, where))
    if subject.rule is not None:
        return Cause(subject.parameter, subject.rule, failures=signal.count.failures, changes=changes)

    errors = tally(connection, error_counts, where, by=["parameter", "rule"], measures=["calls"])
    [kinds] = tally(connection, call_counts, where, measures=[f"failure_{kind}" for kind in get_args(Failure)])
    suspects = [
        *(Cause(row["parameter"], row["rule"], failures=row["calls"]) for row in errors),
        *(Cause(failure=kind, failures=kinds[f"failure_{kind}"]) for kind in get_args(Failure)),
    ]
    commonest = max(suspects, key=lambda cause: cause.failures)
    return replace(commonest if 3 * commonest.failures >= signal.count.failures else Cause(), changes=changes)
