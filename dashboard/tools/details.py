"""The rest of a tool's page: comparisons, latency, other problems and the schema."""

from collections.abc import Mapping, Sequence
from itertools import islice

import msgspec
from dash import html

from ...core import jsontext
from ...core.checks.schema_paths import Parameter, parameters_of
from ...core.figures.changes import Change
from ...core.figures.counts import Dimension, Group, Suspect
from ...core.figures.latency import Latency
from ...core.figures.retries import Pair
from ...core.model import Definition, Failure
from ..components import (
    Cell,
    Column,
    Row,
    badge,
    button_link,
    card,
    code_block,
    count,
    diff,
    duration,
    element,
    empty,
    link,
    moment,
    name,
    shown,
    table,
    tabs,
)
from ..overview.headline import schema_words
from ..shell.view import Children, View
from .listing import parameter_name, problem_cells, problem_columns, rate_cell

COMPARED: dict[Dimension, str] = {
    "model": "Model",
    "release": "Release",
    "version": "Schema version",
    "environment": "Environment",
}
_MEASURES = ("invalid", "accepted", "error", "replaced", "suspect")
_MOST_ROWS = 100
_UNREMARKABLE = frozenset(
    {"type", "description", "title", "properties", "items", "required", "nullable", "$defs", "additionalProperties"}
)


def comparison_card(view: View, dimension: Dimension, groups: Sequence[Group]) -> Children:
    rows = []
    for group in groups[:_MOST_ROWS]:
        calls = view.calls(**{dimension: group.name})
        rows.append(
            Row([link(name(group.name, "(not recorded)"), calls), *problem_cells(group, _MEASURES, calls)], calls)
        )
    switch = tabs({title: view.here(by=by) for by, title in COMPARED.items()}, COMPARED[dimension])
    rates = table([COMPARED[dimension], *problem_columns(_MEASURES)], rows, fold_after=8)
    return element("div", {"data-place": "compare"}, card("Compare", rates, actions=switch))


def latency_card(view: View, latencies: Sequence[Latency]) -> Children:
    if not latencies:
        return card("Latency", empty("No durations", "They come from tool spans, and none was seen."))
    columns = [
        "Model",
        Column("Calls", True, "70px"),
        *(Column(title, True, "76px") for title in ("p50", "p90", "p95", "p99")),
    ]
    rows = [
        [
            "All" if one.model is None else name(one.model, "(not recorded)"),
            count(one.calls),
            *(Cell(duration(ms), ms) for ms in (one.p50, one.p90, one.p95, one.p99)),
        ]
        for one in latencies[: 1 if len(latencies) == 2 else _MOST_ROWS]
    ]
    return card(
        "Latency", table(columns, rows, fold_after=6), about="Of calls with a tool span. Each is right within 12%."
    )


def other_problems_card(
    view: View, calls: int, errors: Mapping[Failure, int], suspects: Sequence[Suspect], pairs: Sequence[Pair], tool: str
) -> Children:
    found: list[tuple[int, int, Children, Children, str]] = []
    for pair in pairs:
        words = (
            ["Given up for ", name(pair.replacement)] if pair.tool == tool else ["Called in place of ", name(pair.tool)]
        )
        to = view.link("/retries", tool=pair.tool, replacement=pair.replacement)
        found.append(
            (pair.calls, pair.tool_calls if pair.tool == tool else calls, badge("Confused", "replaced"), words, to)
        )
    for suspect in suspects:
        to = view.calls(suspect_parameter=suspect.parameter)
        found.append((suspect.calls, calls, badge("Suspect value", "suspect"), parameter_name(suspect.parameter), to))
    for kind, hits in errors.items():
        found.append(
            (hits, calls, badge("Other error", "error"), kind.replace("_", " ").capitalize(), view.calls(failure=kind))
        )
    rows = [
        Row([kind, link(words, to), rate_cell(hits, max(hits, total), to)], to)
        for hits, total, kind, words, to in sorted(found, key=lambda row: -row[0])[:_MOST_ROWS]
    ]
    body = (
        table([Column("Kind", width="140px"), "What", Column("Calls", True, "112px")], rows, fold_after=8)
        if rows
        else empty("None in this period")
    )
    return card("Confused tools, suspect values and other errors", body)


def changes_line(view: View, changes: Sequence[Change]) -> Children:
    def one(change: Change) -> Children:
        schema = schema_words(change)
        what = [
            change.release and ["Back to release " if change.release_restored else "Release ", name(change.release)],
            schema and html.Span(f"· {schema}" if change.release else schema.capitalize()),
        ]
        to = view.here(by="release" if change.release else "version")
        return link(
            [what, html.Small(moment(change.time, view.zone))], to, className="example", **{"data-scroll": "compare"}
        )

    return (
        html.Div([html.Span("Changes", className="muted"), *map(one, changes[-6:])], className="row")
        if changes
        else None
    )


def _laid_out(definition: Definition) -> str:
    shown_fields = {"name": definition.name, "description": definition.description, "parameters": definition.parameters}
    text = jsontext.dump(shown_fields)
    try:
        return msgspec.json.format(text, indent=2)
    except msgspec.DecodeError:  # a bound such as NaN
        return text


def schema_change_card(view: View, change: Change, before: Definition, after: Definition) -> Children:
    versions = [name(before.version[:8]), " → ", name(after.version[:8])]
    about = [
        moment(change.time, view.zone),
        change.release and [", with release ", name(change.release)],
        ": ",
        versions,
    ]
    return card("What changed in the schema", diff(_laid_out(before), _laid_out(after), context=3), about=about)


def _parameter_row(parameter: Parameter) -> list[Children]:
    schema = parameter.schema
    kinds = schema.get("type", "any")
    limits = ", ".join(f"{key}: {jsontext.dump(value)}" for key, value in schema.items() if key not in _UNREMARKABLE)
    return [
        name(parameter.path),
        [
            " or ".join(map(str, kinds)) if isinstance(kinds, list) else shown(str(kinds), 40),
            html.Small(" required") if parameter.required else None,
        ],
        html.Span(shown(limits, 300), className="mono"),
        html.Div(shown(str(schema.get("description", "")), 400), className="muted", dir="auto"),
    ]


def schema_card(view: View, service: str, definition: Definition | None) -> Children:
    if definition is None:
        advice = [
            "The telemetry does not include this tool’s definition. ",
            link("Setup", "/setup"),
            " says how to supply it.",
        ]
        return card("Schema", empty("No schema was seen", advice))
    choices = {"Parameters": None, "JSON": "json"}
    chosen = next((title for title, key in choices.items() if key == view.query.get("schema")), "Parameters")
    rows = [_parameter_row(parameter) for parameter in islice(parameters_of(definition.parameters), _MOST_ROWS)]
    if chosen == "JSON" or not rows:
        body = code_block(_laid_out(definition))
    else:
        columns = [Column("Parameter", width="22%"), Column("Type", width="130px"), "Constraints", "Description"]
        body = table(columns, rows, sortable=False, fold_after=15)
    actions = [
        tabs({title: view.here(schema=key) for title, key in choices.items()}, chosen),
        button_link("Suggested fixes", view.link("/schemas", service=service, tool=definition.name)),
    ]
    return card("Schema", body, about=["Version ", name(definition.version[:8])], actions=actions)
