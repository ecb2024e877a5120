"""Bytes to a request, and a result back to bytes."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as logs
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces

from ..rejections import Rejections
from .json_form import decode_json
from .mending import parse_mended
from .refusals import BadData

Signal = Literal["traces", "logs"]
Request = Any  # a protobuf message, or its like from `json_form`

_REQUESTS = {"traces": traces.ExportTraceServiceRequest, "logs": logs.ExportLogsServiceRequest}


def not_protobuf(signal: Signal) -> BadData:
    return BadData("not OTLP protobuf", f"the body is not an export request for {signal}")


def decode(signal: Signal, body: bytes | bytearray, *, is_json: bool) -> Request:
    if is_json:
        request = decode_json(body)
        if request.resource_logs if signal == "traces" else request.resource_spans:
            raise BadData("wrong signal", "send spans to /v1/traces and logs to /v1/logs")
        return request
    try:
        return parse_mended(_REQUESTS[signal], bytes(body))
    except DecodeError:
        raise not_protobuf(signal) from None


def records_of(signal: Signal, request: Request) -> Iterator[tuple[Any, str, Iterable[Any]]]:
    """A resource, an instrumentation's name, and its records. One that could not be decoded is a `BadData`."""
    if signal == "traces":
        for group in request.resource_spans:
            yield from ((group.resource, scope.scope.name, scope.spans) for scope in group.scope_spans)
    else:
        for group in request.resource_logs:
            yield from ((group.resource, scope.scope.name, scope.log_records) for scope in group.scope_logs)


def response(signal: str, rejected: Rejections) -> Message:
    if not rejected.count:
        return traces.ExportTraceServiceResponse()  # empty, so it serves every signal
    if signal == "traces":
        spans = traces.ExportTracePartialSuccess(rejected_spans=rejected.count, error_message=rejected.first_message)
        return traces.ExportTraceServiceResponse(partial_success=spans)
    records = logs.ExportLogsPartialSuccess(rejected_log_records=rejected.count, error_message=rejected.first_message)
    return logs.ExportLogsServiceResponse(partial_success=records)
