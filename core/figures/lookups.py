"""Which tools only look things up. Their "not found" is an answer, and nobody's fault."""

from collections.abc import Collection

from sqlalchemy import Connection, select

from ..calls.definitions import ALL_SERVICES, load_definitions
from ..calls.tables import definitions
from ..checks.tool_purpose import only_reads
from ..db.bulk import among
from .model import ToolKey


def find_lookups(connection: Connection, tools: Collection[ToolKey]) -> set[ToolKey]:
    """Those of the tools that only read, going by their names and their newest definitions."""
    query = select(definitions.c.service, definitions.c.tool, definitions.c.version)
    query = query.where(among(definitions.c.tool, {key.tool for key in tools}))
    rows = connection.execute(query.order_by(definitions.c.first_received_at))
    newest = {ToolKey(row.service, row.tool): row.version for row in rows}
    loaded = load_definitions(connection, set(newest.values()))

    def is_lookup(key: ToolKey) -> bool:
        version = newest.get(key) or newest.get(ToolKey(ALL_SERVICES, key.tool), "")
        return only_reads(key.tool, loaded.get(version)) is True

    return set(filter(is_lookup, tools))
