"""Kinds of flag that do not count on one tool. Review decides which they are, and the stored calls follow."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from datetime import timedelta

from sqlalchemy import Connection, Engine, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from ..db.locks import lock_traces
from .amendment_tables import IS_SET_ASIDE, set_aside_kinds
from .amendments import reapply
from .conditions import has_flag
from .tables import calls

_TRACES_AT_ONCE = 100
_LONGEST_ANALYSIS = timedelta(minutes=2)  # for so long, a worker may store calls by the kinds as they were before


@dataclass(frozen=True)
class KindOnTool:
    """A kind of flag on one tool, and what reviewers made of it in the latest sampled conversations."""

    service: str
    tool: str
    kind: str
    labelled: int
    rejected: int
    discredited: bool
    kept: bool = False  # an admin has it counted all the same


def discredited_kinds(connection: Connection, service: str | None, tool: str | None) -> list[KindOnTool]:
    """Those that are set aside, and those that would be if no admin had kept them."""
    scope = {name: value for name, value in (("service", service), ("tool", tool)) if value is not None}
    query = select(*(set_aside_kinds.c[field.name] for field in fields(KindOnTool))).filter_by(
        discredited=True, **scope
    )
    return [KindOnTool(*row) for row in connection.execute(query.order_by(*set_aside_kinds.primary_key))]


def store_assessments(connection: Connection, service: str, tool: str, assessed: Sequence[KindOnTool]) -> None:
    """Replace what is known of a tool's kinds. An admin's choice to keep one stays."""
    before = {each.kind for each in discredited_kinds(connection, service, tool)}
    now = {each.kind: each for each in assessed if each.discredited}
    for kind in before - now.keys():
        this_kind = update(set_aside_kinds).filter_by(service=service, tool=tool, kind=kind)
        connection.execute(this_kind.values(discredited=False, changed_at=func.now()))
    for kind, each in now.items():
        changes = {"labelled": each.labelled, "rejected": each.rejected, "discredited": True}
        if kind not in before:
            changes["changed_at"] = func.now()
        row = insert(set_aside_kinds).values(**asdict(each), changed_at=func.now())
        connection.execute(row.on_conflict_do_update(index_elements=set_aside_kinds.primary_key, set_=changes))


def keep_kind(connection: Connection, service: str, tool: str, kind: str, kept: bool) -> bool:
    """Have a discredited kind counted all the same, or set aside again. False if it is not discredited."""
    this_kind = update(set_aside_kinds).filter_by(service=service, tool=tool, kind=kind, discredited=True)
    return bool(connection.execute(this_kind.values(kept=kept, changed_at=func.now())).rowcount)


def forget_tool(connection: Connection, service: str, tool: str) -> None:
    connection.execute(delete(set_aside_kinds).filter_by(service=service, tool=tool))


def restate_calls(engine: Engine) -> None:
    """Have the stored calls follow each kind that has been set aside or brought back."""
    is_settled = set_aside_kinds.c.changed_at < func.now() - _LONGEST_ANALYSIS
    query = select(set_aside_kinds, IS_SET_ASIDE.label("is_set_aside"), is_settled.label("is_settled"))
    with engine.connect() as connection:
        changed = connection.execute(query.where(set_aside_kinds.c.changed_at.is_not(None))).all()
    for row in changed:
        outdated = has_flag(kind=row.kind, basis="rule", rejected=None if row.is_set_aside else "set_aside")
        of_tool = select(calls.c.trace_id).filter_by(service=row.service, tool_group=row.tool)
        with engine.connect() as connection:
            trace_ids = connection.scalars(of_tool.where(outdated).order_by(calls.c.time.desc())).all()
        for start in range(0, len(trace_ids), _TRACES_AT_ONCE):
            batch = set(trace_ids[start : start + _TRACES_AT_ONCE])
            with engine.begin() as connection:
                lock_traces(connection, batch)
                reapply(connection, batch)
        if row.is_settled:
            unchanged = {name: getattr(row, name) for name in ("service", "tool", "kind", "changed_at")}
            with engine.begin() as connection:
                connection.execute(update(set_aside_kinds).filter_by(**unchanged).values(changed_at=None))
