"""Requests as large as real agents send are taken, and those that are costly to decode are refused before that."""

import base64
import gzip
import io
import json
import tracemalloc

import grpc
import httpx
import pytest
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2_grpc import TraceServiceStub

from tests.support.recordings import FOLDER
from tests.support.servers import serving
from tests.support.telemetry import execution, new_trace, request, span
from toolwatch.collector.otlp import bounded
from toolwatch.collector.otlp.decoding import decode, records_of
from toolwatch.collector.otlp.grpc_server import start_grpc
from toolwatch.collector.otlp.handler import Handler
from toolwatch.collector.otlp.refusals import TooLarge
from toolwatch.collector.readers.any_value import plain
from toolwatch.collector.server import create_app

PROTOBUF = {"content-type": "application/x-protobuf"}


@pytest.fixture
def handler(engine, settings):
    return Handler(engine, settings)


@pytest.fixture
def export_grpc(handler):
    server, port = start_grpc(handler, "127.0.0.1:0")
    with grpc.insecure_channel(f"127.0.0.1:{port}", options=[("grpc.enable_http_proxy", 0)]) as channel:
        yield TraceServiceStub(channel).Export
    server.stop(0).wait()


def field(number, content):
    size, varint = len(content), b""
    while size >= 0x80:
        varint += bytes([size & 0x7F | 0x80])
        size >>= 7
    return bytes([number << 3 | 2]) + varint + bytes([size]) + content


def test_a_stock_batch_of_large_spans_is_taken_over_both_transports(handler, engine, export_grpc, pipeline):
    filler = [span(new_trace(), {"http.response.body": "x" * 400_000})] * 511
    export_grpc(request(*filler, execution(new_trace(), "grpc", {})))
    with serving(create_app(handler, engine)) as url:
        # Given bytes, httpx would copy all that is left after each write.
        body = io.BytesIO(request(*filler, execution(new_trace(), "http", {})).SerializeToString())
        assert httpx.post(f"{url}/v1/traces", content=body, headers=PROTOBUF, timeout=60).status_code == 200
    assert [call.tool for call in pipeline.calls()] == ["grpc", "http"]


MANY = 600_000
CROWDS = {
    "resources": lambda: b"\x0a\x00" * MANY,
    "scopes": lambda: field(1, b"\x12\x00" * MANY),
    "spans": lambda: field(1, field(2, b"\x12\x00" * MANY)),
    "attributes": lambda: field(1, field(2, field(2, b"\x4a\x00" * MANY))),
    "attributes of many spans": lambda: field(1, field(2, field(2, b"\x4a\x00" * 2000) * 300)),
    "attributes of the resource": lambda: field(1, field(1, b"\x0a\x00" * MANY) + field(2, b"")),
    "json resources": lambda: b'{"resourceSpans":[%b{}]}' % (b"{}," * MANY),
    "json spans": lambda: b'{"resourceSpans":[{"scopeSpans":[{"spans":[%b{}]}]}]}' % (b"{}," * MANY),
    "json named spans": lambda: b'{"resourceSpans":[{"scopeSpans":[{"spans":[%b{}]}]}]}' % (b'{"name":""},' * 2000),
    "json attributes": lambda: b'{"resourceSpans":[{"resource":{"attributes":[%b{}]}}]}' % (b'{"key":""},' * MANY),
}


@pytest.mark.parametrize("crowd", CROWDS)
def test_a_tiny_request_of_very_many_parts_is_refused(handler, monkeypatch, crowd):
    for limit in ("MOST_RECORDS", "MOST_FIELDS", "MOST_ATTRIBUTES", "MOST_JSON_VALUES"):
        monkeypatch.setattr(bounded, limit, 10_000 if limit == "MOST_JSON_VALUES" else 1000)
    with pytest.raises(TooLarge):
        handler.export("traces", gzip.compress(CROWDS[crowd](), 1), "gzip", is_json=crowd.startswith("json"))


def test_a_body_that_inflates_past_the_limit_is_never_held(engine, settings):
    handler = Handler(engine, settings.model_copy(update={"max_request_mb": 100}))
    body = gzip.compress(bytes(1 << 20)) * 101
    tracemalloc.start()
    try:
        with pytest.raises(TooLarge):
            handler.export("traces", body, "gzip")
        assert tracemalloc.get_traced_memory()[1] < 30 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("piece_bytes", [1, 2, 3, 7, 1000])
def test_commas_in_json_strings_are_not_counted_as_values(monkeypatch, piece_bytes):
    monkeypatch.setattr(bounded, "MOST_RECORDS", 5)
    monkeypatch.setattr(bounded, "MOST_JSON_VALUES", 5)
    monkeypatch.setattr(bounded, "_JSON_PIECE_BYTES", piece_bytes)
    texts = ['",,,,,,\\', '\\\\",,,,,,"', "\\", ",,,,,,,"]
    bounded.decode_bounded("traces", json.dumps({"unknown": texts}).encode(), is_json=True)
    with pytest.raises(TooLarge):
        bounded.decode_bounded("traces", json.dumps({"unknown": texts * 2}).encode(), is_json=True)


@pytest.mark.parametrize("signal", ["traces", "logs"])
def test_decoding_record_by_record_gives_what_decoding_at_once_does(monkeypatch, signal):
    def contents(decoded):
        return [(resource, name, list(records)) for resource, name, records in records_of(signal, decoded)]

    monkeypatch.setattr(bounded, "_SMALL_BYTES", 0)
    body = gzip.decompress((FOLDER / "google-adk" / f"{signal}.pb.gz").read_bytes())
    expected = contents(decode(signal, body, is_json=False))
    assert expected
    assert contents(bounded.decode_bounded(signal, body, is_json=False)) == expected


@pytest.mark.parametrize("encode", [base64.b64encode, lambda raw: base64.urlsafe_b64encode(raw).rstrip(b"=")])
def test_bytes_in_json_are_read(encode):
    text = '{"city": "Tromsø???>>>"}'
    resource = {"attributes": [{"key": "a", "value": {"bytesValue": encode(text.encode()).decode()}}]}
    decoded = decode("traces", json.dumps({"resourceSpans": [{"resource": resource}]}).encode(), is_json=True)
    assert plain(decoded.resource_spans[0].resource.attributes[0].value) == text


def test_grpc_says_when_to_retry_in_the_status_details(export_grpc, engine):
    with engine.begin() as connection:
        connection.exec_driver_sql("alter table queue add check (false)")
    with pytest.raises(grpc.RpcError) as refused:
        export_grpc(request(execution(new_trace(), "find", {})))
    status, retry = Status.FromString(dict(refused.value.trailing_metadata())["grpc-status-details-bin"]), RetryInfo()
    assert status.details[0].Unpack(retry)
    assert (status.code, retry.retry_delay.seconds) == (grpc.StatusCode.UNAVAILABLE.value[0], 1)


def test_a_doubled_path_is_told_the_right_one(handler, engine):
    with serving(create_app(handler, engine)) as url:
        answer = httpx.post(f"{url}/v1/traces/v1/traces", json={})
    assert (answer.status_code, answer.json()["message"].startswith("unknown path")) == (404, True)
