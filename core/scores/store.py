"""The names of scores, with their counts and directions."""

from sqlalchemy import Connection, delete, select, update

from ..calls.score_tables import scores
from ..errors import Missing
from .model import GoodDirection, ScoreName, guess_direction
from .tables import score_effects, score_names


def list_names(connection: Connection) -> list[ScoreName]:
    """The most used first."""
    rows = connection.execute(select(score_names).order_by(score_names.c["count"].desc(), score_names.c.name))
    return [ScoreName(name, count, good or guess_direction(name), guessed=good is None) for name, count, good in rows]


def good_directions(connection: Connection) -> dict[str, GoodDirection]:
    """The names that have a good direction."""
    return {entry.name: entry.good for entry in list_names(connection) if entry.good != "neither"}


def set_direction(connection: Connection, name: str, good: GoodDirection | None) -> None:
    """None goes back to the guess."""
    if not connection.execute(update(score_names).where(score_names.c.name == name).values(good=good)).rowcount:
        raise Missing("No score has this name.")
    connection.execute(delete(score_effects))


def delete_name(connection: Connection, name: str) -> None:
    """Delete a name with all its scores."""
    if not connection.execute(delete(score_names).where(score_names.c.name == name)).rowcount:
        raise Missing("No score has this name.")
    connection.execute(delete(scores).where(scores.c.name == name))
    connection.execute(delete(score_effects))
