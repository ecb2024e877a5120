"""Have calls show the judge's verdicts: a confident `wrong` as a flag, and a retry that it rejects as rejected."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, Engine, Row, exists, func, select
from sqlalchemy.dialects.postgresql import insert

from ..calls.amending import Amendment, AmendmentSource
from ..calls.amendment_tables import amendments
from ..calls.amendments import AmendmentKey, amend
from ..db.bulk import among
from ..db.locks import lock_traces
from ..model import Flag
from ..settings import Settings
from .amendment_tables import thresholds
from .calibration import DEFAULT_THRESHOLD
from .model import Question, StoredVerdict
from .tables import verdicts

_TRACES_AT_ONCE = 100
_SOURCES: dict[Question, AmendmentSource] = {"call": "judge of call", "retry": "judge of retry"}

_IS_APPLIED = exists().where(
    amendments.c.trace_id == verdicts.c.trace_id,
    amendments.c.call == verdicts.c.call,
    amendments.c.source == func.concat("judge of ", verdicts.c.question),
)


def store_threshold(connection: Connection, confidence: float) -> None:
    row = insert(thresholds).values(id=1, confidence=confidence)
    connection.execute(row.on_conflict_do_update(index_elements=["id"], set_={"confidence": confidence}))


def _amends(connection: Connection, settings: Settings) -> ColumnElement[bool]:
    """Whether a verdict is one that amends its call."""
    threshold = settings.judge_confidence
    if threshold is None:
        threshold = connection.scalar(select(func.coalesce(func.max(thresholds.c.confidence), DEFAULT_THRESHOLD)))
    confidence = verdicts.c.confidence
    flags = (verdicts.c.question == "call") & (verdicts.c.verdict == "wrong") & (confidence >= threshold)
    # The threshold follows labels on calls, which say nothing of the judge's answers about retries.
    rejects = (verdicts.c.question == "retry") & (verdicts.c.verdict == "right") & (confidence >= DEFAULT_THRESHOLD)
    return verdicts.c.verdict.is_not(None) & (confidence > 0) & (flags | rejects)


def flag_of(verdict: Row[Any] | StoredVerdict) -> Flag:
    """The flag that a `wrong` verdict on a call raises."""
    kind = verdict.kind or ""
    flag = Flag(kind, verdict.parameter, "model", verdict.reason, basis="judge", declared=verdict.declared)
    flag.confidence = verdict.confidence
    return flag


def _amendment_of(verdict: Row[Any]) -> Amendment:
    return Amendment(is_wrong=False) if verdict.question == "retry" else Amendment(added=(flag_of(verdict),))


def apply_verdicts(connection: Connection, settings: Settings, trace_ids: Collection[str]) -> None:
    """Amend these traces' calls by their verdicts. It takes the traces' locks, so hold no lock on a verdict's row."""
    lock_traces(connection, trace_ids)
    query = select(verdicts, _amends(connection, settings).label("amends"))
    changes = {
        AmendmentKey(row.call, _SOURCES[row.question]): _amendment_of(row) if row.amends else None
        for row in connection.execute(query.where(among(verdicts.c.trace_id, trace_ids)))
    }
    amend(connection, changes)


def apply_outstanding(engine: Engine, settings: Settings) -> None:
    """Amend every call that does not show its verdict as the present threshold has it."""
    with engine.connect() as connection:
        amends = _amends(connection, settings)
        judged = select(verdicts.c.trace_id)
        missing = connection.scalars(judged.where(amends, ~_IS_APPLIED)).all()
        outdated = connection.scalars(judged.where(~amends, _IS_APPLIED)).all()
    trace_ids = sorted({*missing, *outdated})
    for start in range(0, len(trace_ids), _TRACES_AT_ONCE):
        with engine.begin() as connection:
            apply_verdicts(connection, settings, trace_ids[start : start + _TRACES_AT_ONCE])
