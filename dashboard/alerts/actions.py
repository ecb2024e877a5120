"""The page's buttons, and what they do."""

from typing import Any

from dash import ALL, Input, State, callback, ctx, html

from ...core.alerts import service
from ...core.alerts.channels import Undelivered
from ...core.alerts.rules import DEFAULT_RULES, NewSilence
from ...core.errors import UserError
from ..shell.actions import go_to, notify, redraw
from ..shell.view import Children
from ..web.context import current
from .fields import FIELD_IDS, FormValues, form_values, read, read_rule


def action_button(text: str, action: str, target: object = "", *, primary: bool = False) -> Children:
    """Enter in a form presses its primary button."""
    return html.Button(
        text,
        id={"alerts-action": action, "target": str(target)},
        className="button primary" if primary else "button",
        type="submit" if primary else "button",
    )


def _act(action: str, target: str, form: FormValues) -> str:
    """Do it, and return what to tell the user."""
    match action:
        case "add rule":
            service.add_rule(current(), read_rule(form))
            return "Saved. The next check uses it."
        case "replace rule":
            service.replace_rule(current(), target, read_rule(form))
            return "Saved. The next check uses it."
        case "delete rule":
            service.delete_rule(current(), target)
            return "The rule is back to its default." if target in DEFAULT_RULES else "The rule is deleted."
        case "silence":
            service.add_silence(current(), read(NewSilence, form))
            return "Silenced."
        case "end silence":
            service.end_silence(current(), int(target))
            return "The silence has ended."
        case _:
            try:
                return f"Sent a test to {service.try_channel(current(), target).name}."
            except Undelivered as failure:
                raise UserError(f"The test was not delivered. {failure}") from None


@callback(
    Input({"alerts-action": ALL, "target": ALL}, "n_clicks"),
    FIELD_IDS,
    State({"alerts-field": ALL}, "value"),
    prevent_initial_call=True,
)
def press(_clicks: object, ids: list[dict[str, str]], values: list[Any]) -> None:
    # Buttons also report when they are drawn.
    if len(ctx.triggered) != 1 or not ctx.triggered[0]["value"] or not isinstance(ctx.triggered_id, dict):
        return
    form = form_values(ids, values)
    notify(_act(ctx.triggered_id["alerts-action"], ctx.triggered_id["target"], form))
    if form:
        go_to("/alerts")
    else:
        redraw()
