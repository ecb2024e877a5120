"""Send a call to review from its own page."""

from dash import ALL, Input, callback, ctx, html

from ...core.model import Call
from ...core.review.sampling import send_to_review
from ...core.review.store.items import items_of_call
from ...core.review.store.labels import load_items
from ..components import link
from ..shell.actions import notify
from ..shell.view import Children
from ..web.context import current
from .history import item_address, judgement


def send_to_review_button(call: Call) -> Children:
    """The button, or what reviewers have made of the call. A viewer gets nothing."""
    context = current()
    if not context.has("reviewer"):
        return None
    with context.engine.connect() as connection:
        items = load_items(connection, items_of_call(connection, call))
    labelled = [
        link(["Reviewed:", judgement(standing[-1])], item_address(item), className="button")
        for item in items
        if (standing := [label for label in item.history_for(context.user) if label.stands])
    ]
    return labelled or html.Button("Send to review", id={"review-send": call.id}, className="button")


@callback(Input({"review-send": ALL}, "n_clicks"), prevent_initial_call=True)
def send(clicks: list[int | None]) -> None:
    context = current()
    context.require("reviewer")
    if any(clicks) and ctx.triggered_id:
        _, queue = send_to_review(context.engine, str(ctx.triggered_id["review-send"]))
        notify(f"It is now first in the review queue for {queue}.")
