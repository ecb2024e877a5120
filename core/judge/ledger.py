"""What the judge has used each day, and what went wrong. All replicas and commands share it."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, Date, cast, func, select, update
from sqlalchemy.dialects.postgresql import insert

from ..errors import UserError
from ..llm.faults import HANDLING, FaultKind, ModelFault
from ..settings import Settings
from .tables import faults, usage

_TODAY = cast(func.now(), Date)  # every session is in UTC
_DAYS_OF_FAULTS = 7


@dataclass(frozen=True)
class Spending:
    calls: int = 0
    tokens: int = 0


class Reservation(NamedTuple):
    day: date
    tokens: int


@dataclass(frozen=True)
class RecentFault:
    kind: FaultKind
    times: int
    message: str
    last_at: datetime


class BudgetSpent(UserError):
    def __init__(self) -> None:
        super().__init__(
            "the judge's budget for today is spent: raise TOOLWATCH_JUDGE_DAILY_CALLS or TOOLWATCH_JUDGE_DAILY_TOKENS"
        )


def reserve(connection: Connection, settings: Settings, tokens: int) -> Reservation:
    """Set aside one call and the most tokens that it can use, or raise `BudgetSpent`."""
    connection.execute(insert(usage).values(day=_TODAY, calls=0, tokens=0).on_conflict_do_nothing())
    fits = (usage.c.calls < settings.judge_daily_calls) & (usage.c.tokens + tokens <= settings.judge_daily_tokens)
    taking = update(usage).where(usage.c.day == _TODAY, fits)
    taking = taking.values(calls=usage.c.calls + 1, tokens=usage.c.tokens + tokens)
    day = connection.scalar(taking.returning(usage.c.day))
    if day is None:
        raise BudgetSpent
    return Reservation(day, tokens)


def settle(connection: Connection, reservation: Reservation, spent: Spending) -> None:
    """Replace a reservation by what was really spent."""
    calls, tokens = usage.c.calls + (spent.calls - 1), usage.c.tokens + (spent.tokens - reservation.tokens)
    answered_at = func.now() if spent.calls else usage.c.answered_at
    connection.execute(
        update(usage).where(usage.c.day == reservation.day).values(calls=calls, tokens=tokens, answered_at=answered_at)
    )


def spent_in(connection: Connection, days: int = 1) -> Spending:
    """What was spent in so many days, of which today is the last."""
    sums = select(func.sum(usage.c.calls), func.sum(usage.c.tokens)).where(usage.c.day > _TODAY - timedelta(days=days))
    calls, tokens = connection.execute(sums).one()
    return Spending(int(calls or 0), int(tokens or 0))


def record_fault(connection: Connection, fault: ModelFault) -> None:
    latest = {"message": str(fault), "last_at": func.now()}
    row = insert(faults).values(day=_TODAY, kind=fault.kind, times=1, **latest)
    again = {"times": faults.c.times + 1, **latest}
    connection.execute(row.on_conflict_do_update(index_elements=faults.primary_key, set_=again))


def recent_faults(connection: Connection) -> list[RecentFault]:
    """Each kind of fault of the last week, the latest first."""
    latest_message = func.array_agg(faults.c.message).aggregate_order_by(faults.c.last_at.desc())
    query = (
        select(faults.c.kind, func.sum(faults.c.times), latest_message, func.max(faults.c.last_at))
        .where(faults.c.day > _TODAY - timedelta(days=_DAYS_OF_FAULTS))
        .group_by(faults.c.kind)
        .order_by(func.max(faults.c.last_at).desc())
    )
    rows = connection.execute(query)
    return [RecentFault(kind, int(times), messages[0], last_at) for kind, times, messages, last_at in rows]


def stopping_fault(connection: Connection) -> RecentFault | None:
    """A fault that only a change of settings can cure, unless the model has answered since."""
    answered_at = connection.scalar(select(func.max(usage.c.answered_at)))
    stopping = (fault for fault in recent_faults(connection) if HANDLING[fault.kind].cause == "settings")
    return next((fault for fault in stopping if answered_at is None or fault.last_at > answered_at), None)
