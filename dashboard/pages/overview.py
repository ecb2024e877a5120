"""The overview."""

from ...core.store.extent import axis_for
from ...core.store.tables.rollups import call_counts
from ...core.store.tally import tally
from ..components import COLOURS, Series, card, heading, over_time, table, time_chart
from ..context import current
from ..view import Children, Page, View


def layout(view: View) -> Children:
    with current().engine.connect() as connection:
        axis = axis_for(connection, view.where)
        rows = tally(connection, call_counts, view.where, step=axis.step, measures=["calls"])
    series = [Series("Calls", COLOURS["ok"], list(over_time(rows, axis, ["calls"])["calls"]), view.calls())]
    return [
        heading("Overview"),
        card("Calls", time_chart(view, "calls", axis, series), table(["Buckets"], [[len(rows)]])),
    ]


PAGE = Page("/", "Overview", layout, refresh=True)
