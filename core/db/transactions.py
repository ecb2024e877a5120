"""A transaction among statements that otherwise each commit by themselves."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection


@contextmanager
def transaction_on(connection: Connection) -> Iterator[None]:
    """For a connection in autocommit mode. After an error, closing the connection rolls the transaction back."""
    connection.exec_driver_sql("begin")
    yield
    connection.exec_driver_sql("commit")
