"""Why a request or a record was not stored."""

from typing import ClassVar

from google.rpc import code_pb2


class Refusal(Exception):
    """`reason` comes from a fixed set, since it labels a counter. The detail is for the sender alone."""

    http_status: ClassVar[int]
    rpc_code: ClassVar[code_pb2.Code.ValueType]  # type: ignore[name-defined]

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(f"{reason}: {detail}" if detail else reason)
        self.reason = str(reason)


class BadData(Refusal):
    http_status, rpc_code = 400, code_pb2.INVALID_ARGUMENT


class Unauthenticated(Refusal):
    http_status, rpc_code = 401, code_pb2.UNAUTHENTICATED


class Denied(Refusal):
    http_status, rpc_code = 403, code_pb2.PERMISSION_DENIED


class NotFound(Refusal):
    http_status, rpc_code = 404, code_pb2.UNIMPLEMENTED


class TooLarge(Refusal):
    http_status, rpc_code = 413, code_pb2.RESOURCE_EXHAUSTED


class Unsupported(Refusal):
    http_status, rpc_code = 415, code_pb2.INVALID_ARGUMENT


class Unavailable(Refusal):
    """The only refusal that every exporter retries. Older Python ones drop a batch on 429."""

    http_status, rpc_code = 503, code_pb2.UNAVAILABLE
    RETRY_SECONDS = 1  # exporters give up at once if the wait would outlast their 10 s timeout
