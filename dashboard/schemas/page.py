"""/schemas: every tool's definition, and what to change in it."""

from ..shell.view import Children, Page, View
from . import index, tool


def layout(view: View) -> Children:
    name = view.query.get("tool")
    return tool.layout(view, name) if name else index.layout(view)


PAGE = Page("/schemas", "Schemas", layout, filters=("service",))
