"""Controls that read and write one parameter of the URL."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc

from ..shell.view import Children, View
from .elements import element, icon
from .text import link, shown

_BLANK = "\u2400"  # Mantine takes "" for no choice, but it is a value here; `assets/shell.js` turns this back


def _bound(parameter: str, value: str | None, title: str) -> dict[str, Any]:
    """A control also reports when it is drawn. Its id holds the value that it began with, so that this is no change."""
    return {
        "id": {"parameter": parameter, "drawn": value or ""},
        "value": value,
        "aria-label": title,
        "size": "xs",
        "className": "control",
    }


def url_select(view: View, parameter: str, choices: Mapping[str, str], placeholder: str, width: int = 160) -> Children:
    """A choice among values, each with its label. Clearing it removes the parameter."""
    value = view.query.get(parameter)
    labels = dict(choices) if value is None else {value: value or "(none)", **choices}
    clear_button: Any = {"aria-label": f"Clear {parameter}"}
    return dmc.Select(
        **_bound(parameter, _BLANK if value == "" else value, parameter.capitalize()),
        data=[{"value": choice or _BLANK, "label": shown(text, 80)} for choice, text in labels.items()],
        placeholder=placeholder,
        clearable=True,
        searchable=len(labels) > 8,
        limit=200,
        nothingFoundMessage="Nothing to choose",
        comboboxProps={"width": "max-content", "position": "bottom-start", "shadow": "md"},
        clearButtonProps=clear_button,
        w=width,
    )


def url_input(view: View, parameter: str, placeholder: str, width: int = 260) -> Children:
    """A search box. Enter, or leaving it, sets the parameter."""
    return dmc.TextInput(
        **_bound(parameter, view.query.get(parameter, ""), placeholder),
        placeholder=placeholder,
        leftSection=icon("search"),
        debounce=True,
        w=width,
    )


def button_link(text: str, to: str, *, download: bool = False) -> Children:
    if download:
        return element("a", {"href": to, "download": "", "className": "button"}, icon("download"), text)
    return link(text, to, className="button")
