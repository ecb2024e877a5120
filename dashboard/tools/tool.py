"""One tool's page."""

from collections.abc import Sequence

from dash import html
from msgspec.structs import replace
from sqlalchemy import Connection

from ...core.calls.definitions import load_definitions
from ...core.calls.extent import axis_for
from ...core.calls.rollup_tables import error_counts
from ...core.calls.tally import tally
from ...core.figures.changes import Change, changes_of
from ...core.figures.counts import (
    Counts,
    Dimension,
    counts_by,
    counts_over_time,
    faults_of,
    previous_counts,
    suspects_of,
)
from ...core.figures.failures import errors_by_kind, failures_of
from ...core.figures.history import current_definition
from ...core.figures.latency import latencies_of
from ...core.figures.retries import pairs_around
from ...core.filters import Filter, filter_from
from ...core.model import UNKNOWN_TOOL
from ...core.periods import steadier
from ..components import button_link, grid, heading, name, shown
from ..overview.headline import headline_tiles, outcomes_card
from ..shell.view import Children, View
from ..web.context import current
from .details import (
    COMPARED,
    changes_line,
    comparison_card,
    latency_card,
    other_problems_card,
    schema_card,
    schema_change_card,
)
from .errors import error_rates_card, faults_card, invented_names_card, recovery_card, values_card


def _focused(view: View, where: Filter) -> Filter:
    """The parameter and rule that the URL picks out. They narrow the chart and the values, not the whole page."""
    focus = filter_from({field: view.query[field] for field in ("parameter", "rule") if field in view.query})
    return replace(where, parameter=focus.parameter, rule=focus.rule)


def _schema_change(connection: Connection, view: View, changes: Sequence[Change]) -> Children:
    """The period's last, beside the errors that it may have caused."""
    change = next((change for change in reversed(changes) if change.version), None)
    versions = [change.previous_version or "", change.version or ""] if change else []
    found = load_definitions(connection, versions) if versions else {}
    return schema_change_card(view, change, *(found[one] for one in versions)) if change and len(found) == 2 else None


def tool_page(connection: Connection, view: View, service: str, tool: str, counts: Counts) -> Children:
    where = replace(view.where, service=service)
    focus = _focused(view, where)
    axis = steadier(axis_for(connection, where), counts.calls)
    buckets = counts_over_time(connection, where, axis)
    changes = changes_of(connection, where)
    definition = current_definition(connection, where)
    asked = view.query.get("by")
    dimension: Dimension = asked if asked in COMPARED else "model"
    comparison = comparison_card(view, dimension, counts_by(connection, where, dimension))
    totals = {(service, tool): counts.calls}
    others = other_problems_card(
        view,
        counts.calls,
        errors_by_kind(connection, where),
        suspects_of(connection, where, totals),
        pairs_around(connection, where, totals),
        tool,
    )

    description = html.Bdi(shown(definition.description, 240)) if definition and definition.description else None
    actions = [
        button_link("See the calls", view.calls()),
        button_link("CSV", view.api("/errors", format="csv"), download=True),
    ]
    top = [
        heading(name(tool), [html.Strong(shown(service, 80)), description and " · ", description], actions),
        changes_line(view, changes),
        headline_tiles(view, counts, previous_counts(connection, where, view.now), buckets),
    ]
    outcomes = outcomes_card(view, axis, buckets, changes, height=220)
    if tool == UNKNOWN_TOOL:
        return [
            top[0],
            grid(invented_names_card(failures_of(connection, where)), outcomes),
            others,
            comparison,
        ]

    changed = _schema_change(connection, view, changes)
    failures = failures_of(connection, focus) if current().sees_content else None
    if faults := faults_of(connection, where, totals):
        chosen = [one for one in faults if focus.parameter in (None, one.parameter) and focus.rule in (None, one.rule)]
        rows = tally(connection, error_counts, focus, by=["parameter", "rule"], step=axis.step, measures=["calls"])
        errors = [
            grid(error_rates_card(view, axis, buckets, chosen, rows, changes), values_card(view, failures)),
            grid(faults_card(view, faults), changed or outcomes),
            changed and outcomes,
        ]
    else:
        errors = [outcomes, changed]
    return [
        top,
        errors,
        recovery_card(failures),
        comparison,
        grid(others, latency_card(view, latencies_of(connection, where))),
        schema_card(view, service, definition),
    ]
