"""The labelling desk. `assets/review-desk.js` draws it, and talks to the API itself, so a key never waits for Dash."""

from typing import Any

from dash.development.base_component import Component

from ...core.errors import UserError
from ...core.filters import query_of
from ...core.review.store.reservations import Line
from ..components import element
from ..shell.view import Children, View
from ..web.context import current
from .frame import address


class ReviewDesk(Component):
    _namespace = "toolwatch"
    _type = "ReviewDesk"

    def __init__(self, setup: dict[str, Any]) -> None:
        self._prop_names = self.available_properties = ["setup"]
        self._valid_wildcard_attributes = self.available_wildcard_properties = []
        self.setup = setup


def number_in(view: View, parameter: str) -> int | None:
    text = view.query.get(parameter, "")
    if text and not (text.isascii() and text.isdigit() and len(text) < 15):
        raise UserError(f"{parameter} should be a number")
    return int(text or 0) or None


def desk(view: View, line: Line) -> Children:
    context = current()
    context.require("reviewer")
    query = query_of(view.where)
    filtered = bool(query)
    if view.range:  # so that calls keep coming in while the desk is open
        query = {name: text for name, text in query.items() if name not in ("start", "end")} | {"range": view.range}
    setup = {
        "line": line,
        "query": query | {"zone": str(view.zone)},
        "item": number_in(view, "item"),
        "reviewer": context.user,
        "results": address(view, "results", queue="retries" if line == "retries" else None),
        "unfiltered": view.path if filtered else None,
    }
    return element("div", {"className": "desk-place"}, ReviewDesk(setup))
