"""Turn what the model sent into a tool's arguments, or name everything that is wrong with it."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails, from_json, to_json

from .results import ToolError
from .schemas import LOCAL_DATETIME, LOCAL_TIME, Schema, allows_null, alternatives
from .tool import Tool

Path = tuple[str | int, ...]

MOST_DETAILS = 50  # a long list of bad items must not fill the model's context

_DAY = r"\d{4}-\d\d-\d\d"
_SPELLINGS = {
    "date": (re.compile(_DAY), "date in the format YYYY-MM-DD"),
    "date-time": (
        re.compile(_DAY + r"T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)", re.IGNORECASE),
        "date and time in the format YYYY-MM-DDTHH:MM:SS+HH:MM",
    ),
    "duration": (re.compile(r"-?P.+"), "duration in ISO 8601 format, such as PT45M"),
    LOCAL_TIME: (re.compile(LOCAL_TIME), "time in the 24-hour format HH:MM"),
    LOCAL_DATETIME: (re.compile(LOCAL_DATETIME), "date and time in the format YYYY-MM-DDTHH:MM"),
}
_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer", float: "number"}


def as_text(arguments: object) -> str:
    if isinstance(arguments, str):
        return arguments
    if isinstance(arguments, bytes):
        return arguments.decode(errors="replace")
    try:
        return "{}" if arguments is None else to_json(arguments, fallback=_as_container).decode()
    except ValueError:
        return f"<{type(arguments).__name__} with no JSON form>"


def _as_container(value: Any) -> Any:
    """Some clients hand over their own kinds of mapping and list."""
    return dict(value) if isinstance(value, Mapping) else list(value)


def _parse(text: str) -> dict[str, Any]:
    try:
        value = from_json(text.encode() if text.strip() else b"{}", allow_inf_nan=False)
    except ValueError as error:
        problem = f"Invalid JSON: {error}"
    else:
        if isinstance(value, dict):
            return value
        problem = "Input should be a JSON object"
    raise ToolError(
        "The arguments are not a valid JSON object.",
        code="invalid_json",
        fields={"": problem},
        suggestion="Send the arguments again, as one JSON object.",
    )


def _spelling_of(form: Schema) -> tuple[re.Pattern[str], str] | None:
    return _SPELLINGS.get(form.get("format") or form.get("pattern", ""))


def _misfit(value: Any, form: Schema) -> str | None:
    """What the value should have been, if it is not of this form's type and spelling."""
    actual, wanted = _TYPES.get(type(value), "null"), form.get("type")
    spelling, words = _spelling_of(form) or (None, wanted)
    if isinstance(wanted, str) and wanted != actual and (actual, wanted) != ("integer", "number"):
        return words
    return words if spelling and actual == "string" and not spelling.fullmatch(value) else None


def _screen(value: Any, schemas: Sequence[Schema], root: Schema, path: Path, problems: dict[Path, str]) -> Any:
    """Refuse what pydantic would guess at, such as "2027" for a time in 1970, and drop nulls that mean "left out".

    Pydantic's own strict mode still makes that guess, and refuses every date behind a `before` validator.
    """
    if isinstance(value, float) and not math.isfinite(value):
        problems[path] = "Input should be a finite number"
        return None
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        value = int(value)  # Gemini sends 90 as 90.0
    forms = [form for schema in schemas for form in alternatives(schema, root)]
    misfits = [_misfit(value, form) for form in forms]
    fitting = [form for form, misfit in zip(forms, misfits, strict=True) if misfit is None]
    if forms and not fitting:
        wanted = dict.fromkeys(misfit for misfit in misfits if misfit and misfit != "null")
        choices = [repr(choice) for form in forms for choice in form.get("enum", ())]
        expected = f"one of {', '.join(choices)}" if choices else f"a valid {' or '.join(wanted) or 'null'}"
        problems[path] = f"Input should be {expected}"
    elif isinstance(value, list):
        plain = _plain_items(fitting)
        return [
            item
            if type(item) is plain
            else _screen(item, [_item(form, index) for form in fitting], root, (*path, index), problems)
            for index, item in enumerate(value)
        ]
    elif isinstance(value, dict):
        # Pydantic would also take a field that is hidden from the schema, or a name in place of its alias.
        extra = {key for key in value if fitting and not _property(fitting, key)}
        problems |= {(*path, key): "Extra inputs are not permitted" for key in value if key in extra}
        return {
            key: _screen(item, _property(fitting, key), root, (*path, key), problems)
            for key, item in value.items()
            if key not in extra and (item is not None or not _is_left_out(fitting, key, root))
        }
    return value


def _plain_items(forms: Sequence[Schema]) -> type | None:
    """The type whose values need no screening in this list, which makes a long one many times cheaper."""
    items = forms[0].get("items", {}) if len(forms) == 1 and "prefixItems" not in forms[0] else {}
    return None if _spelling_of(items) else {"integer": int, "string": str}.get(str(items.get("type")))


def _item(form: Schema, index: int) -> Schema:
    fixed = form.get("prefixItems", ())
    return fixed[index] if index < len(fixed) else form.get("items", {})


def _property(forms: Sequence[Schema], key: str) -> list[Schema]:
    found = (form.get("properties", {}).get(key, form.get("additionalProperties", {})) for form in forms)
    return [schema if isinstance(schema, dict) else {} for schema in found if schema is not False]


def _is_left_out(forms: Sequence[Schema], key: str, root: Schema) -> bool:
    """In OpenAI's strict mode every key is sent, and null stands for the default."""
    owners = [form for form in forms if key in form.get("properties", ())]
    optional = any(key not in form["required"] for form in owners)
    return optional and not any(allows_null(form["properties"][key], root) for form in owners)


def _path_of(error: ErrorDetails, value: Any) -> Path:
    """The error's place in the arguments, without the names that pydantic adds for the members of a union."""
    path: list[str | int] = []
    for position, part in enumerate(error["loc"], 1):
        if (isinstance(value, dict) and part in value) or (isinstance(value, list) and part in range(len(value))):
            value = value[part]  # pyright: ignore[reportArgumentType, reportCallIssue]
        elif not (error["type"] == "missing" and position == len(error["loc"])):
            continue
        path.append(part)
    return tuple(path)


def _field(path: Path) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part[:100]}" for part in path).removeprefix(".")


def keywords_for(tool: Tool, text: str) -> dict[str, Any]:
    problems: dict[Path, str] = {}
    value = _screen(_parse(text), [tool.schema], tool.schema, (), problems)
    try:
        instance = tool.model.model_validate_json(json.dumps(value), extra="forbid")
    except ValidationError as failure:
        for error in failure.errors(include_url=False):
            problem = error["msg"].removeprefix("Value error, ").removeprefix("Assertion failed, ")
            problems.setdefault(_path_of(error, value), problem)
    else:
        if not problems:
            return tool.keywords(instance)
    fields = {_field(path): problem for path, problem in list(problems.items())[:MOST_DETAILS]}
    more = f" The first {MOST_DETAILS} of {len(problems)} problems are listed." if len(problems) > MOST_DETAILS else ""
    raise ToolError(f"Invalid arguments for {tool.name}.{more}", fields=fields)
