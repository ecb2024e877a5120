"""Decode a request from the network in bounded memory.

A limit on bytes is not enough: an empty record takes two bytes on the wire, and hundreds once it is decoded.
So the parts of a request are counted first, and a large request is decoded one record at a time.
"""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from google.protobuf.descriptor import Descriptor
from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.common.v1.common_pb2 import InstrumentationScope
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from .decoding import Request, Signal, decode, not_protobuf
from .mending import parse_mended
from .refusals import BadData, TooLarge
from .wire import fields_of

MOST_RECORDS = 250_000  # with their resources and scopes; the Collector's batches have 8,192 by default
MOST_FIELDS = 500_000  # of one protobuf record; the SDKs' 128 attributes make about 400
MOST_ATTRIBUTES = 2_500_000  # of a protobuf request; 8,192 spans with 128 each have a million
MOST_JSON_VALUES = 5_000_000  # of a request; a span with 128 attributes has about 260

# This many bytes of the smallest messages take about 100 MB once decoded, so they are decoded without being counted.
_SMALL_BYTES = 1 << 20
_JSON_PIECE_BYTES = 1 << 20

# The field numbers that requests, resources' groups and scopes' groups share, for spans and for logs.
_GROUPS, _HEADER, _MEMBERS = 1, 1, 2
_RECORDS: dict[Signal, type[Message]] = {"traces": Span, "logs": LogRecord}

_Group = tuple[memoryview, list[memoryview]]  # a resource or a scope, and what belongs to it


def _too_many(limit: int, what: str) -> TooLarge:
    return TooLarge("too many records", f"the limit is {limit:,} {what}")


def _require_few_fields(message: memoryview, kind: Descriptor) -> None:
    count, unopened = 0, [(message, kind)]
    while unopened:
        message, kind = unopened.pop()
        for number, content in fields_of(message):
            count += 1
            if count > MOST_FIELDS:
                raise _too_many(MOST_FIELDS, "fields in a record")
            field = kind.fields_by_number.get(number)
            if content and field and field.message_type:
                unopened.append((content, field.message_type))


class _LazyDecoder:
    """Decodes one protobuf request a record at a time, and counts its parts."""

    def __init__(self, signal: Signal) -> None:
        self._signal: Signal = signal
        self._records = 0
        self._attributes = 0

    def decode(self, body: memoryview) -> Request:
        """Return what reads like a decoded request, once. Each record is decoded when it is reached."""
        resources = []
        try:
            _, resource_groups = self._split(body, _GROUPS)
            for resource_group in resource_groups:
                resource, scope_groups = self._split(resource_group)
                resources.append((resource, [self._split(group) for group in scope_groups]))
        except DecodeError:
            raise not_protobuf(self._signal) from None
        decoded = self._each_resource(resources)
        return SimpleNamespace(resource_spans=decoded, resource_logs=decoded)

    def _split(self, group: memoryview, members_field: int = _MEMBERS) -> _Group:
        header, members = memoryview(b""), []
        for number, content in fields_of(group):
            self._records += 1
            if self._records > MOST_RECORDS:
                raise _too_many(MOST_RECORDS, "records, scopes and resources in a request")
            if content is None:
                continue
            if number == members_field:
                members.append(content)
            elif number == _HEADER:
                header = content
        return header, members

    def _each_resource(self, resources: list[tuple[memoryview, list[_Group]]]) -> Iterator[Any]:
        for header, scopes in resources:
            resource, decoded = self._header(Resource, header), self._each_scope(scopes)
            yield SimpleNamespace(resource=resource, scope_spans=decoded, scope_logs=decoded)

    def _each_scope(self, scopes: list[_Group]) -> Iterator[Any]:
        for header, records in scopes:
            scope, decoded = self._header(InstrumentationScope, header), self._each_record(records)
            yield SimpleNamespace(scope=scope, spans=decoded, log_records=decoded)

    def _each_record(self, records: list[memoryview]) -> Iterator[Any]:
        for record in records:
            try:
                yield self._parse(_RECORDS[self._signal], record)
            except DecodeError:
                yield BadData("malformed record", f"it is not a record of {self._signal}")

    def _header(self, kind: type[Message], header: memoryview) -> Any:
        try:
            return self._parse(kind, header)
        except DecodeError:
            raise not_protobuf(self._signal) from None

    def _parse(self, kind: Any, message: memoryview) -> Any:
        if len(message) > _SMALL_BYTES:
            _require_few_fields(message, kind.DESCRIPTOR)
        parsed = parse_mended(kind, bytes(message))
        self._attributes += len(parsed.attributes)
        if kind is Span:
            self._attributes += len(parsed.events)
        if self._attributes > MOST_ATTRIBUTES:
            raise _too_many(MOST_ATTRIBUTES, "attributes and events in a request")
        return parsed


def _outside_strings(body: bytes | bytearray) -> Iterator[bytes]:
    """Yield a JSON text in pieces, without its strings."""
    in_string, escape = False, b""
    for at in range(0, len(body), _JSON_PIECE_BYTES):
        piece = (escape + body[at : at + _JSON_PIECE_BYTES]).replace(b"\\\\", b"").replace(b'\\"', b"")
        escape = b"\\" if piece.endswith(b"\\") else b""
        parts = piece.split(b'"')
        yield b"".join(parts[1::2] if in_string else parts[::2])
        quotes = len(parts) - 1
        if quotes % 2:
            in_string = not in_string


def _require_few_json_values(body: bytes | bytearray) -> None:
    """Each value but the first of a list or object follows a comma, and each that holds anything has a colon."""
    if body.count(b",") <= MOST_RECORDS:
        return
    commas = colons = 0
    for piece in _outside_strings(body):
        commas += piece.count(b",")
        colons += piece.count(b":")
        if commas > MOST_JSON_VALUES:
            raise _too_many(MOST_JSON_VALUES, "JSON values in a request")
        if commas - colons > MOST_RECORDS:
            raise _too_many(MOST_RECORDS, "empty JSON values in a request")


def _require_few_json_records(request: Request) -> None:
    groups = request.resource_spans + request.resource_logs
    scopes = [scope for group in groups for scope in group.scope_spans]
    log_scopes = [scope for group in groups for scope in group.scope_logs]
    records = sum(len(scope.raw_spans) for scope in scopes) + sum(len(scope.raw_logs) for scope in log_scopes)
    if len(groups) + len(scopes) + len(log_scopes) + records > MOST_RECORDS:
        raise _too_many(MOST_RECORDS, "records, scopes and resources in a request")


def decode_bounded(signal: Signal, body: bytes | bytearray, *, is_json: bool) -> Request:
    """Decode a request, or refuse it as `TooLarge` for the number of its parts."""
    if is_json:
        _require_few_json_values(body)
        request = decode(signal, body, is_json=True)
        _require_few_json_records(request)
        return request
    if len(body) <= _SMALL_BYTES:
        return decode(signal, body, is_json=False)
    return _LazyDecoder(signal).decode(memoryview(body))
