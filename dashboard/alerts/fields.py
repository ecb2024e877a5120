"""The fields of the forms, and how their values are read back."""

from typing import Any, NamedTuple, TypeVar

from dash import ALL, State
from pydantic import BaseModel, ValidationError

from ...core.alerts.rules import STOPPED_SERVICE, Rule
from ...core.errors import UserError
from ..shell.view import Children

Model = TypeVar("Model", bound=BaseModel)
FormValues = dict[str, Any]


class NumberField(NamedTuple):
    label: str
    help: str


NUMBER_FIELDS = {
    "objective_percent": NumberField("Objective (%)", "The share of calls that should succeed"),
    "burn_rate": NumberField("Burn rate", "How many times too fast the budget goes"),
    "rate_percent": NumberField("Lowest rate (%)", "Below it the rule stays quiet"),
    "window_minutes": NumberField("Window (minutes)", "In steps of five"),
    "min_count": NumberField("Minimum count", "With fewer calls the rule stays quiet"),
    "times_usual": NumberField("Times the usual odds", "0 ignores what is usual for the tool"),
}
FIELD_IDS = State({"alerts-field": ALL}, "id")


def field(component: Any, name: str, label: str, value: object, **more: Any) -> Children:
    return component(id={"alerts-field": name}, label=label, value=value, **more)


def form_values(ids: list[dict[str, str]], values: list[Any]) -> FormValues:
    return {field_id["alerts-field"]: value for field_id, value in zip(ids, values, strict=True)}


def flags_choice(flag: str | None = None, by: str | None = None) -> str:
    """One value for the single field that sets both `flag` and `by` of a rule."""
    return f"{by or ''}:{flag or ''}"


def read(model: type[Model], form: FormValues) -> Model:
    """Raise `UserError` with the label of the first field that is wrong."""
    try:
        return model.model_validate(form)
    except ValidationError as failure:
        error = failure.errors()[0]
        name = str(error["loc"][0]) if error["loc"] else "Not saved"
        label = NUMBER_FIELDS[name].label if name in NUMBER_FIELDS else name.capitalize()
        problem = "fill this in" if error["input"] in ("", None) else error["msg"].removeprefix("Value error, ")
        raise UserError(f"{label}: {problem[0].lower()}{problem[1:]}.") from None


def read_rule(form: FormValues) -> Rule:
    values = dict(form)
    values["by"], _, values["flag"] = str(values.pop("flags", "")).partition(":")
    if values.get("kind") == STOPPED_SERVICE:
        values["tool"] = None  # its field is hidden, and keeps what was typed for another kind
    return read(Rule, values)
