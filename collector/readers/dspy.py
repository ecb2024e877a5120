"""DSPy under OpenInference. It parses calls out of the model's text, so they are the output of a `Predict` module."""

import ast
import re
from contextlib import suppress
from functools import lru_cache

from ...core.jsontext import dump
from ..facts import Line
from ..shapes.messages import read_messages
from .convention import inside
from .record import Record

PREDICTION_SPANS = frozenset({"Predict.forward", "Predict.aforward"})

_TOOL = re.compile(r"([\w.-]+)(?:, whose description is <desc>(.*)</desc>)?\. It takes arguments (\{.*\})\.", re.DOTALL)
_tool_calls = inside("output.value", "tool_calls")
_tools = inside("input.value", "tools")
_program_inputs = inside("input.value", "input_args")


def predicted_calls(record: Record) -> list[Line]:
    """The calls in a prediction: a list of them, or the next one of a ReAct loop."""
    if record.source.name not in PREDICTION_SPANS or not isinstance(output := record.json("output.value"), dict):
        return []
    if isinstance(tool := output.get("next_tool_name"), str):
        return [Line("call", dump(output.get("next_tool_args") or {}), tool)]
    calls = _tool_calls(record)
    return read_messages(calls, "assistant") if isinstance(calls, dict) else []


def described_tools(record: Record) -> tuple[str, ...] | None:
    tools = _tools(record) if record.source.name in PREDICTION_SPANS else None
    return tuple(_definition(str(tool)) for tool in tools) if isinstance(tools, list) else None


@lru_cache(maxsize=256)
def _definition(sentence: str) -> str:
    """The definition that a tool's sentence in the prompt spells, or else the sentence, which will not be read."""
    if found := _TOOL.fullmatch(sentence):
        with suppress(ValueError, SyntaxError, TypeError, AttributeError):
            schema = {"type": "object", "properties": ast.literal_eval(found[3])}
            return dump({"name": found[1], "description": found[2], "parameters": schema})
    return sentence


def program_inputs(record: Record) -> list[Line]:
    """The texts that a program was called with, as the user's words."""
    inputs = _program_inputs(record) if record.source.name.endswith("forward") else None
    texts = inputs.values() if isinstance(inputs, dict) else ()
    return [Line("user", text) for text in texts if isinstance(text, str) and text]
