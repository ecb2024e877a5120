"""What telemetry can lack, what that costs, and the setting that brings it."""

import shlex
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..db.failures import Failure
from ..model import Gap


class Lack(NamedTuple):
    what: str
    cost: str


LACKS: dict[Gap, Lack] = {
    "arguments": Lack("Arguments", "Calls are not validated against their schema, and no value is checked."),
    "result": Lack("Results", "A failure that is returned as data looks like a success."),
    "schema": Lack(
        "Schemas", "Only rejections are found, not invalid calls that ran. Lint and replay have nothing to read."
    ),
    "user_text": Lack("The user's words", "Values cannot be compared with what the user typed."),
    "session": Lack("Session ids", "Turns are not grouped into conversations, and cannot be erased by conversation."),
    "cut": Lack("Uncut attributes", "What was cut is not validated or checked."),
}

_CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_REGISTER = "toolwatch register tools.json --service {service}"


def _content(fix: str) -> dict[Gap, str]:
    return {"arguments": fix, "result": fix, "user_text": fix}


_ANY: dict[Gap, str] = {
    **_content(f"OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental\n{_CAPTURE}=SPAN_ONLY"),
    "schema": _REGISTER,
    "session": 'span.set_attribute("gen_ai.conversation.id", session_id)  # on any span of the trace',
    "cut": "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=10000\n"
    "unset OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT",
}
_LANGGRAPH_SESSION = 'agent.invoke(..., config={"configurable": {"thread_id": session_id}})'
_LANGFUSE_CLIENT = "from langfuse.openai import openai  # traces the requests to the model"
_VERCEL_CONTENT = "recordInputs: true, recordOutputs: true  // in the telemetry settings"

# By the instrumentation's name, or its first dotted parts. The first that fits wins.
_FIXES: dict[str, dict[Gap, str]] = {
    "pydantic-ai": {
        **_content("Agent.instrument_all(InstrumentationSettings(include_content=True))"),
        "session": "agent.run(..., conversation_id=session_id)",
    },
    "openinference.instrumentation.langchain": {"session": _LANGGRAPH_SESSION},
    "openinference": {
        **_content(
            "unset OPENINFERENCE_HIDE_INPUTS OPENINFERENCE_HIDE_INPUT_MESSAGES OPENINFERENCE_HIDE_INPUT_TEXT\n"
            "unset OPENINFERENCE_HIDE_OUTPUTS OPENINFERENCE_HIDE_OUTPUT_MESSAGES"
        ),
        "schema": f"unset OPENINFERENCE_HIDE_INPUTS OPENINFERENCE_HIDE_LLM_TOOLS\n# or:\n{_REGISTER}",
        "session": "with openinference.instrumentation.using_session(session_id): ...",
    },
    "opentelemetry.instrumentation.langchain": {
        **_content("TRACELOOP_TRACE_CONTENT=true"),
        "session": _LANGGRAPH_SESSION,
    },
    "opentelemetry.instrumentation.openai_v2": _content(f"{_CAPTURE}=true  # and export logs as well as spans"),
    "opentelemetry.instrumentation.genai": {
        **_content(f"{_CAPTURE}=SPAN_ONLY"),
        "schema": f"{_CAPTURE}=SPAN_ONLY\n# or:\n{_REGISTER}",
    },
    "langsmith": {
        **_content("LANGSMITH_HIDE_INPUTS=false\nLANGSMITH_HIDE_OUTPUTS=false"),
        "session": _LANGGRAPH_SESSION,
    },
    "langfuse-sdk": {
        **_content('@observe(as_type="tool", capture_input=True, capture_output=True)'),
        "user_text": _LANGFUSE_CLIENT,
        "schema": f"{_LANGFUSE_CLIENT}\n# or:\n{_REGISTER}",
        "session": "with langfuse.propagate_attributes(session_id=session_id): ...",
    },
    "mlflow": {"session": _LANGGRAPH_SESSION},
    "strands": {
        **_content("# Take gen_ai_unredacted_attributes out of OTEL_SEMCONV_STABILITY_OPT_IN."),
        "schema": "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental,gen_ai_tool_definitions",
        "session": 'Agent(trace_attributes={"session.id": session_id})',
    },
    "gcp.vertex.agent": _content(f"OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental\n{_CAPTURE}=SPAN_ONLY"),
    "agent_framework": _content("ENABLE_SENSITIVE_DATA=true"),
    "fastmcp": {
        **_content(
            "# FastMCP records no content. Trace the agent that calls it, or wrap the tools with toolwatch-sdk."
        ),
        "session": "# MCP has no sessions. Trace the agent that calls the server; its session then covers these calls.",
    },
    "gen_ai": {
        **_content(_VERCEL_CONTENT),
        "session": "registerTelemetry(new OpenTelemetry({ runtimeContext: true }));\n"
        "// and with each call:\n"
        "runtimeContext: { sessionId }, telemetry: { includeRuntimeContext: { sessionId: true } }",
    },
    "ai": {
        **_content(_VERCEL_CONTENT),
        "session": "experimental_telemetry: { isEnabled: true, metadata: { sessionId } }",
    },
}
_IMPORTED: dict[Gap, str] = {
    **_content('# Give each transcript all its "messages": the user\'s, the calls and their results.'),
    "schema": f'# Give each transcript its "tools", or:\n{_REGISTER}',
    "session": '# Give each transcript an "id".',
}

REFUSALS: Mapping[str, str] = {
    "request too large": "Lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE, or raise TOOLWATCH_MAX_REQUEST_MB. The batch was lost.",
    "too many records": "Lower the exporter's batch size. The batch was lost.",
    "the body was too large or did not arrive": "The gRPC exporter's log says which. Too large a batch is lost.",
    "unknown path": "Set OTEL_EXPORTER_OTLP_ENDPOINT to the address without a path. The batch was lost.",
    "unknown compression": "Set OTEL_EXPORTER_OTLP_COMPRESSION=gzip. The batch was lost.",
    "broken compression": "Something between the exporter and Toolwatch cuts or rewrites bodies. The batch was lost.",
    "unknown content type": "Set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf. The batch was lost.",
    "not OTLP protobuf": "Check that spans go to /v1/traces and logs to /v1/logs. The batch was lost.",
    "not OTLP/JSON": "The exporter's log has the field at fault. The batch was lost.",
    "wrong signal": "Set OTEL_EXPORTER_OTLP_ENDPOINT to the address without a path. The batch was lost.",
    "the body did not arrive": "The exporter hung up or stalled. It retries until its timeout.",
    "span without ids": "Check that logs are not sent to /v1/traces. Only these records were lost.",
    "malformed record": "The exporter's log has the field at fault. Only these records were lost.",
    "unreadable record": "Their attributes have a form that Toolwatch does not know. Only these records were lost.",
    "too much awaits analysis": "Add workers, or raise TOOLWATCH_MAX_BACKLOG. Exporters retry for about ten seconds.",
    "too many requests at once": "Add collectors. Exporters retry for about ten seconds.",
    Failure.UNREACHABLE: "Check the database. Exporters retry for about ten seconds.",
    Failure.DISK_FULL: "Give the database more disk. Exporters retry for about ten seconds.",
    Failure.READ_ONLY: "Check that the database is the primary. Exporters retry for about ten seconds.",
    Failure.TIMED_OUT: "Look for a long lock, or a slow disk. Exporters retry for about ten seconds.",
    Failure.BAD_STATEMENT: "The collector's log has the place. Exporters retry for about ten seconds.",
    Failure.BAD_VALUE: "The collector's log has the place. Exporters retry for about ten seconds.",
    "no valid ingest token": "Run toolwatch tokens create NAME; set OTEL_EXPORTER_OTLP_HEADERS. The batch was lost.",
    "foreign host or origin": "Send to localhost, or give the exporter an ingest token. The batch was lost.",
    "internal error": "The collector's log has the place. Exporters retry for about ten seconds.",
    "a check crashed": "The calls are stored without that check's findings. After an upgrade, run toolwatch reanalyse.",
    "a trace could not be analysed": "Its facts are kept. After an upgrade, run toolwatch reanalyse.",
}


def fix_for(gap: Gap, service: str, instrumentations: Iterable[str]) -> str:
    """What to set, for the libraries that the service uses, busiest first. With none, its calls were imported."""
    names = list(instrumentations)
    candidates = [] if names else [_IMPORTED]
    for name in names:
        candidates += [fixes for prefix, fixes in _FIXES.items() if f"{name}.".startswith(f"{prefix}.")]
    fix = next((fixes[gap] for fixes in candidates if gap in fixes), _ANY[gap])
    return fix.replace("{service}", shlex.quote(service))
