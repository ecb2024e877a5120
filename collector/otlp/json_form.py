"""OTLP/JSON, as structs that read like the protobuf messages.

Protobuf's own JSON parser is thirty times slower, reads hex ids as base64, and fails a whole request for one bad span.
"""

import base64
from collections.abc import Iterator
from typing import Any, ClassVar, Generic, TypeVar

import msgspec
from msgspec import UNSET, Raw, Struct, UnsetType, field

from ...core import jsontext
from .refusals import BadData

T = TypeVar("T")

# The specification allows only numbers, but other spellings are sent. These are the values that matter here.
_ENUM_NAMES = {"2": 2, "3": 3, "STATUS_CODE_ERROR": 2, "SPAN_KIND_SERVER": 2, "SPAN_KIND_CLIENT": 3}


def _decode(decoder: msgspec.json.Decoder[T], body: bytes | bytearray | Raw) -> T:
    try:
        return decoder.decode(body)
    except (msgspec.DecodeError, UnicodeDecodeError):
        # JavaScript writes halves of emoji, Python writes NaN, and others write null for what they lack.
        value = jsontext.parse(bytes(body).decode("utf-8-sig", "replace"))
        return decoder.decode(jsontext.dump_strict(_without_nulls(value)))


def _without_nulls(value: jsontext.Json) -> jsontext.Json:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value


def _enum(value: int | str) -> int:
    return value if isinstance(value, int) else _ENUM_NAMES.get(value, 0)


def _id(text: Any) -> bytes:
    try:
        return bytes.fromhex(text or "")
    except (ValueError, TypeError):
        raise ValueError("trace and span ids must be hexadecimal") from None


def _from_base64(text: Any) -> bytes:
    """Decode bytes as protobuf's JSON allows them: in either alphabet, with or without padding."""
    try:
        return base64.urlsafe_b64decode(text + "==")
    except (ValueError, TypeError):
        return b""  # one attribute is not worth its record


class _Message(Struct, rename="camel", gc=False):
    pass


class ArrayValue(_Message):
    values: "tuple[AnyValue, ...]" = ()


class KeyValueList(_Message):
    values: "tuple[KeyValue, ...]" = ()


class AnyValue(_Message, omit_defaults=True):
    string_value: str = ""
    bool_value: bool | UnsetType = UNSET
    int_value: int | UnsetType = UNSET
    double_value: float | UnsetType | None = UNSET
    bytes_value: Any = UNSET
    array_value: ArrayValue | UnsetType = UNSET
    kvlist_value: KeyValueList | UnsetType = UNSET

    def __post_init__(self) -> None:
        if self.bytes_value is not UNSET:
            self.bytes_value = _from_base64(self.bytes_value)

    def WhichOneof(self, _: str) -> str | None:
        for name in self.__struct_fields__[1:]:
            if getattr(self, name) is not UNSET:
                return name
        return "string_value" if self.string_value else None

    def SerializeToString(self) -> bytes:
        return msgspec.json.encode(self)  # MessagePack has no room for the largest integers that JavaScript sends


class KeyValue(_Message):
    key: str = ""
    value: AnyValue = field(default_factory=AnyValue)


class Status(_Message):
    code: int | str = 0
    message: str = ""

    def __post_init__(self) -> None:
        self.code = _enum(self.code)


class SpanEvent(_Message):
    name: str = ""
    attributes: tuple[KeyValue, ...] = ()


class _Record(_Message):
    trace_id: Any = None
    span_id: Any = None
    attributes: tuple[KeyValue, ...] = ()
    dropped_attributes_count: int = 0

    def __post_init__(self) -> None:
        self.trace_id, self.span_id = _id(self.trace_id), _id(self.span_id)


class Span(_Record):
    parent_span_id: Any = None
    name: str = ""
    kind: int | str = 0
    start_time_unix_nano: int = 0
    end_time_unix_nano: int = 0
    events: tuple[SpanEvent, ...] = ()
    dropped_events_count: int = 0
    status: Status = field(default_factory=Status)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.parent_span_id, self.kind = _id(self.parent_span_id), _enum(self.kind)


class LogRecord(_Record):
    time_unix_nano: int = 0
    observed_time_unix_nano: int = 0
    event_name: str = ""
    body: AnyValue = field(default_factory=AnyValue)


class Instrumentation(_Message):
    name: str = ""


class _Scope(_Message, Generic[T]):
    """Records are decoded one by one, so that a bad one costs only itself."""

    decoder: ClassVar[msgspec.json.Decoder[Any]]
    scope: Instrumentation = field(default_factory=Instrumentation)

    def records(self, raw_records: tuple[Raw, ...]) -> Iterator[T | BadData]:
        for raw in raw_records:
            try:
                yield _decode(self.decoder, raw)
            except (ValueError, RecursionError) as error:
                yield BadData("malformed record", str(error))


class ScopeSpans(_Scope[Span]):
    decoder = msgspec.json.Decoder(Span, strict=False)
    raw_spans: tuple[Raw, ...] = field(default=(), name="spans")

    @property
    def spans(self) -> Iterator[Span | BadData]:
        return self.records(self.raw_spans)


class ScopeLogs(_Scope[LogRecord]):
    decoder = msgspec.json.Decoder(LogRecord, strict=False)
    raw_logs: tuple[Raw, ...] = field(default=(), name="logRecords")

    @property
    def log_records(self) -> Iterator[LogRecord | BadData]:
        return self.records(self.raw_logs)


class Resource(_Message):
    attributes: tuple[KeyValue, ...] = ()


class ResourceRecords(_Message):
    resource: Resource = field(default_factory=Resource)
    scope_spans: tuple[ScopeSpans, ...] = ()
    scope_logs: tuple[ScopeLogs, ...] = ()


class Request(_Message):
    resource_spans: tuple[ResourceRecords, ...] = ()
    resource_logs: tuple[ResourceRecords, ...] = ()
    misspelt_spans: Raw = field(default_factory=Raw, name="resource_spans")
    misspelt_logs: Raw = field(default_factory=Raw, name="resource_logs")


_request_decoder = msgspec.json.Decoder(Request, strict=False)


def decode_json(body: bytes | bytearray) -> Request:
    try:
        request = _decode(_request_decoder, body or b"{}")
    except (ValueError, RecursionError) as error:
        raise BadData("not OTLP/JSON", str(error)) from None
    if request.misspelt_spans or request.misspelt_logs:
        raise BadData("not OTLP/JSON", "keys must be in lowerCamelCase, as in resourceSpans")
    return request
