"""Spans in the OpenTelemetry GenAI conventions."""

import json
import os
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from opentelemetry import trace
from opentelemetry.trace import Span, StatusCode, Tracer
from pydantic_core import to_json

from .results import Result, encodable, log
from .schemas import Schema
from .tool import Tool

_CAPTURE_VARIABLE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_TRACES_PATH = "/v1/traces"


@dataclass(frozen=True)
class _Turn:
    """What the calls of the current turn add to their spans."""

    labels: Mapping[str, str]
    messages: str | None


_turn: ContextVar[_Turn | None] = ContextVar("toolwatch_turn", default=None)


def setup_tracing(
    service_name: str, *, endpoint: str | None = None, token: str | None = None, release: str | None = None
) -> None:
    """Export spans in the background, over OTLP/HTTP. An application that has a tracer provider keeps it.

    `endpoint` is the collector's base URL. Unset, the `OTEL_EXPORTER_OTLP_*` variables apply.
    """
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    if not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        log.warning("setup_tracing changed nothing: spans go to the tracer provider that was already set")
        return
    if endpoint:
        endpoint = endpoint.rstrip("/").removesuffix(_TRACES_PATH) + _TRACES_PATH
    exporter = OTLPSpanExporter(endpoint, headers={"authorization": f"Bearer {token}"} if token else None)
    version = {"service.version": release} if release else {}
    provider = TracerProvider(resource=Resource.create({"service.name": service_name, **version}))
    provider.add_span_processor(BatchSpanProcessor(exporter))
    trace.set_tracer_provider(provider)


def captures_by_default() -> bool:
    """Tell whether spans hold content: they do unless OpenTelemetry's own variable keeps it out."""
    return os.environ.get(_CAPTURE_VARIABLE, "").strip().lower() not in ("no_content", "event_only", "false")


def definition_attributes(tool: Tool, schema: Schema) -> dict[str, str]:
    """Return the span attributes that show the tool as it was offered."""
    definition = {"type": "function", "name": tool.name, "description": tool.description, "parameters": schema}
    return {"gen_ai.tool.description": tool.description, "gen_ai.tool.definitions": json.dumps([definition])}


def _messages(history: Iterable[Any], user_text: str | None) -> str | None:
    """Write the plain text of the conversation as GenAI messages in JSON, or None if there is none."""
    # The results of earlier calls are in their own spans.
    messages = []
    for message in (*history, {"role": "user", "content": user_text}):
        fields = message if isinstance(message, Mapping) else getattr(message, "__dict__", {})
        role, content = fields.get("role"), fields.get("content")
        blocks = content if isinstance(content, list) else [{"text": content}]
        texts = [block.get("text") for block in blocks if isinstance(block, Mapping)]
        parts = [{"type": "text", "content": encodable(text)} for text in texts if text and isinstance(text, str)]
        if parts and role in ("system", "developer", "user", "assistant"):
            messages.append({"role": "system" if role == "developer" else role, "parts": parts})
    return to_json(messages).decode() if messages else None


@contextmanager
def turn_span(
    tracer: Tracer, labels: Mapping[str, object], history: Iterable[Any], user_text: str | None
) -> Iterator[None]:
    """Hold one turn's model requests and tool calls together in a trace."""
    given_labels = {key: encodable(value) for key, value in labels.items() if value is not None}
    turn = _Turn(given_labels, _messages(history, user_text))
    name = f"invoke_agent {turn.labels.get('gen_ai.agent.name', '')}".rstrip()
    attributes = {"gen_ai.operation.name": "invoke_agent", **turn.labels}
    # The text of the application's exceptions may be content.
    with tracer.start_as_current_span(
        name, attributes=attributes, record_exception=False, set_status_on_exception=False
    ):
        token = _turn.set(turn)
        try:
            yield
        finally:
            _turn.reset(token)


def call_attributes(name: str, call_id: str | None, arguments: str, capture: bool) -> dict[str, str]:
    """Return the attributes that a call's span starts with. Content is among them only with `capture`."""
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, "gen_ai.tool.type": "function"}
    if call_id:
        attributes["gen_ai.tool.call.id"] = encodable(call_id)
    if capture:
        attributes["gen_ai.tool.call.arguments"] = encodable(arguments)
    if turn := _turn.get():
        attributes |= turn.labels
        if capture and turn.messages:
            attributes["gen_ai.input.messages"] = turn.messages
    return attributes


def record_result(span: Span, result: Result, cause: BaseException | None, capture: bool) -> None:
    """Put a call's result on its span, and for a failure its status and the exception behind it."""
    if not span.is_recording():
        return
    if capture:  # failures too, since this is what the model was told
        span.set_attribute("gen_ai.tool.call.result", to_json(result).decode())
    if result["success"] is True:
        return
    error = result["error"]
    span.set_attribute("error.type", error["code"])
    span.set_status(StatusCode.ERROR, error["message"] if capture else error["code"])
    if cause is not None:
        exception = {"exception.type": type(cause).__name__}
        if capture:
            exception["exception.stacktrace"] = encodable("".join(traceback.format_exception(cause)))
        span.add_event("exception", exception)
