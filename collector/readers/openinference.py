"""OpenInference, from Arize."""

import re

from msgspec.structs import replace

from ...core.patterns import detector
from ..facts import Line
from ..shapes.hosted import HOSTED_CALL_TYPES
from ..shapes.messages import read_messages
from ..shapes.refusals import REFUSING_FINISH_REASONS
from .convention import Convention, Kind, inside, kind_by
from .dspy import PREDICTION_SPANS, described_tools, predicted_calls, program_inputs
from .flattened import flattened_history, flattened_reply, flattened_tools
from .langchain import MALFORMED_CALL, metadata_call_id, structured_run
from .record import Record
from .sources import definitions_inside

_has_error_flag = detector(r'"(?:is_error": ?true|status": ?"error")')
# Flattening leaves out malformed calls, the calls that a provider dropped, and those that it ran itself.
_has_more_than_flattened = detector(
    rf'{MALFORMED_CALL.pattern}|"(?:{"|".join(REFUSING_FINISH_REASONS)})"'
    rf'|"type": ?"(?:{"|".join(HOSTED_CALL_TYPES)})"'
)
_HANDOFF = re.compile(r"handoff(?: to .*)?")
_PYTHON_OBJECT = re.compile(r"ChatMessage\(|[A-Z]\w+\(\s*\w+=")  # an object's repr, where its text should be
_named_kind = kind_by("openinference.span.kind", {"llm": "model", "tool": "tool"})
_LANGCHAIN_MESSAGE = '"additional_kwargs"'  # LangChain's requests always have spans
_output_messages = inside("output.value", "messages")
_flat_history = flattened_history("llm.input_messages")
_flat_reply = flattened_reply("llm.output_messages")


def _payload(record: Record, key: str) -> list[Line]:
    """The provider's own request or response, which the flattened messages were made from."""
    payload = record.json(key)
    first = payload[0] if isinstance(payload, list) and payload else payload
    if record.cut or not isinstance(first, dict):
        return []
    lines = read_messages(payload, "user" if key == "input.value" else "assistant")
    return [] if any(line.role != "result" and _PYTHON_OBJECT.match(line.text or "") for line in lines) else lines


def _history(record: Record) -> list[Line] | None:
    lines = _flat_history(record)
    if lines is None or record.source.dropped_attributes_count:
        record.cut = False
        return _payload(record, "input.value") or lines
    if any(line.role == "result" for line in lines) and _has_error_flag(record.text("input.value") or ""):
        return _with_error_flags(lines, _payload(record, "input.value"))
    return lines


def _with_error_flags(lines: list[Line], originals: list[Line]) -> list[Line]:
    """Put back the error flags that flattening loses. Ids may repeat, so each id's results are paired in order."""
    flags: dict[str, list[bool]] = {}
    for original in reversed(originals):
        if original.role == "result":
            flags.setdefault(original.call_id, []).append(original.failed)
    return [
        replace(line, failed=True) if line.role == "result" and (own := flags.get(line.call_id)) and own.pop() else line
        for line in lines
    ]


def _reply(record: Record) -> list[Line] | None:
    lines = _flat_reply(record)
    if record.source.dropped_attributes_count or _has_more_than_flattened(record.text("output.value") or ""):
        record.choice_starts = ()
        return _payload(record, "output.value") or lines
    # Empty arguments are left out. Hidden ones take the whole message with them.
    return lines and [replace(line, text="{}") if line.text is None and line.tool else line for line in lines]


def _kind(record: Record) -> Kind:
    if record.source.name in PREDICTION_SPANS and predicted_calls(record):
        return "model"
    kind = _named_kind(record) or "model"
    # The span of a handoff is named for the agent, and not for the tool that the model called.
    is_handoff = kind == "tool" and "tool.name" not in record.attributes and _HANDOFF.fullmatch(record.source.name)
    return "scope" if is_handoff else kind


def _tool_in_method_name(record: Record) -> str | None:
    """The tool of a span that is named for the method that ran it, such as `search.__call__`."""
    tool, _, method = record.source.name.rpartition(".")
    return tool if method in ("__call__", "acall", "run", "_run", "arun", "invoke") else None


def _agent_conversation(record: Record) -> list[Line] | None:
    """The messages in an agent's output, if they have calls. CrewAI has no other record of its model's requests."""
    if record.text("openinference.span.kind") != "AGENT":
        return None
    text = record.text("output.value") or ""
    if '"tool_call_id"' not in text or '"role"' not in text or _LANGCHAIN_MESSAGE in text:
        return None
    return read_messages(_output_messages(record))


OPENINFERENCE = Convention(
    markers=("openinference.span.kind", "llm.input_messages.0.message.role", "llm.output_messages.0.message.role"),
    kind=(_kind,),
    labels={"agent": ("agent.name",), "model": ("llm.model_name",)},
    history=(_history,),
    reply=(_reply, predicted_calls),
    tools=(flattened_tools("llm.tools"), definitions_inside("llm.invocation_parameters", "tools"), described_tools),
    tool=("tool.name", _tool_in_method_name),
    call_id=("tool.id", "tool_call.id", metadata_call_id),
    arguments=("input.value",),
    result=("output.value",),
    description=("tool.description",),
    schema=("tool.json_schema", "tool.parameters"),
    task=("input.value", program_inputs),
    conversation=(_agent_conversation,),
    outcome=(structured_run("output.value"),),
)
