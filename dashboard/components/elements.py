"""Plain elements, drawn in one go by `assets/markup.js`.

Dash subscribes each component to its store, which for a table of a few thousand cells takes seconds. Elements
that no callback names need none of that, so they travel as one tree of `[tag, properties, *children]`.
"""

from collections.abc import Mapping
from typing import Any

from dash.development.base_component import Component

from ..shell.view import Children


class Markup(Component):
    _namespace = "toolwatch"
    _type = "Markup"

    def __init__(self, tree: list[Any], live: list[Component]) -> None:
        self._prop_names = self.available_properties = ["children", "tree"]
        self._valid_wildcard_attributes = self.available_wildcard_properties = []
        self.tree = tree
        self.children = live  # the Dash components that the tree has slots for

    def __bool__(self) -> bool:
        return bool(self.tree)  # Dash's own rule counts only `children`


def _add(node: Children, siblings: list[Any], live: list[Component]) -> None:
    if node is None or isinstance(node, bool):
        return
    if isinstance(node, list | tuple):
        for child in node:
            _add(child, siblings, live)
    elif isinstance(node, str | int | float):
        siblings.append(str(node))
    elif isinstance(node, Markup) and not node.children:
        siblings += node.tree
    elif node._namespace == "dash_html_components" and not hasattr(node, "id"):
        properties = node.to_plotly_json()["props"]
        children = properties.pop("children", None)
        siblings.append([node._type.lower(), properties])
        _add(children, siblings[-1], live)
    else:
        siblings.append(len(live))
        live.append(node)


def markup(children: Children) -> Markup:
    """The same content, quicker to draw. The shell does this to every page; do it to large results of callbacks."""
    tree, live = [], []
    _add(children, tree, live)
    return Markup(tree, live)


def element(tag: str, properties: Mapping[str, Any], *children: Children) -> Markup:
    """Any HTML or SVG element, with React's names for its properties."""
    node, live = [tag, {key: value for key, value in properties.items() if value is not None}], []
    _add(children, node, live)
    return Markup([node], live)


def icon(name: str) -> Markup:
    """One of the symbols in `assets/icons.svg`."""
    return element(
        "svg", {"className": "icon", "aria-hidden": True}, element("use", {"href": f"/assets/icons.svg#{name}"})
    )
