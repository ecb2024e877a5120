"""The mailbox in which traces that continue each other meet."""

from collections.abc import Collection

from sqlalchemy import Connection, select

from ..db.bulk import among, by_column, insert_many
from .tables import links

LinkRow = tuple[int, bool, int, str]  # key, offered, time, trace id


_POST = insert_many(list(links.c)).on_conflict_do_nothing()


def post_links(connection: Connection, rows: Collection[LinkRow]) -> None:
    connection.execute(_POST, by_column(sorted(rows)))


def links_at(connection: Connection, keys: Collection[int]) -> dict[tuple[int, bool], list[tuple[int, str]]]:
    """The times and traces on each side of these keys, in order."""
    found: dict[tuple[int, bool], list[tuple[int, str]]] = {}
    for key, offered, time_ns, trace_id in connection.execute(select(links).where(among(links.c.key, keys))):
        found.setdefault((key, offered), []).append((time_ns, trace_id))
    return {side: sorted(traces) for side, traces in found.items()}
