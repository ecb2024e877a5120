"""The settings of each instrumentation. The tests hold a recording that was made with every one of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ..model import Gap


@dataclass(frozen=True)
class Library:
    content: str = ""  # switches on arguments, results and the user's words
    session: str = ""
    schemas: str = ""  # only where a call without a schema proves that this is not set
    calls_are_content: bool = False  # it has no tool spans, so without content no call shows at all
    limits: Mapping[Gap, str] = field(default_factory=dict)  # what no setting brings, and why


REGISTER = "toolwatch register tools.json --service {service}"
SESSION_SPAN = 'with tracer.start_as_current_span("turn", attributes={"gen_ai.conversation.id": session_id}): ...'
ATTRIBUTE_LENGTH = "unset OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT"
ATTRIBUTE_COUNT = "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=10000  # unless it is higher already"

_CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_CAPTURE_IN_LOGS = f"{_CAPTURE}=true  # and export logs as well as spans"
_THREAD_ID = 'agent.invoke(..., config={"configurable": {"thread_id": session_id}})'
_OPENINFERENCE_CONTENT = (
    "unset OPENINFERENCE_HIDE_INPUTS OPENINFERENCE_HIDE_INPUT_MESSAGES OPENINFERENCE_HIDE_INPUT_TEXT\n"
    "unset OPENINFERENCE_HIDE_OUTPUTS OPENINFERENCE_HIDE_OUTPUT_MESSAGES"
)
_VERCEL_CONTENT = "// Take recordInputs: false and recordOutputs: false out of the telemetry settings."
_NO_MCP_CONTENT = "The server records no content. Trace the agent that calls it, or wrap the tools with toolwatch-sdk."
_MCP_SERVER = Library(
    limits={
        "arguments": _NO_MCP_CONTENT,
        "result": _NO_MCP_CONTENT,
        "user_text": "A server never sees them. Trace the agent that calls it.",
        "session": "A server does not know the conversation. Trace the agent that calls it.",
    }
)
_NO_WORDS = "The user's words are not read from this program's events."

# By the instrumentation's name, or its first dotted parts. The first that fits wins.
LIBRARIES: dict[str, Library] = {
    "pydantic-ai": Library(
        content="Agent.instrument_all(InstrumentationSettings(include_content=True))",
        session="agent.run(..., conversation_id=session_id)",
    ),
    "openinference.instrumentation.langchain": Library(content=_OPENINFERENCE_CONTENT, session=_THREAD_ID),
    "openinference": Library(
        content=_OPENINFERENCE_CONTENT, session="with openinference.instrumentation.using_session(session_id): ..."
    ),
    "opentelemetry.instrumentation.langchain": Library(content="TRACELOOP_TRACE_CONTENT=true", session=_THREAD_ID),
    "opentelemetry.instrumentation.openai_v2": Library(content=_CAPTURE_IN_LOGS, calls_are_content=True),
    "opentelemetry.instrumentation.genai": Library(content=f"{_CAPTURE}=SPAN_ONLY", calls_are_content=True),
    "langsmith": Library(content="unset LANGSMITH_HIDE_INPUTS LANGSMITH_HIDE_OUTPUTS", session=_THREAD_ID),
    "langfuse-sdk": Library(
        content='@observe(as_type="tool")  # without capture_input=False or capture_output=False\n'
        "from langfuse.openai import openai  # traces the requests to the model",
        session="with langfuse.propagate_attributes(session_id=session_id): ...",
    ),
    "mlflow": Library(session=_THREAD_ID),
    # Without the variable, LiteLLM writes every request of the turn onto the turn's span, and only the last is left.
    "litellm": Library(session=f"# With USE_OTEL_LITELLM_REQUEST_SPAN=true in the environment:\n{SESSION_SPAN}"),
    "haystack": Library(content="HAYSTACK_CONTENT_TRACING_ENABLED=true"),
    "semantic_kernel": Library(
        content="SEMANTICKERNEL_EXPERIMENTAL_GENAI_ENABLE_OTEL_DIAGNOSTICS_SENSITIVE=true  # and export INFO logs"
    ),
    "strands": Library(
        content="# Take gen_ai_unredacted_attributes out of OTEL_SEMCONV_STABILITY_OPT_IN.",
        session='Agent(trace_attributes={"session.id": session_id})',
        schemas="OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental,gen_ai_tool_definitions",
    ),
    "gcp.vertex.agent": Library(
        content=f"OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental\n{_CAPTURE}=SPAN_AND_EVENT"
    ),
    "agent_framework": Library(content="ENABLE_SENSITIVE_DATA=true"),
    "gen_ai": Library(
        content=_VERCEL_CONTENT,
        session="registerTelemetry(new OpenTelemetry({ runtimeContext: true }));\n"
        "// and with each call:\n"
        "runtimeContext: { sessionId }, telemetry: { includeRuntimeContext: { sessionId: true } }",
    ),
    "ai": Library(
        content=_VERCEL_CONTENT, session="experimental_telemetry: { isEnabled: true, metadata: { sessionId } }"
    ),
    "fastmcp": _MCP_SERVER,
    "mcp-python-sdk": _MCP_SERVER,
    "com.anthropic.claude_code": Library(
        content="OTEL_LOG_TOOL_DETAILS=1",
        limits={
            "result": "Claude Code's events do not have them.",
            "user_text": _NO_WORDS,
            "cut": "Claude Code shortens long values itself.",
        },
    ),
    "codex_otel": Library(limits={"user_text": _NO_WORDS}),
}


def libraries_of(instrumentations: Iterable[str]) -> list[Library]:
    """The known libraries among these instrumentations, in the same order."""
    return [library for name in instrumentations if (library := _library_named(name))]


def _library_named(name: str) -> Library | None:
    return next((library for prefix, library in LIBRARIES.items() if f"{name}.".startswith(f"{prefix}.")), None)
