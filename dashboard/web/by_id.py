"""Paging through a list that runs from the newest id down."""

from collections.abc import Sequence
from typing import Annotated, Protocol

from fastapi import Query

from ...core.errors import UserError
from ..components import button_link
from ..shell.view import Children, View

LARGEST_ID = 2**63 - 1

Cursor = Annotated[int | None, Query(ge=0, le=LARGEST_ID, description="The `next_cursor` of the previous page.")]
Limit = Annotated[int, Query(ge=1, le=1000)]


class Numbered(Protocol):
    id: int


def next_cursor(found: Sequence[Numbered], limit: int) -> str | None:
    """Ask for one row more than the limit, to learn whether there is another page."""
    return str(found[limit - 1].id) if len(found) > limit else None


def cursor_of(view: View) -> int | None:
    cursor = view.query.get("cursor")
    if cursor and not (cursor.isdecimal() and len(cursor) < len(str(LARGEST_ID))):
        raise UserError("cursor should be a number")
    return int(cursor) if cursor else None


def paging_buttons(view: View, found: Sequence[Numbered], limit: int) -> Children:
    older = next_cursor(found, limit)
    return [
        button_link("Newest", view.here()) if view.query.get("cursor") else None,
        button_link("Older", view.here(cursor=older)) if older else None,
    ]
