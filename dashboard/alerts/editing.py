"""The forms for a rule and for a silence, and what the page's buttons do."""

from typing import Any, TypeVar, get_args

import dash_mantine_components as dmc
from dash import ALL, Input, State, callback, ctx, html
from pydantic import BaseModel, ValidationError

from ...core.alerts import service
from ...core.alerts.channels import Undelivered
from ...core.alerts.model import DEFAULT_RULES, Kind, NewSilence, Rule, Severity
from ...core.alerts.store.rules import load_rules
from ...core.calls.extent import names_in
from ...core.errors import Missing, UserError
from ...core.filters import Filter
from ..components import button_link, card, heading, tabs
from ..shell.actions import go_to, notify, redraw
from ..shell.view import Children, View
from ..web.context import current

Model = TypeVar("Model", bound=BaseModel)

KINDS: dict[Kind, str] = {
    "burn": "Error-budget burn",
    "parameter": "Failing parameter",
    "change": "Regression after a change",
    "silence": "Silent service",
}
_NUMBERS = {
    "objective_percent": ("Objective (%)", "The share of calls that should succeed"),
    "burn_rate": ("Burn rate", "How many times too fast the budget goes"),
    "rate_percent": ("Lowest rate (%)", "Below it the rule stays quiet"),
    "window_minutes": ("Window (minutes)", "In steps of five"),
    "min_count": ("Minimum count", "Failures, or for silence the usual calls"),
    "times_usual": ("Times the usual odds", "0 ignores what is usual for the tool"),
}
_NUMBERS_OF: dict[Kind, tuple[str, ...]] = {
    "burn": ("objective_percent", "burn_rate", "times_usual", "window_minutes", "min_count"),
    "parameter": ("rate_percent", "times_usual", "window_minutes", "min_count"),
    "change": ("rate_percent", "times_usual", "window_minutes", "min_count"),
    "silence": ("window_minutes", "min_count"),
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


def action_button(text: str, action: str, target: object = "", *, primary: bool = False) -> Children:
    style = "button primary" if primary else "button"
    return html.Button(text, id={"alerts-action": action, "target": str(target)}, className=style)


def _field(component: Any, name: str, label: str, value: object, **more: Any) -> Children:
    return component(id={"alerts-field": name}, label=label, value=value, **more)


def _scope_fields(values: dict[str, Any], names: tuple[str, ...]) -> list[Children]:
    with current().engine.connect() as connection:
        known = names_in(connection, Filter())
    return [
        _field(
            dmc.Autocomplete,
            name,
            name.capitalize(),
            values.get(name) or "",
            placeholder="Any",
            limit=20,
            data=[found for found in known.get(name, ()) if found],
        )
        for name in names
    ]


def _fields(*fields: Children) -> Children:
    return html.Div(list(fields), className="alert-fields")


def rule_form(view: View, rule_id: str) -> Children:
    current().require("admin")
    if rule_id == "new":
        kind = view.query.get("kind", "burn")
        template = next((rule for rule in DEFAULT_RULES.values() if rule.kind == kind), None)
        rule = template and template.model_copy(update={"name": ""})
    else:
        with current().engine.connect() as connection:
            rule = load_rules(connection).get(rule_id)
    if rule is None:
        raise Missing("There is no such rule.")

    values = rule.model_dump()
    severities = [{"value": severity, "label": severity.capitalize()} for severity in get_args(Severity)]
    states = [{"value": "true", "label": "On"}, {"value": "false", "label": "Off"}]
    general = _fields(
        _field(dmc.TextInput, "name", "Name", rule.name),
        _field(dmc.Select, "severity", "Severity", rule.severity, data=severities, allowDeselect=False),
        _field(dmc.Select, "enabled", "State", str(rule.enabled).lower(), data=states, allowDeselect=False),
    )
    scope = _scope_fields(values, ("service", "environment", *(() if rule.kind == "silence" else ("tool",))))
    numbers = [
        _field(dmc.NumberInput, name, _NUMBERS[name][0], values[name], description=_NUMBERS[name][1], hideControls=True)
        for name in _NUMBERS_OF[rule.kind]
    ]
    buttons = [
        action_button("Save", "save rule", f"{rule.kind} {rule_id}", primary=True),
        button_link("Cancel", "/alerts"),
    ]
    if rule_id == "new":
        kinds = tabs({label: view.here(kind=kind) for kind, label in KINDS.items()}, KINDS[rule.kind])
    else:
        kinds = None
        buttons.append(
            action_button("Reset to default" if rule_id in DEFAULT_RULES else "Delete", "delete rule", rule_id)
        )
    return html.Div(
        [
            heading("New rule" if rule_id == "new" else "Edit rule", KINDS[rule.kind]),
            kinds,
            card(None, general),
            card("Applies to", _fields(*scope)),
            card("Fires at", _fields(*numbers)),
            html.Div(buttons, className="row"),
        ],
        className="stack alert-form",
        key=f"{rule.kind} {rule_id}",
    )


def silence_form(view: View) -> Children:
    current().require("admin")
    durations = [{"value": hours, "label": label} for hours, label in _DURATIONS.items()]
    terms = _fields(
        _field(dmc.Select, "hours", "For", "4", data=durations, allowDeselect=False),
        _field(dmc.TextInput, "reason", "Reason", "", placeholder="Optional"),
    )
    # Under other names, or the service would follow the user to every page as a filter.
    scope = {name: view.query.get(f"of_{name}") for name in ("service", "environment", "tool")}
    buttons = [action_button("Silence", "silence", primary=True), button_link("Cancel", "/alerts")]
    return html.Div(
        [
            heading("Silence alerts", "They still show on the page. One that outlasts the silence is sent then."),
            card(None, _fields(*_scope_fields(scope, tuple(scope))), terms),
            html.Div(buttons, className="row"),
        ],
        className="stack alert-form",
    )


def _read(model: type[Model], form: dict[str, Any]) -> Model:
    try:
        return model.model_validate(form)
    except ValidationError as failure:
        error = failure.errors()[0]
        field = str(error["loc"][0]) if error["loc"] else "Not saved"
        label = _NUMBERS[field][0] if field in _NUMBERS else field.capitalize()
        problem = "fill this in" if error["input"] in ("", None) else error["msg"].removeprefix("Value error, ")
        raise UserError(f"{label}: {problem[0].lower()}{problem[1:]}.") from None


def _act(action: str, target: str, form: dict[str, Any]) -> str:
    match action:
        case "save rule":
            kind, _, rule_id = target.partition(" ")
            service.save_rule(current(), None if rule_id == "new" else rule_id, _read(Rule, {**form, "kind": kind}))
            return "Saved. The next check uses it."
        case "delete rule":
            service.delete_rule(current(), target)
            return "The rule is back to its default." if target in DEFAULT_RULES else "The rule is deleted."
        case "silence":
            service.add_silence(current(), _read(NewSilence, form))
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
    State({"alerts-field": ALL}, "id"),
    State({"alerts-field": ALL}, "value"),
    prevent_initial_call=True,
)
def press(_clicks: object, fields: list[dict[str, str]], values: list[Any]) -> None:
    # Buttons also report when they are drawn.
    if len(ctx.triggered) != 1 or not ctx.triggered[0]["value"] or not isinstance(ctx.triggered_id, dict):
        return
    form = {field["alerts-field"]: value for field, value in zip(fields, values, strict=True)}
    notify(_act(ctx.triggered_id["alerts-action"], ctx.triggered_id["target"], form))
    if form:
        go_to("/alerts")
    else:
        redraw()
