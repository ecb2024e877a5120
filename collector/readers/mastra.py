"""Mastra. Its step spans hold the model's calls, which its `chat` spans leave out."""

import re

from ..facts import Line
from ..shapes.messages import read_messages
from .convention import Convention, inside, kind_by
from .record import Record

_PLACEHOLDER = re.compile(r"\[tool(?:-result)?: [^\]]+\]")
_processed_prompt = inside("mastra.processor_run.input", "prompt")


def _history(record: Record) -> list[Line]:
    """A step's input has only placeholders for calls and results. Those of earlier turns are gaps in the history."""
    lines = read_messages(record.json("mastra.model_step.input"))
    turn_start = max((index for index, line in enumerate(lines) if line.role == "user"), default=0)
    history: list[Line] = []
    for index, line in enumerate(lines):
        if line.role == "user" or not _PLACEHOLDER.search(line.text or ""):
            history.append(line)
        elif index < turn_start:
            history.append(Line("assistant", None))
    return history


def _reply(record: Record) -> list[Line]:
    output = record.json("mastra.model_step.output")
    return read_messages([output.get("text"), output.get("toolCalls")], "assistant") if isinstance(output, dict) else []


def _last_messages(record: Record) -> list[Line]:
    """Only the processors that run before a request see what the model is told of its calls."""
    prompt = _processed_prompt(record)
    return read_messages(prompt[-1:]) if isinstance(prompt, list) else []


MASTRA = Convention(
    markers=("mastra.span.type",),
    kind=(kind_by("mastra.span.type", {"model_step": "model", "tool_call": "tool", "mcp_tool_call": "tool"}),),
    history=(_history,),
    reply=(_reply,),
    answers=(_last_messages,),
)
