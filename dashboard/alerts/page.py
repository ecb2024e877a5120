"""What is firing, and the rules, silences and channels behind it."""

from ...core.errors import Missing
from ..shell.view import Children, Page, View
from .board import board
from .forms import rule_form, silence_form


def layout(view: View) -> Children:
    match view.path.split("/")[2:]:
        case []:
            return board(view)
        case ["rules", rule_id]:
            return rule_form(view, rule_id)
        case ["silence"]:
            return silence_form(view)
        case _:
            raise Missing("There is no such page.")


PAGE = Page("/alerts", "Alerts", layout, filters=())
