"""What only the demo does to its own database."""

from sqlalchemy import Engine, text


def empty_database(engine: Engine) -> None:
    """Drop every table, whichever release made it."""
    with engine.begin() as connection:
        connection.execute(text("drop schema public cascade"))
        connection.execute(text("create schema public"))
