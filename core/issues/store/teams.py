"""Teams, with their rules and channels."""

import msgspec
from sqlalchemy import Connection, delete, select, update
from sqlalchemy.dialects.postgresql import insert

from ...alerts.channels import Channel
from ..model import OwnershipRule, Team
from ..tables import teams


def load_teams(connection: Connection) -> list[Team]:
    """By name."""
    rows = connection.execute(select(teams.c.name, teams.c.rules, teams.c.channel_name).order_by(teams.c.name))
    return [Team(row.name, msgspec.convert(row.rules, list[OwnershipRule]), row.channel_name) for row in rows]


def save_rules(connection: Connection, name: str, rules: list[OwnershipRule]) -> None:
    """Add the team if it is new."""
    values = {"rules": msgspec.to_builtins(rules)}
    statement = insert(teams).values(name=name, **values)
    connection.execute(statement.on_conflict_do_update(index_elements=["name"], set_=values))


def save_channel(connection: Connection, name: str, channel: Channel | None) -> None:
    values = {"channel_url": channel and channel.url, "channel_name": channel and channel.name}
    connection.execute(update(teams).where(teams.c.name == name).values(values))


def load_channel(connection: Connection, name: str) -> Channel | None:
    query = select(teams.c.channel_name, teams.c.channel_url).where(teams.c.name == name)
    row = connection.execute(query.where(teams.c.channel_url.is_not(None))).first()
    return Channel(name, row.channel_name, "messages", row.channel_url) if row else None


def delete_team(connection: Connection, name: str) -> bool:
    """Whether there was such a team."""
    return connection.execute(delete(teams).where(teams.c.name == name)).rowcount > 0
