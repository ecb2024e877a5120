"""The conventions of single frameworks and tracing products."""

import re
from collections.abc import Callable

from ..facts import Line
from ..shapes.messages import read_messages
from .convention import Convention, Kind, inside, kind_by, span_name
from .flattened import flattened_history, flattened_reply, flattened_tools
from .langchain import structured_run
from .record import Record
from .sources import definitions_inside

_SESSION_KEYS = ("session_id", "sessionId", "thread_id", "threadId", "conversation_id", "conversationId", "chatId")
_USER_KEYS = ("user_id", "userId")


def _under(prefixes: tuple[str, ...], keys: tuple[str, ...]) -> tuple[str, ...]:
    """Free metadata, where the user chose the key."""
    return tuple(f"{prefix}.{key}" for prefix in prefixes for key in keys)


def _unless_empty(key: str) -> Callable[[Record], str | None]:
    """Read an attribute in which `{}` stands for content that was not recorded."""

    def read(record: Record) -> str | None:
        text = record.text(key)
        return None if text == "{}" else text

    return read


def _is_overwritten(record: Record) -> bool:
    """Whether several requests were written onto one span, as LiteLLM does to the span that it finds open.

    The last wins, and its history has the turn's calls. The call of an earlier reply is left beside its text.
    """
    if "gen_ai.completion.0.function_call.name" not in record.attributes:
        return False
    reply = read_messages(record.json("gen_ai.output.messages"), "assistant")
    reasons = record.text("gen_ai.response.finish_reasons") or ""
    asks_for_calls = "tool_call" in reasons or "function_call" in reasons
    is_text = bool(reply) and not asks_for_calls and all(line.role == "assistant" for line in reply)
    return is_text and '"tool_call' in (record.text("gen_ai.input.messages") or "")


def _overwritten_run(record: Record) -> list[Line] | None:
    if not _is_overwritten(record):
        return None
    history = read_messages(record.json("gen_ai.input.messages"))
    return history + read_messages(record.json("gen_ai.output.messages"), "assistant")


OPENLLMETRY = Convention(
    markers=("traceloop.span.kind", "llm.request.type", "gen_ai.prompt.0.role", "gen_ai.completion.0.role"),
    kind=(
        kind_by("traceloop.span.kind", {"tool": "tool"}),
        lambda record: "scope" if _is_overwritten(record) else None,
        kind_by("llm.request.type", {"chat": "model", "completion": "model"}),
        lambda _: "model",
    ),
    labels={
        "conversation": _under(("traceloop.association.properties",), _SESSION_KEYS),
        "user": _under(("traceloop.association.properties",), _USER_KEYS),
    },
    history=(flattened_history("gen_ai.prompt"),),
    reply=(flattened_reply("gen_ai.completion"),),
    tools=(flattened_tools("llm.request.functions"),),
    tool=("traceloop.entity.name",),
    call_id=("traceloop.association.properties.lc_tool_call_id",),
    arguments=("traceloop.entity.input",),
    result=("traceloop.entity.output",),
    conversation=(_overwritten_run,),
    state=("traceloop.entity.output",),
)


def _vercel_kind(record: Record) -> Kind:
    operation = record.text("ai.operationId") or ""
    if operation == "ai.toolCall":
        return "tool"
    return "model" if operation.endswith((".doGenerate", ".doStream")) else "scope"


def _vercel_reply(record: Record) -> list[Line] | None:
    return read_messages([record.text("ai.response.text"), record.json("ai.response.toolCalls")], "assistant") or None


_VERCEL_METADATA = ("ai.telemetry.metadata", "ai.settings.context")

VERCEL = Convention(
    markers=("ai.operationId",),
    kind=(_vercel_kind,),
    labels={
        "conversation": _under(_VERCEL_METADATA, _SESSION_KEYS),
        "user": _under(_VERCEL_METADATA, _USER_KEYS),
        "agent": ("ai.telemetry.functionId",),
        "model": ("ai.model.id",),
    },
    history=("ai.prompt.messages",),
    reply=(_vercel_reply,),
    tools=("ai.prompt.tools",),
    tool=("ai.toolCall.name",),
    call_id=("ai.toolCall.id",),
    arguments=("ai.toolCall.args", "ai.toolCall.input"),
    result=("ai.toolCall.result", "ai.toolCall.output"),
    task=("ai.prompt",),
)


def _langfuse_failure(record: Record) -> str | None:
    if record.text("langfuse.observation.level") != "ERROR":
        return None
    return record.text("langfuse.observation.status_message") or ""


LANGFUSE = Convention(
    markers=("langfuse.observation.type",),
    kind=(kind_by("langfuse.observation.type", {"generation": "model", "tool": "tool"}),),
    labels={
        "environment": ("langfuse.environment",),
        "release": ("langfuse.release", "langfuse.version"),
        "conversation": ("langfuse.session.id",),
        "user": ("langfuse.user.id",),
        "model": ("langfuse.observation.model.name",),
    },
    history=("langfuse.observation.input",),
    reply=("langfuse.observation.output",),
    tools=(definitions_inside("langfuse.observation.input", "tools"),),
    tool=(span_name,),
    arguments=("langfuse.observation.input",),
    result=("langfuse.observation.output",),
    failure=(_langfuse_failure,),
    task=("langfuse.observation.input",),
)

LANGSMITH = Convention(
    markers=("langsmith.span.kind",),
    kind=(kind_by("langsmith.span.kind", {"llm": "model", "tool": "tool"}),),
    labels={
        "conversation": _under(("langsmith.metadata",), _SESSION_KEYS),
        "user": _under(("langsmith.metadata",), _USER_KEYS),
        "agent": ("langsmith.metadata.lc_agent_name",),
    },
    history=("gen_ai.prompt",),
    reply=("gen_ai.completion",),
    tools=("gen_ai.tool.definitions", definitions_inside("gen_ai.prompt", "tools")),
    tool=("gen_ai.tool.name", span_name),
    arguments=("gen_ai.prompt",),
    result=(_unless_empty("gen_ai.completion"),),
    task=("gen_ai.prompt",),
    outcome=(structured_run("gen_ai.completion"),),
)

MLFLOW = Convention(
    markers=("mlflow.spanType",),
    kind=(kind_by("mlflow.spanType", {"chat_model": "model", "llm": "model", "tool": "tool"}),),
    labels={"model": ("mlflow.llm.model",)},
    quoted=True,
    history=("mlflow.spanInputs",),
    reply=("mlflow.spanOutputs",),
    # mlflow.chat.tools comes last because it drops formats and bounds.
    tools=(
        definitions_inside("invocation_params", "tools"),
        definitions_inside("mlflow.spanInputs", "tools"),
        "mlflow.chat.tools",
    ),
    tool=(span_name,),
    call_id=("tool_call_id",),
    arguments=("mlflow.spanInputs",),
    result=("mlflow.spanOutputs",),
    task=("mlflow.spanInputs",),
    outcome=(structured_run("mlflow.spanOutputs"),),
)

SPRING_AI = Convention(
    markers=("spring.ai.kind", "spring.ai.tool.definition.name"),
    kind=(lambda record: "tool" if "spring.ai.tool.definition.name" in record.attributes else "scope",),
    labels={"conversation": ("spring.ai.chat.client.conversation.id",)},
    tool=("spring.ai.tool.definition.name",),
    call_id=("spring.ai.tool.call.id",),
    arguments=("spring.ai.tool.call.arguments",),
    result=("spring.ai.tool.call.result",),
    description=("spring.ai.tool.definition.description",),
    schema=("spring.ai.tool.definition.schema",),
)

_ADK_MALFORMED = re.compile(r"not a valid JSON object: (.+)")
_adk_error = inside("gcp.vertex.agent.llm_response", "error_message")


def _adk_kind(record: Record) -> Kind | None:
    # After parallel calls, a span for "(merged tools)" repeats their results.
    return "scope" if record.text("gen_ai.tool.name") == "(merged tools)" else None


def _adk_dropped_calls(record: Record) -> list[Line] | None:
    """A malformed call is dropped, and only the error names its tool."""
    if "not a valid JSON object" not in (record.text("gcp.vertex.agent.llm_response") or ""):
        return None
    named = _ADK_MALFORMED.search(str(_adk_error(record)))
    return named and [Line("call", None, tool.strip(), failed=True) for tool in named[1].split(",")]


GOOGLE_ADK = Convention(
    markers=("gcp.vertex.agent.event_id", "gcp.vertex.agent.llm_request"),
    kind=(_adk_kind,),
    labels={"conversation": ("gcp.vertex.agent.session_id",)},
    history=("gcp.vertex.agent.llm_request",),
    reply=(_adk_dropped_calls, "gcp.vertex.agent.llm_response"),
    tools=(definitions_inside("gcp.vertex.agent.llm_request", "config", "tools"),),
    arguments=(_unless_empty("gcp.vertex.agent.tool_call_args"),),
    result=("gcp.vertex.agent.tool_response",),
)
