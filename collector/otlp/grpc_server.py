"""OTLP over gRPC."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import grpc
from google.protobuf.duration_pb2 import Duration
from google.rpc.error_details_pb2 import RetryInfo

from .decoding import Signal
from .handler import THREADS, Handler
from .refusals import Refusal, Unavailable

_SERVICES: dict[str, Signal | None] = {
    "opentelemetry.proto.collector.trace.v1.TraceService": "traces",
    "opentelemetry.proto.collector.logs.v1.LogsService": "logs",
    "opentelemetry.proto.collector.metrics.v1.MetricsService": None,
}
_STATUS_OF_CODE = {status.value[0]: status for status in grpc.StatusCode}
_RETRY_INFO = RetryInfo(retry_delay=Duration(seconds=Unavailable.RETRY_SECONDS)).SerializeToString()


def _export(handler: Handler, signal: Signal | None, body: bytes, context: grpc.ServicerContext) -> bytes | None:
    try:
        with handler.counting():
            handler.admit(
                {key: value for key, value in context.invocation_metadata() if isinstance(value, str)}, grpc=True
            )
            return handler.export(signal, body).SerializeToString()
    except Refusal as refusal:
        if isinstance(refusal, Unavailable):
            context.set_trailing_metadata((("google.rpc.retryinfo-bin", _RETRY_INFO),))
        return context.abort(_STATUS_OF_CODE[refusal.rpc_code], str(refusal))


def start_grpc(handler: Handler, address: str) -> tuple[grpc.Server, int]:
    """The running server and its port. A request's body is read only when a thread is free for it."""
    server = grpc.server(ThreadPoolExecutor(THREADS), options=[("grpc.max_receive_message_length", handler.limit)])
    server.add_generic_rpc_handlers(
        [
            grpc.method_handlers_generic_handler(
                service, {"Export": grpc.unary_unary_rpc_method_handler(partial(_export, handler, signal))}
            )
            for service, signal in _SERVICES.items()
        ]
    )
    port = server.add_insecure_port(address)
    server.start()
    return server, port
