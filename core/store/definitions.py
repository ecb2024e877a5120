"""Tool definitions: each version is stored once."""

from collections.abc import Collection, Iterable

from sqlalchemy import Connection, func, select
from sqlalchemy.dialects.postgresql import insert

from .. import jsontext
from ..model import Definition
from .tables.telemetry import definitions

ALL_SERVICES = ""


def definition_from(body: str) -> Definition:
    return Definition(**jsontext.parse(body))


def _rows(service: str, tools: Iterable[Definition]) -> list[dict[str, str]]:
    by_version = {tool.version: tool for tool in tools}
    return [
        {"service": service, "version": version, "tool": tool.name, "body": jsontext.dump(tool)}
        for version, tool in sorted(by_version.items())
    ]


def store_definitions(connection: Connection, service: str, tools: Iterable[Definition]) -> None:
    if rows := _rows(service, tools):
        connection.execute(insert(definitions).on_conflict_do_nothing(), rows)


def register_definitions(connection: Connection, service: str, tools: Iterable[Definition]) -> None:
    """Use these for calls whose telemetry has no schema. They replace those registered earlier under the same names."""
    if rows := _rows(service, tools):
        now = {"registered_at": func.now()}
        statement = (
            insert(definitions).values(now).on_conflict_do_update(index_elements=definitions.primary_key, set_=now)
        )
        connection.execute(statement, rows)


def registered_definitions(connection: Connection) -> dict[tuple[str, str], Definition]:
    """The newest registered definition for each service and tool."""
    query = select(definitions).where(definitions.c.registered_at.is_not(None)).order_by(definitions.c.registered_at)
    bodies = {(row.service, row.tool): row.body for row in connection.execute(query)}
    return {key: definition_from(body) for key, body in bodies.items()}


def load_definitions(connection: Connection, versions: Collection[str]) -> dict[str, Definition]:
    query = select(definitions.c.version, definitions.c.body).where(definitions.c.version.in_(versions))
    return {version: definition_from(body) for version, body in connection.execute(query)}
