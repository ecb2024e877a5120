"""OpenTelemetry's GenAI and MCP conventions, with what Pydantic AI and Strands add to them."""

from ..facts import Line
from ..shapes.messages import read_messages
from .convention import Convention, Kind, kind_by
from .events import REPLY_EVENT, event_text, span_events
from .record import Record
from .sources import reply_choices

_OPERATIONS: dict[str, Kind] = {
    "execute_tool": "tool",
    "chat": "model",
    "generate_content": "model",
    "text_completion": "model",
}


def _unnamed_kind(record: Record) -> Kind:
    if "gen_ai.tool.name" in record.attributes:
        return "tool"
    return "model" if record.attributes.keys() & {"gen_ai.request.model", "gen_ai.output.messages"} else "scope"


def _tool_in_span_name(record: Record) -> str:
    return record.source.name.rpartition("execute_tool ")[2].rpartition("tools/call ")[2]


def _failed_status(record: Record) -> str | None:
    return "" if record.text("gen_ai.tool.status") == "error" or "error.type" in record.attributes else None


def _unfinished_run(record: Record) -> list[Line] | None:
    """Pydantic AI's messages, unless they end with the model's own words."""
    text = record.text("pydantic_ai.all_messages")
    if not text or "finish_reason" in text[-40:]:
        return None
    return read_messages(record.json("pydantic_ai.all_messages"))


GENAI = Convention(
    markers=(
        "gen_ai.operation.name",
        "gen_ai.system",
        "gen_ai.request.model",
        "gen_ai.tool.name",
        "gen_ai.input.messages",
        "gen_ai.output.messages",
    ),
    kind=(kind_by("gen_ai.operation.name", _OPERATIONS), _unnamed_kind),
    labels={
        "environment": ("deployment.environment.name", "deployment.environment"),
        "release": ("service.version", "gen_ai.agent.version"),
        "conversation": ("gen_ai.conversation.id", "session.id", "conversation.id"),
        "user": ("user.id", "enduser.id"),
        "agent": ("gen_ai.agent.name",),
        "model": ("gen_ai.request.model", "gen_ai.response.model"),
    },
    instructions=("gen_ai.system_instructions",),
    history=("gen_ai.input.messages", "gen_ai.prompt", span_events(reply=False)),
    reply=(reply_choices("gen_ai.output.messages"), reply_choices("gen_ai.completion"), span_events(reply=True)),
    tools=("gen_ai.tool.definitions",),
    tool=("gen_ai.tool.name", _tool_in_span_name),
    call_id=("gen_ai.tool.call.id",),
    arguments=("gen_ai.tool.call.arguments", "tool_arguments", event_text("gen_ai.tool.message", "content")),
    result=("gen_ai.tool.call.result", "tool_response", event_text(REPLY_EVENT, "message")),
    description=("gen_ai.tool.description",),
    schema=("gen_ai.tool.json_schema",),
    failure=(_failed_status,),
    error_type=("pydantic_ai.tool.failure_stage", "error.type"),
    task=("gen_ai.input.messages",),
    outcome=(_unfinished_run,),
)


def _rpc_failure(record: Record) -> str | None:
    """Servers leave the status unset for a caller's mistake, and record only its code."""
    code = record.text("rpc.response.status_code") or record.text("rpc.status_code")
    return code if code and code.startswith("-") else None


MCP = Convention(
    markers=("mcp.method.name",),
    kind=(kind_by("mcp.method.name", {"tools/call": "tool"}),),
    failure=(lambda record: "" if _rpc_failure(record) else None,),
    error_type=(_rpc_failure,),
)
