"""Plain forms that `assets/issues.js` sends to the API, so that Enter saves and a second press is ignored."""

from collections.abc import Mapping

from ...core import jsontext
from ...core.issues import service
from ..components import element, shown
from ..shell.view import Children
from ..web.context import current


def api_form(
    request: str, done: str, *fields: Children, fixed: Mapping[str, object] | None = None, key: str | None = None
) -> Children:
    """A form whose fields, with the `fixed` ones, are the JSON body of a `request` such as "PATCH /issues/1".

    `done` is shown once it has succeeded. A new `key` resets the fields.
    """
    data = {"data-request": request, "data-done": done, "data-fixed": jsontext.dump(dict(fixed or {}))}
    return element("form", {"className": "api-form", "key": key, "autoComplete": "off", **data}, *fields)


def submit(text: str, *, primary: bool = False) -> Children:
    style = "button primary" if primary else "button"
    return element("button", {"className": style}, text)


def text_field(name: str, label: str, value: str = "", **more: object) -> Children:
    return element("input", {"name": name, "aria-label": label, "placeholder": label, "defaultValue": value, **more})


def choice_field(name: str, label: str, choices: Mapping[str, str], chosen: str | None = None) -> Children:
    options = [element("option", {"value": value}, shown(text, 60)) for value, text in choices.items()]
    return element("select", {"name": name, "aria-label": label, "defaultValue": chosen}, options)


def send_form(path: str, owner: str | None = None) -> Children:
    """Send something to a team's channel. It is left out where the actor may not, or no team has a channel."""
    actor = current()
    teams = {team.name: team.name for team in service.list_teams(actor) if team.channel}
    if not (teams and actor.has("reviewer")):
        return None
    choice = choice_field("team", "Team to send it to", teams, owner if owner in teams else None)
    return api_form(f"POST {path}", "It is on its way.", choice, submit("Send"), key=f"send {owner}")
