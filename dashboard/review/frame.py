"""What the review pages share: their filters, and the tabs between them."""

from dataclasses import replace

from dash import html
from msgspec import structs

from ...core.calls.rollup_tables import call_counts
from ...core.calls.tally import tally
from ...core.review.model import SCOPE_FIELDS, Queue
from ...core.review.store.reservations import waiting
from ..components import element, link, tabs, url_select
from ..components.filter_bar import filter_bar
from ..shell.view import PERIOD, SCOPE, Children, View
from ..web.context import current

QUEUE_TITLES: dict[Queue, str] = {"values": "Values", "retries": "Retries"}

_FOR_REVIEWERS = {"": "Values", "retries": "Retries", "disagreements": "Disagreements", "labels": "Labels"}
_FOR_ALL = {"results": "Results", "samples": "Samples"}


class _AllTime(View):
    """Unlike other pages, review begins at all time: an imported call may be of any age."""

    @property
    def range(self) -> str | None:
        return super().range if any(self.query.get(name) for name in PERIOD) else "all"


def scoped(view: View) -> View:
    return _AllTime(view.path, view.query, ("range", *SCOPE_FIELDS), view.zone, view.now)


def queue_of(view: View) -> Queue:
    return "retries" if view.query.get("queue") == "retries" else "values"


def address(view: View, section: str = "", **changes: object) -> str:
    """Another review page, with this one's filters."""
    return view.link(f"/review/{section}".rstrip("/"), **{"tool": view.query.get("tool"), **changes})


def queue_switch(view: View) -> Children:
    choices = {title: view.here(queue=None if queue == "values" else queue) for queue, title in QUEUE_TITLES.items()}
    return tabs(choices, QUEUE_TITLES[queue_of(view)])


def framed(view: View, section: str, body: Children) -> Children:
    context = current()
    with context.engine.connect() as connection:
        counts = vars(waiting(connection, context.user, view.where))
        tools = tally(connection, call_counts, structs.replace(view.where, tool=None), by=["tool"], measures=["calls"])
    entries = [
        link(
            title,
            address(view, path),
            className="current" if path == section else None,
            **({"data-line": line, "data-waiting": counts[line]} if (line := path or "values") in counts else {}),
        )
        for path, title in ((_FOR_REVIEWERS if context.sees_content else {}) | _FOR_ALL).items()
    ]
    tool = url_select(view, "tool", {row["tool"]: row["tool"] for row in tools}, "All tools", 190)
    bar = filter_bar(replace(view, filters=SCOPE))
    return element("div", {"className": "review"}, bar, html.Nav([html.Div(entries), tool]), body)
