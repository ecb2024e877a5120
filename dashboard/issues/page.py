"""/issues: the inbox, one issue, or the teams."""

import re

from ...core.errors import Missing
from ..shell.view import Children, Page, View
from .detail import issue_page
from .inbox import inbox
from .teams import teams_page


def layout(view: View) -> Children:
    match view.path.split("/")[2:]:
        case []:
            return inbox(view)
        case ["teams"]:
            return teams_page()
        case [number] if re.fullmatch(r"[0-9]{1,18}", number):
            return issue_page(view, int(number))
        case _:
            raise Missing("There is no such page.")


PAGE = Page("/issues", "Issues", layout, filters=())
