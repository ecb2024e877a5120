"""Amend stored calls: at once, and again whenever a worker analyses their trace.

An amendment is stored apart from its call, so it outlasts the call's row. Whoever changes one holds the trace's lock.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection, delete, select, tuple_
from sqlalchemy.dialects.postgresql import insert

from ..db.bulk import among
from ..jsontext import dump_strict
from ..model import Call, Flag, Trace, trace_id_of
from . import rollups
from .amending import Amendment, AmendmentSource, amended
from .amendment_tables import IS_SET_ASIDE, amendments, set_aside_kinds
from .queue import enqueue
from .rows import load_calls, tool_group, update_flags

_decoder = msgspec.json.Decoder(Amendment)
_LOAD = select(amendments).where(among(amendments.c.trace_id, (), "ids"))
_SET_ASIDE = select(set_aside_kinds.c.service, set_aside_kinds.c.tool, set_aside_kinds.c.kind).where(IS_SET_ASIDE)


class AmendmentKey(NamedTuple):
    call: str
    source: AmendmentSource


def load_amendments(connection: Connection, trace_ids: Collection[str]) -> dict[AmendmentKey, Amendment]:
    rows = connection.execute(_LOAD, {"ids": list(trace_ids)}) if trace_ids else ()
    return {AmendmentKey(row.call, row.source): _decoder.decode(row.body) for row in rows}


def _store(connection: Connection, changes: Mapping[AmendmentKey, Amendment | None]) -> None:
    """Write amendments, and delete those that are None."""
    if removed := [key for key, amendment in changes.items() if amendment is None]:
        in_traces = among(amendments.c.trace_id, {trace_id_of(key.call) for key in removed})
        is_removed = tuple_(amendments.c.call, amendments.c.source).in_(removed)
        connection.execute(delete(amendments).where(in_traces, is_removed))
    rows = [
        {"trace_id": trace_id_of(key.call), **key._asdict(), "body": dump_strict(amendment).decode()}
        for key, amendment in changes.items()
        if amendment is not None
    ]
    if rows:
        statement = insert(amendments)
        body = {"body": statement.excluded.body}
        connection.execute(statement.on_conflict_do_update(index_elements=amendments.primary_key, set_=body), rows)


def _amended_calls(
    connection: Connection, calls: Sequence[Call], stored: Mapping[AmendmentKey, Amendment]
) -> list[Call]:
    """Those of the calls that the amendments, or the kinds that are set aside, change."""
    by_call: defaultdict[str, dict[AmendmentSource, Amendment]] = defaultdict(dict)
    for key, amendment in stored.items():
        by_call[key.call][key.source] = amendment
    concerned = [call for call in calls if call.flags or call.retry_rejected or call.id in by_call]
    set_aside: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for service, tool, kind in connection.execute(_SET_ASIDE) if concerned else ():
        set_aside[service, tool].add(kind)
    changed = []
    for call in concerned:
        new = amended(call, by_call[call.id], set_aside[call.service, tool_group(call)])
        if (new.flags, new.retry_rejected) != (call.flags, call.retry_rejected):
            changed.append(new)
    return changed


def reapply(connection: Connection, trace_ids: Collection[str]) -> None:
    """Bring the traces' stored calls, and the rollups, into line with their amendments. Do it last in a transaction."""
    changed = _amended_calls(connection, load_calls(connection, trace_ids), load_amendments(connection, trace_ids))
    if changed:
        changed_traces = list({call.trace_id for call in changed})
        before = rollups.share_of(connection, changed_traces)
        update_flags(connection, changed)
        rollups.move(connection, before, rollups.share_of(connection, changed_traces))


def amend(connection: Connection, changes: Mapping[AmendmentKey, Amendment | None]) -> None:
    """Replace amendments, or take back those that are None, and have the calls show it. Do it last in a transaction."""
    _store(connection, changes)
    reapply(connection, {trace_id_of(key.call) for key in changes})


def _moves(
    stored: Mapping[AmendmentKey, Amendment], new_ids: Mapping[str, str]
) -> dict[AmendmentKey, Amendment | None]:
    """The changes that put amendments under their calls' new ids."""
    moving = {key: amendment for key, amendment in stored.items() if key.call in new_ids}
    moved = {key._replace(call=new_ids[key.call]): amendment for key, amendment in moving.items()}
    return dict.fromkeys(moving) | moved


def rename_amended_calls(connection: Connection, new_ids: Mapping[str, str]) -> None:
    """Move amendments to the ids that their calls are about to be stored under."""
    stored = load_amendments(connection, {trace_id_of(former) for former in new_ids})
    _store(connection, _moves(stored, new_ids))


def amend_analysed(connection: Connection, traces: Sequence[Trace]) -> None:
    """Amend the calls of traces that are about to be stored. With no amendments and no flags, it costs one query."""
    trace_ids = {trace.id for trace in traces}
    stored = load_amendments(connection, trace_ids)
    aliases = {former: present for trace in traces for former, present in trace.aliases.items()} if stored else {}
    if moves := _moves(stored, aliases):
        _store(connection, moves)
        # A call may have gone to a trace whose lock is not held. That trace's next analysis amends it.
        enqueue(connection, {trace_id_of(key.call) for key in moves} - trace_ids)
        stored = load_amendments(connection, trace_ids)
    calls = [call for trace in traces for call in trace.calls]
    if changed := {call.id: call for call in _amended_calls(connection, calls, stored)}:
        for trace in traces:
            trace.calls = [changed.get(call.id, call) for call in trace.calls]


def rewrite_added_flags(connection: Connection, trace_ids: Collection[str], rewrite: Callable[[Flag], Flag]) -> None:
    """Change the text of the flags that these traces' amendments add. The calls' own rows are left to the caller."""
    adding = {key: each for key, each in load_amendments(connection, trace_ids).items() if each.added}
    _store(connection, {key: replace(each, added=tuple(map(rewrite, each.added))) for key, each in adding.items()})


def erase_amendments(connection: Connection, trace_ids: Collection[str], call_ids: Iterable[str] | None = None) -> None:
    """Delete the traces' amendments, or only those of some of their calls."""
    if trace_ids:
        only = [] if call_ids is None else [among(amendments.c.call, call_ids)]
        connection.execute(delete(amendments).where(among(amendments.c.trace_id, trace_ids), *only))
