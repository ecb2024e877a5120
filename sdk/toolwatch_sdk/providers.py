"""A tool's definition in each provider's form."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, Literal

from .schemas import Schema
from .strict import ANTHROPIC, OPENAI, strict_form
from .tool import Tool

Provider = Literal["openai", "openai-responses", "anthropic", "gemini", "mcp"]
Definition = dict[str, Any]

_STRICT_RULES = {"openai": OPENAI, "openai-responses": OPENAI, "anthropic": ANTHROPIC}


def _named(tool: Tool, **rest: Any) -> Definition:
    return {"name": tool.name, "description": tool.description, **rest}


def _strict_flag(strict: bool) -> Definition:
    return {"strict": True} if strict else {}


FORMS: dict[Provider, Callable[[Tool, Schema, bool], Definition]] = {
    "openai": lambda tool, schema, strict: {
        "type": "function",
        "function": _named(tool, parameters=schema, **_strict_flag(strict)),
    },
    # Left unsaid, the Responses API would try strict mode by itself.
    "openai-responses": lambda tool, schema, strict: _named(tool, type="function", parameters=schema, strict=strict),
    "anthropic": lambda tool, schema, strict: _named(tool, input_schema=schema, **_strict_flag(strict)),
    "gemini": lambda tool, schema, _: _named(tool, parametersJsonSchema=schema),
    "mcp": lambda tool, schema, _: _named(
        tool, inputSchema=schema, annotations={"idempotentHint": tool.safe_to_repeat}
    ),
}


def schema_for(tool: Tool, provider: Provider, strict: bool) -> Schema:
    """Copy the tool's schema, rewritten for the provider's strict mode if that is asked for and it has one."""
    schema = deepcopy(tool.schema)
    if not strict or provider not in _STRICT_RULES:
        return schema
    try:
        return strict_form(schema, _STRICT_RULES[provider])
    except ValueError as error:
        raise ValueError(
            f"{tool.name} takes {error}, which {provider} cannot express in strict mode: "
            "change the type, or use strict=False"
        ) from None
