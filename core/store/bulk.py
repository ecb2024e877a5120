"""Many rows in one statement, whose text does not depend on how many there are."""

from collections.abc import Iterable, Sequence
from typing import Any

import psycopg
from psycopg.types.array import ListBinaryDumper
from sqlalchemy import Column, ColumnElement, Select, Text, any_, bindparam, cast, func, select
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.types import NullType


class _BinaryList(list[Any]):
    """A plain list is sent as quoted text, which took a tenth of the time of ingest."""


psycopg.adapters.register_dumper(_BinaryList, ListBinaryDumper)


def array_of(column: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[Any]:
    items = _BinaryList(values)
    typed = any(item is not None for item in items)  # the binary form takes its type from an item
    value = bindparam(None, items if typed else list(items), type_=NullType())
    return cast(value, ARRAY(Text if isinstance(column.type, Text) else column.type))


def among(column: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[bool]:
    return column == any_(array_of(column, values))


def as_select(columns: Sequence[Column[Any]], rows: Sequence[Sequence[Any]]) -> Select[Any]:
    """For `insert(...).from_select(columns, ...)`. The rows keep their order."""
    return select(*(func.unnest(array_of(column, (row[at] for row in rows))) for at, column in enumerate(columns)))
