"""Read a tool from a function's signature and docstring."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from pydantic import BaseModel, Field, create_model

from .schemas import Schema, schema_of

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")  # what every provider takes
_LONGEST_TIMEOUT = 24 * 60 * 60  # seconds
_ARGS_SECTION = re.compile(r"^(?:Args|Arguments|Parameters):\n((?:[ \t]+.*\n?|\n)*)", re.MULTILINE)
_ARGS_ENTRY = re.compile(r"^(?P<indent>[ \t]+)(?P<name>\w+)(?: \(.*?\))?:(?P<text>.*(?:\n(?P=indent)[ \t].*)*)", re.M)


@dataclass(frozen=True)
class Tool:
    """A function that a model may call, with its schema and how it is run."""

    name: str
    description: str
    function: Callable[..., Any]
    model: type[BaseModel]
    schema: Schema
    keywords: Callable[[Any], dict[str, Any]]  # the function's arguments, from an instance of the model
    timeout: float | None
    safe_to_repeat: bool
    attempts: int
    is_async: bool


def _read_docstring(docstring: str) -> tuple[str, dict[str, str]]:
    """Split a docstring into the description, and what an `Args:` section says of each parameter."""
    section = _ARGS_SECTION.search(docstring)
    entries = _ARGS_ENTRY.finditer(section[1]) if section else ()
    notes = {entry["name"]: " ".join(entry["text"].split()) for entry in entries}
    return _ARGS_SECTION.sub("", docstring).strip(), notes


def _model_of(
    name: str, parameters: list[inspect.Parameter]
) -> tuple[type[BaseModel], Callable[[Any], dict[str, Any]]]:
    """Return a model of the parameters, and a function that turns an instance into keyword arguments."""
    for parameter in parameters:
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"{name}: a model can pass only named arguments, and {parameter.name} is not one")
        if parameter.annotation is parameter.empty:
            raise TypeError(f"{name}: the parameter {parameter.name} needs a type annotation")
    only = parameters[0].annotation if len(parameters) == 1 else None
    if inspect.isclass(only) and issubclass(only, BaseModel):
        return only, lambda instance: {parameters[0].name: instance}

    # Fields go by other names, since a parameter may be called `schema`, `copy` or `_id`.
    by_field = {f"argument {parameter.name}": parameter for parameter in parameters}
    fields: dict[str, Any] = {
        field: (
            Annotated[parameter.annotation, Field(alias=parameter.name)],
            ... if parameter.default is parameter.empty else parameter.default,
        )
        for field, parameter in by_field.items()
    }
    model = create_model(name, **fields)
    return model, lambda instance: {parameter.name: getattr(instance, field) for field, parameter in by_field.items()}


def read_tool(
    function: Callable[..., Any],
    name: str | None,
    description: str | None,
    timeout: float | None,
    safe_to_repeat: bool,
    attempts: int,
) -> Tool:
    """Build a tool from a function. Raises `ValueError` or `TypeError` if a model could not call it."""
    # What a partial has bound is the application's own, and not for the model to see or replace.
    bound = function.keywords if isinstance(function, partial) else {}
    source = function.func if isinstance(function, partial) else function
    name = name or getattr(source, "__name__", "")
    if not name or not _NAME.fullmatch(name):
        raise ValueError(f"{name!r} cannot name a tool: use up to 64 ASCII letters, digits, _ and -")
    is_timeout_allowed = timeout is None or 0 < timeout <= _LONGEST_TIMEOUT
    if not is_timeout_allowed or attempts < 1:
        raise ValueError(f"{name}: timeout should be above 0 and at most a day, or None, and attempts at least 1")

    parameters = inspect.signature(function, eval_str=True).parameters
    model, keywords = _model_of(name, [parameter for key, parameter in parameters.items() if key not in bound])
    schema = schema_of(model)
    if "properties" not in schema:
        raise TypeError(f"{name}: the arguments must be an object with named fields")
    summary, notes = _read_docstring(inspect.cleandoc(source.__doc__ or model.__doc__ or ""))
    for parameter in notes.keys() & schema["properties"].keys():
        schema["properties"][parameter].setdefault("description", notes[parameter])
    is_async = inspect.iscoroutinefunction(function)
    return Tool(
        name, description or summary, function, model, schema, keywords, timeout, safe_to_repeat, attempts, is_async
    )
