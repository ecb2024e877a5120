import tracemalloc

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from toolwatch.collector.otlp.decoding import response


def test_rejected_records_are_counted_and_not_kept(pipeline):
    request = ExportTraceServiceRequest()
    spans = request.resource_spans.add().scope_spans.add().spans
    for _ in range(10_000):
        spans.add()
    tracemalloc.start()
    try:
        receipt = pipeline.receiver.read("traces", request)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 500_000
    answer = response("traces", receipt.rejected).partial_success
    assert answer.rejected_spans == 10_000
    assert answer.error_message.startswith("span without ids")
