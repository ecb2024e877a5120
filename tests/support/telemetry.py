"""Made-up spans, and a pipeline that takes them through the real receiver and worker."""

import json
import time
from uuid import uuid4

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from toolwatch.collector.receiver import Receiver
from toolwatch.collector.worker import drain
from toolwatch.core.calls.counters import totals
from toolwatch.core.calls.listing import stream_calls
from toolwatch.core.calls.rows import find_call
from toolwatch.core.filters import Filter

START = (time.time_ns() - 3600 * 10**9) // 10**9 * 10**9
SECOND = 10**9


class _Clock:
    """The start of the next span. An hour holds 36,000 of them, after which they would be in the future."""

    now = START

    def tick(self):
        self.now += SECOND // 10
        return self.now - SECOND // 10

    def rewind_if_late(self):
        """Call between tests."""
        if self.now > START + 900 * SECOND:
            self.now = START


clock = _Clock()


def attributes(values):
    return [
        KeyValue(key=key, value=AnyValue(string_value=text(value)))
        for key, value in values.items()
        if value is not None
    ]


def text(value):
    return value if isinstance(value, str) else json.dumps(value)


def new_trace():
    return uuid4().bytes


def span(trace, values, name="span", parent=None, error=None, **fields):
    """Each span begins after the one made before it has ended."""
    start = clock.tick()
    defaults = {"span_id": uuid4().bytes[:8], "start_time_unix_nano": start, "end_time_unix_nano": start + SECOND // 20}
    status = Status() if error is None else Status(code=Status.STATUS_CODE_ERROR, message=error)
    parent_id = parent.span_id if parent else b""
    return Span(
        trace_id=trace,
        name=name,
        parent_span_id=parent_id,
        status=status,
        attributes=attributes(values),
        **defaults | fields,
    )


def user(words):
    return {"role": "user", "parts": [{"type": "text", "content": words}]}


def asks(*calls):
    """Each call is an id, a tool and its arguments."""
    parts = [{"type": "tool_call", "id": id, "name": tool, "arguments": arguments} for id, tool, arguments in calls]
    return {"role": "assistant", "parts": parts}


def answers(*results):
    return {
        "role": "tool",
        "parts": [{"type": "tool_call_response", "id": id, "response": result} for id, result in results],
    }


def says(words):
    return {"role": "assistant", "parts": [{"type": "text", "content": words}]}


def tool(name, required=(), description="", **properties):
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return {"type": "function", "name": name, "description": description, "parameters": schema}


def chat(trace, history, reply, tools=None, more=None, **fields):
    values = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "model-1",
        "gen_ai.input.messages": history,
        "gen_ai.output.messages": reply if isinstance(reply, str) else [reply],
        "gen_ai.tool.definitions": tools,
    }
    return span(trace, values | (more or {}), "chat", **fields)


def execution(trace, name, arguments, result="done", call_id=None, more=None, **fields):
    values = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.call.id": call_id,
        "gen_ai.tool.call.arguments": arguments,
        "gen_ai.tool.call.result": result,
    }
    return span(trace, values | (more or {}), f"execute_tool {name}", **fields)


def request(*spans, service="shop", resource=None):
    described = {"attributes": attributes({"service.name": service, **(resource or {})})}
    return ExportTraceServiceRequest(resource_spans=[{"resource": described, "scope_spans": [{"spans": spans}]}])


class Pipeline:
    def __init__(self, engine, settings):
        self.engine, self.settings = engine, settings
        self.receiver = Receiver(engine, settings)

    def send(self, *spans, **options):
        return self.receiver.receive("traces", request(*spans, **options))

    def calls(self):
        """Every call, oldest first, once all that was sent has been analysed."""
        drain(self.engine, self.settings)
        return list(stream_calls(self.engine, Filter()))

    def find(self, call_id):
        with self.engine.connect() as connection:
            return find_call(connection, call_id)

    def counted(self, name):
        self.receiver.save_counts()
        with self.engine.connect() as connection:
            return {tuple(total.labels.values()): total.value for total in totals(connection, name)}
