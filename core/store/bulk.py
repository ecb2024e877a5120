"""Many rows in one statement, whose text does not depend on how many there are."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Column, ColumnElement, Select, Text, any_, bindparam, func, select
from sqlalchemy.dialects.postgresql import ARRAY


def _array(column: ColumnElement[Any]) -> ARRAY[Any]:
    return ARRAY(Text if column.type.python_type is str else column.type)


def among(column: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[bool]:
    return column == any_(bindparam(None, list(values), type_=_array(column)))


def as_select(columns: Sequence[Column[Any]], rows: Sequence[Sequence[Any]]) -> Select[Any]:
    """For `insert(...).from_select(columns, ...)`. The rows keep their order."""
    arrays = (bindparam(None, [row[at] for row in rows], type_=_array(column)) for at, column in enumerate(columns))
    return select(*map(func.unnest, arrays))
