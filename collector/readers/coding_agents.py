"""The log events in which Claude Code, Codex and Gemini CLI report a finished tool call."""

from contextlib import suppress
from typing import NamedTuple

from ..clocks import SECOND
from ..facts import UNNAMED_TOOL, Execution, Labels
from ..scrubbing import name
from .record import Record

_DECLINED = "User declined the tool call"  # one of the wordings that the checks read as a decline
_LONGEST_RUN_MS = 24 * 3600 * 1000


class ToolEvent(NamedTuple):
    """The attributes in which an event keeps each thing."""

    tool: str
    arguments: str = ""
    call_id: str = ""
    result: str = ""
    error: str = ""
    only_declines: bool = False  # a call that was allowed has another event, when it has run


TOOL_EVENTS = {
    "claude_code.tool_result": ToolEvent("tool_name", "tool_input", "tool_use_id", error="error"),
    "claude_code.tool_decision": ToolEvent("tool_name", call_id="tool_use_id", only_declines=True),
    "codex.tool_result": ToolEvent("tool_name", "arguments", "call_id", result="output"),
    "gemini_cli.tool_call": ToolEvent("function_name", "function_args", error="error"),
}


def read_tool_event(record: Record, event: ToolEvent, time: int, labels: Labels) -> Execution | None:
    """The run that ended at `time`. None for the mere permission to run."""
    is_declined = record.text("decision") == "reject"
    if event.only_declines and not is_declined:
        return None
    call_id = record.text(event.call_id) or ""
    tool = record.text(event.tool) or UNNAMED_TOOL
    parent = record.source.span_id.hex()
    # The events of many calls are logged under one span, so each is numbered by its time and its place.
    sequence = record.text("event.sequence") or record.text("tool_result_seq") or name(call_id)
    span = f"{parent}.{time}.{name(sequence)}"
    start = time - _duration(record) if time > 0 else time
    run = Execution(span, parent, start, time, labels, None, [], tool, call_id)
    if (arguments := record.text(event.arguments)) is not None:
        run.arguments, run.cut = arguments, _is_shortened(arguments)
    run.result = _DECLINED if is_declined else record.text(event.result)
    if not is_declined and (record.text("success") or "").lower() == "false":
        run.failed = True
        run.exception = record.text(event.error) or ""
        run.error_type = record.text("error_type") or ""
    return run


def _duration(record: Record) -> int:
    with suppress(ValueError, OverflowError):
        milliseconds = int(float(record.text("duration_ms") or 0))
        return min(max(milliseconds, 0), _LONGEST_RUN_MS) * SECOND // 1000
    return 0


def _is_shortened(arguments: str) -> bool:
    """Claude Code ends a long value with an ellipsis and its length. What is left must not be checked."""
    return "\N{HORIZONTAL ELLIPSIS}[" in arguments
