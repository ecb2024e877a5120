"""OpenInference, from Arize."""

import re

from msgspec.structs import replace

from ...core.patterns import detector
from ..facts import Line
from ..shapes.messages import read_messages
from .convention import Convention, Kind, kind_by
from .flattened import flattened_history, flattened_reply, flattened_tools
from .langchain import MALFORMED_CALL, metadata_call_id, structured_run
from .record import Record
from .sources import definitions_inside

_has_error_flag = detector(r'"(?:is_error": ?true|status": ?"error")')
_HANDOFF = re.compile(r"handoff(?: to .*)?")
_named_kind = kind_by("openinference.span.kind", {"llm": "model", "tool": "tool"})
_flat_history = flattened_history("llm.input_messages")
_flat_reply = flattened_reply("llm.output_messages")


def _payload(record: Record, key: str) -> list[Line]:
    """The provider's own request or response, which the flattened messages were made from."""
    payload = record.json(key)
    messages = isinstance(payload, dict) or (isinstance(payload, list) and payload and isinstance(payload[0], dict))
    lines = read_messages(payload, "user" if key == "input.value" else "assistant") if messages else []
    return [] if record.cut or any((line.text or "").startswith("ChatMessage(") for line in lines) else lines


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
    if record.source.dropped_attributes_count or MALFORMED_CALL.search(record.text("output.value") or ""):
        record.choice_starts = ()
        return _payload(record, "output.value") or lines
    # Empty arguments are left out. Hidden ones take the whole message with them.
    return lines and [replace(line, text="{}") if line.text is None and line.tool else line for line in lines]


def _kind(record: Record) -> Kind:
    kind = _named_kind(record) or "model"
    # The span of a handoff is named for the agent, and not for the tool that the model called.
    is_handoff = kind == "tool" and "tool.name" not in record.attributes and _HANDOFF.fullmatch(record.source.name)
    return "scope" if is_handoff else kind


OPENINFERENCE = Convention(
    markers=("openinference.span.kind", "llm.input_messages.0.message.role", "llm.output_messages.0.message.role"),
    kind=(_kind,),
    labels={"agent": ("agent.name",), "model": ("llm.model_name",)},
    history=(_history,),
    reply=(_reply,),
    tools=(flattened_tools("llm.tools"), definitions_inside("llm.invocation_parameters", "tools")),
    tool=("tool.name",),
    call_id=("tool.id", "tool_call.id", metadata_call_id),
    arguments=("input.value",),
    result=("output.value",),
    description=("tool.description",),
    schema=("tool.json_schema", "tool.parameters"),
    task=("input.value",),
    outcome=(structured_run("output.value"),),
)
