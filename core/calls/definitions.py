"""Tool definitions: each version is stored once."""

from collections.abc import Collection, Iterable
from datetime import timedelta
from hashlib import blake2b

from sqlalchemy import Connection, false, func, select
from sqlalchemy.dialects.postgresql import insert

from .. import jsontext
from ..access import audit
from ..db.bulk import among
from ..model import Definition
from .tables import calls, definitions, queue, toolsets

ALL_SERVICES = ""
# More than people edit a tool by hand. Past it, the schema is taken to differ for every user.
MOST_VERSIONS = 50
VERSION_WINDOW = timedelta(days=7)


def definition_from(body: str) -> Definition:
    """Read a definition from its stored JSON."""
    return Definition(**jsontext.parse(body))


def _rows(service: str, tools: Iterable[Definition]) -> list[dict[str, str]]:
    by_version = {tool.version: tool for tool in tools}
    return [
        {"service": service, "version": version, "tool": tool.name, "body": jsontext.dump(tool)}
        for version, tool in sorted(by_version.items())
    ]


def store_definitions(connection: Connection, service: str, tools: Iterable[Definition]) -> None:
    """Store those that are new. The caller has masked them."""
    if rows := _rows(service, tools):
        connection.execute(insert(definitions).on_conflict_do_nothing(), rows)


def register_definitions(connection: Connection, service: str, tools: Collection[Definition], *, by: str) -> int:
    """Use these, in place of earlier ones of the same names, for calls whose telemetry has no schema.

    The caller has masked them. Stored calls that lacked one are queued for analysis.
    Returns the number of their traces.
    """
    now = {"registered_at": func.now()}
    statement = insert(definitions).values(now).on_conflict_do_update(index_elements=definitions.primary_key, set_=now)
    connection.execute(statement, _rows(service, tools))
    audit.record(connection, by, "register definitions", {"service": service, "tools": [tool.name for tool in tools]})
    lacking = select(calls.c.trace_id, false()).distinct()
    lacking = lacking.where(among(calls.c.tool_group, (tool.name for tool in tools)), calls.c.gaps.contains(["schema"]))
    if service != ALL_SERVICES:
        lacking = lacking.where(calls.c.service == service)
    queueing = insert(queue).from_select(["trace_id", "new_facts"], lacking).execution_options(preserve_rowcount=True)
    return connection.execute(queueing).rowcount


def registered_definitions(connection: Connection) -> dict[tuple[str, str], Definition]:
    """The newest registered definition for each service and tool."""
    query = select(definitions).where(definitions.c.registered_at.is_not(None)).order_by(definitions.c.registered_at)
    bodies = {(row.service, row.tool): row.body for row in connection.execute(query)}
    return {key: definition_from(body) for key, body in bodies.items()}


def load_definitions(connection: Connection, versions: Collection[str]) -> dict[str, Definition]:
    query = select(definitions.c.version, definitions.c.body).where(definitions.c.version.in_(versions))
    return {version: definition_from(body) for version, body in connection.execute(query)}


def within_limit(connection: Connection, service: str, tools: Collection[Definition]) -> list[Definition]:
    """Keep the definitions that are stored already, or whose tool still has room for another version."""
    mine = definitions.c.service == service
    known = select(definitions.c.version).where(mine, among(definitions.c.version, (tool.version for tool in tools)))
    stored = set(connection.scalars(known))
    if not (new := {tool.name for tool in tools if tool.version not in stored}):
        return list(tools)
    crowded = (
        select(definitions.c.tool)
        .where(mine, among(definitions.c.tool, new), definitions.c.first_received_at > func.now() - VERSION_WINDOW)
        .group_by(definitions.c.tool)
        .having(func.count() >= MOST_VERSIONS)
    )
    full = set(connection.scalars(crowded))
    return [tool for tool in tools if tool.version in stored or tool.name not in full]


def store_toolset(connection: Connection, tools: Iterable[Definition]) -> str:
    """Store this set of stored definitions if it is new, and return its id."""
    versions = sorted({tool.version for tool in tools})
    toolset_id = blake2b("".join(versions).encode(), digest_size=8).hexdigest()
    connection.execute(insert(toolsets).values(id=toolset_id, versions=versions).on_conflict_do_nothing())
    return toolset_id


def load_toolset(connection: Connection, toolset_id: str) -> list[Definition]:
    versions = connection.scalar(select(toolsets.c.versions).where(toolsets.c.id == toolset_id)) or []
    found = load_definitions(connection, versions)
    return [found[version] for version in versions if version in found]
