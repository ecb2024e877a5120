"""Find the traces of conversations, and tell a conversation from a session id that labels everybody's traffic."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, select

from ..calls.tables import traces
from ..db.bulk import among
from ..session_ids import is_placeholder

MOST_TRACES = 100  # a session id with more is not taken for one conversation
_IDS_AT_ONCE = 200


def _read_batch(connection: Connection, wanted: set[str]) -> dict[str, list[str]]:
    """One shared id may have millions of traces, so the query has a limit that only a shared id can fill."""
    while wanted:
        limit = len(wanted) * MOST_TRACES + 1
        query = select(traces.c.conversation, traces.c.trace_id, traces.c.user_id)
        rows = connection.execute(query.where(among(traces.c.conversation, wanted)).limit(limit)).all()
        trace_ids: defaultdict[str, list[str]] = defaultdict(list)
        users: defaultdict[str, set[str]] = defaultdict(set)
        for conversation, trace_id, user in rows:
            trace_ids[conversation].append(trace_id)
            if user:
                users[conversation].add(user)
        wanted = {name for name in wanted if len(trace_ids[name]) <= MOST_TRACES and len(users[name]) <= 1}
        if len(rows) < limit:
            return {name: trace_ids[name] for name in wanted}
    return {}


def traces_of_conversations(connection: Connection, session_ids: Collection[str]) -> dict[str, list[str]]:
    """The analysed traces of each id. Shared ids are left out: placeholders, and those of many users or traces."""
    ordered = sorted(name for name in session_ids if not is_placeholder(name))
    found: dict[str, list[str]] = {}
    for start in range(0, len(ordered), _IDS_AT_ONCE):
        found |= _read_batch(connection, set(ordered[start : start + _IDS_AT_ONCE]))
    return found
