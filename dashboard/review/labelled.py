"""The lists of labelled items: all of them, and those on which reviewers disagree."""

from typing import get_args

from dash import html

from ...core.review.model import Judgement
from ...core.review.store.labels import Item, labelled_items
from ..components import Column, Row, badge, button_link, card, empty, link, moment, name, shown, table, tabs
from ..shell.view import Children, View
from ..web.context import current
from .desk import number_in
from .frame import address
from .history import history, item_address

_COLUMNS = (Column("Call", width="24%"), Column("The user said", optional=True), Column("Labels", width="42%"))


def _row(item: Item) -> Row:
    lines = item.snapshot.messages[: item.snapshot.call.position] if item.snapshot else []
    asked = [line.text for line in lines if line.role == "user"]
    flag = badge("Flagged", "suspect" if item.queue == "values" else "replaced") if item.flagged else None
    about = html.Small(
        [moment(item.time), " · ", html.Bdi(shown(item.service, 40)), " · retry" * (item.queue == "retries")]
    )
    to = item_address(item) if item.snapshot else None
    return Row(
        [
            [html.Div([link(name(item.tool), to) if to else name(item.tool), flag], className="row"), about],
            html.Div(shown(asked[-1], 200), dir="auto") if asked else html.Span("No text", className="faint"),
            history([label for label in item.history if label.stands]),
        ],
        to,
    )


def _items(view: View, nothing: Children, *, judgement: Judgement | None = None, disputed: bool = False) -> Children:
    context = current()
    context.require("reviewer")
    queue = view.query.get("queue")
    with context.engine.connect() as connection:
        items, more = labelled_items(
            connection,
            context.user,
            view.where,
            queue=queue if queue in ("values", "retries") else None,
            judgement=judgement,
            disputed=disputed,
            before=number_in(view, "cursor"),
        )
    older = more and html.Div(button_link("Older", view.here(cursor=more)), className="row")
    return [table(_COLUMNS, map(_row, items), sortable=False), older] if items else nothing


def disagreements(view: View) -> Children:
    nothing = empty("Nothing to settle", "Some items go to two reviewers. Where they differ, the item is listed here.")
    body = _items(view, nothing, disputed=True)
    settle = (
        None if body is nothing else link("Settle them in turn", address(view, "settle"), className="button primary")
    )
    about = "Until one is settled, each reviewer's label carries half of its weight."
    return card("Disagreements", body, about=about, actions=settle)


def labels(view: View) -> Children:
    chosen = next((each for each in get_args(Judgement) if each == view.query.get("label")), None)
    choices = {"All": view.here(label=None)} | {
        each.capitalize(): view.here(label=each) for each in get_args(Judgement)
    }
    nothing = empty("No labels here yet", link("Label some calls", address(view)))
    about = "The latest first. Open one to see its history, or to change your own."
    return card(
        "Labels",
        _items(view, nothing, judgement=chosen),
        about=about,
        actions=tabs(choices, (chosen or "all").capitalize()),
    )
