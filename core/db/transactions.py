"""Begin a transaction in autocommit mode, or give one more time."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, text


@contextmanager
def transaction_on(connection: Connection) -> Iterator[None]:
    """For a connection in autocommit mode. After an error, closing the connection rolls the transaction back."""
    connection.exec_driver_sql("begin")
    yield
    connection.exec_driver_sql("commit")


def allow_long_statements(connection: Connection) -> None:
    """Give each statement ten minutes, until the transaction ends. It is for work that reads a whole large table."""
    connection.execute(text("set local statement_timeout = '10min'"))
