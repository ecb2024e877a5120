"""The forms for a rule and for a silence."""

from collections.abc import Mapping
from typing import Any, get_args

import dash_mantine_components as dmc
from dash import ALL, Input, Output, callback, html

from ...core.alerts import service, wording
from ...core.alerts.rules import DEFAULT_RULES, STOPPED_SERVICE, Rule, RuleKind, Scope, Severity
from ...core.checks.registry import flag_kinds
from ...core.errors import Missing, UserError
from ...core.figures.flags import flag_kind
from ...core.model import Side
from ..components import button_link, card, heading
from ..shell.view import Children, View
from ..web.context import current
from .actions import action_button
from .fields import FIELD_IDS, NUMBER_FIELDS, field, flags_choice, form_values, read_rule

_KIND_LABELS: dict[RuleKind, str] = {
    "burn": "Error-budget burn",
    "parameter": "Failing parameter",
    "change": "Regression after a change",
    "flag": "Flagged calls",
    STOPPED_SERVICE: "Stopped service",
}
_RATE_NUMBERS = ("rate_percent", "times_usual", "window_minutes", "min_count")
_NUMBERS_OF: dict[RuleKind, tuple[str, ...]] = {
    "burn": ("objective_percent", "burn_rate", "times_usual", "window_minutes", "min_count"),
    "parameter": _RATE_NUMBERS,
    "change": _RATE_NUMBERS,
    "flag": _RATE_NUMBERS,
    STOPPED_SERVICE: ("window_minutes", "min_count"),
}
_DURATIONS = {
    "1": "1 hour",
    "4": "4 hours",
    "12": "12 hours",
    "24": "1 day",
    "72": "3 days",
    "168": "1 week",
    "720": "30 days",
}
_SILENCE_TERMS = (
    "They still show on the page. One that outlasts the silence is sent then, "
    "and one that was already sent still gets its resolution."
)


def _options(labels: Mapping[Any, str]) -> Any:
    return [{"value": value, "label": label} for value, label in labels.items()]


def _select(name: str, label: str, value: str, labels: Mapping[str, str]) -> Children:
    return field(dmc.Select, name, label, value, data=_options(labels), allowDeselect=False)


def _field_grid(*fields: Children) -> Children:
    return html.Div(list(fields), className="alert-fields")


def _scope_fields(values: Mapping[str, Any]) -> Children:
    fields = [
        field(
            dmc.Autocomplete,
            name,
            name.capitalize(),
            values[name] or "",
            placeholder="Any",
            limit=20,
            data=known,
            className=f"scope-{name}",
        )
        for name, known in service.scope_names(current()).items()
    ]
    return _field_grid(*fields)


def _flags_field(rule: Rule) -> Children:
    labels = {flags_choice(): "Any kind"}
    for side in get_args(Side):
        labels[flags_choice(by=side)] = f"All that blame the {side}"
    for name in [*flag_kinds(), rule.flag]:  # the rule's own may no longer have a check
        if name:
            labels[flags_choice(flag=name)] = flag_kind(name).title
    return _select("flags", "Flags", flags_choice(rule.flag, rule.by), labels)


def _fields_of_kind(rule: Rule) -> Children:
    """The fields that differ from one kind of rule to another."""
    fields = [_flags_field(rule)] if rule.kind == "flag" else []
    for name in _NUMBERS_OF[rule.kind]:
        label, description = NUMBER_FIELDS[name]
        fields.append(
            field(dmc.NumberInput, name, label, getattr(rule, name), description=description, hideControls=True)
        )
    return _field_grid(*fields)


def _blank_rule(kind: str) -> Rule:
    """A warning without a name, with the numbers of the default rule of that kind."""
    for rule in DEFAULT_RULES.values():
        if rule.kind == kind:
            return rule.model_copy(update={"name": "", "severity": "warning"})
    raise Missing("There is no such kind of rule.")


def rule_form(view: View, rule_id: str) -> Children:
    current().require("admin")
    is_new = rule_id == "new"
    rule = _blank_rule(view.query.get("kind", "burn")) if is_new else service.get_rule(current(), rule_id)
    kinds = dmc.SegmentedControl(id={"alerts-field": "kind"}, value=rule.kind, data=_options(_KIND_LABELS))
    general = _field_grid(
        field(dmc.TextInput, "name", "Name", rule.name),
        _select("severity", "Severity", rule.severity, {name: name.capitalize() for name in get_args(Severity)}),
        _select("enabled", "State", str(rule.enabled).lower(), {"true": "On", "false": "Off"}),
    )
    buttons = [
        action_button("Save", "add rule" if is_new else "replace rule", rule_id, primary=True),
        button_link("Cancel", "/alerts"),
    ]
    if not is_new:
        deleting = "Reset to default" if rule_id in DEFAULT_RULES else "Delete"
        buttons.append(action_button(deleting, "delete rule", rule_id))
    return html.Form(
        [
            heading("New rule") if is_new else heading("Edit rule", _KIND_LABELS[rule.kind]),
            html.Div(kinds, hidden=not is_new, className="rule-kinds"),
            card(None, general),
            card("Applies to", _scope_fields(rule.model_dump())),
            card(
                "Fires at",
                html.Div(_fields_of_kind(rule), id="rule-fields-of-kind"),
                html.P(id="rule-in-words", className="muted"),
            ),
            html.Div(buttons, className="row"),
        ],
        className="stack alert-form",
        key=f"{rule.kind} {rule_id}",
    )


@callback(
    Output("rule-fields-of-kind", "children"), Input({"alerts-field": "kind"}, "value"), prevent_initial_call=True
)
def change_kind(kind: str) -> Children:
    """Draw only the fields that differ, so that the name and the scope stay as they were typed."""
    return _fields_of_kind(_blank_rule(kind))


@callback(Output("rule-in-words", "children"), Input({"alerts-field": ALL}, "value"), FIELD_IDS)
def describe_rule(values: list[Any], ids: list[dict[str, str]]) -> str:
    """Say when the rule would fire, as its fields stand."""
    try:
        rule = read_rule(form_values(ids, values) | {"name": "unsaved"})
    except UserError:
        return ""  # saving says what is wrong
    return f"{wording.condition(rule)} {wording.without_history(rule) or ''}"


def silence_form(view: View) -> Children:
    current().require("admin")
    terms = _field_grid(
        _select("hours", "For", "4", _DURATIONS), field(dmc.TextInput, "reason", "Reason", "", placeholder="Optional")
    )
    # Under other names, or the service would follow the user to every page as a filter.
    scope = {name: view.query.get(f"of_{name}") for name in Scope.model_fields}
    buttons = [action_button("Silence", "silence", primary=True), button_link("Cancel", "/alerts")]
    return html.Form(
        [
            heading("Silence alerts", _SILENCE_TERMS),
            card(None, _scope_fields(scope), terms),
            html.Div(buttons, className="row"),
        ],
        className="stack alert-form",
    )
