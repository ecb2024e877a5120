"""What a page of figures shows when no call matches."""

from ..setup.no_calls import no_calls
from ..shell.view import Children, View
from ..web.context import current


def nothing_matches(view: View) -> Children:
    with current().engine.connect() as connection:
        return no_calls(connection, view)
