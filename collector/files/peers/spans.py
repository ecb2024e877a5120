"""Turn exported spans into an OTLP request, and keep them from replacing what live telemetry has stored."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status
from sqlalchemy import Engine

from ....core.calls.facts import load_facts
from ....core.jsontext import dump
from ...bundles import Bundle, unpack_bundle
from ...shapes.parts import Object
from .rows import ExportedSpan


def as_otlp(exported: ExportedSpan) -> Span:
    """Raises ValueError if it lacks an id."""
    if not exported.trace_id or not exported.span_id:
        raise ValueError("it has no id, or no trace's id; export those columns too")
    span = Span(
        trace_id=bytes.fromhex(exported.trace_id),
        span_id=bytes.fromhex(exported.span_id),
        parent_span_id=bytes.fromhex(exported.parent_id),
        name=exported.name,
        start_time_unix_nano=exported.start,
        end_time_unix_nano=exported.end,
    )
    _set_attributes(span, exported.attributes)
    for name, attributes in exported.events:
        _set_attributes(span.events.add(name=name), attributes)
    if exported.error is not None:
        span.status.code = Status.STATUS_CODE_ERROR
        span.status.message = exported.error
    return span


def _set_attributes(record: Any, attributes: Object) -> None:
    for key, value in attributes.items():
        if value is not None:
            record.attributes.add(key=key).value.string_value = value if isinstance(value, str) else dump(value)


def as_request(spans: Iterable[tuple[str, Span]]) -> ExportTraceServiceRequest:
    """A request from spans and their services, oldest first: a history is stored as what it adds to the one before."""
    by_service: defaultdict[str, list[Span]] = defaultdict(list)
    for service, span in sorted(spans, key=lambda pair: pair[1].start_time_unix_nano):
        by_service[service].append(span)
    request = ExportTraceServiceRequest()
    for service, own_spans in by_service.items():
        group = request.resource_spans.add()
        _set_attributes(group.resource, {"service.name": service})
        group.scope_spans.add().spans.extend(own_spans)
    return request


def without_live_spans(engine: Engine, bundles: list[tuple[str, Bundle]]) -> list[tuple[str, Bundle]]:
    """Leave out the spans that came live, since an export has lost their resource. The rest join their service."""
    with engine.connect() as connection:
        stored = load_facts(connection, [trace_id for trace_id, _ in bundles])
    for trace_id, bundle in bundles:
        earlier = unpack_bundle(row.packed for row in stored[trace_id]) if trace_id in stored else None
        if earlier is None or earlier.imported or not earlier.facts:
            continue
        known = {fact.span for fact in earlier.facts}
        service = earlier.facts[0].labels.service
        bundle.facts = [
            replace(fact, labels=replace(fact.labels, service=service))
            for fact in bundle.facts
            if fact.span not in known
        ]
    return [(trace_id, bundle) for trace_id, bundle in bundles if bundle.facts]
