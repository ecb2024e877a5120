import gzip
import json
import os
import random
import re
import subprocess
import sys
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import grpc
import httpx
import pytest
import zstandard
from google.protobuf.json_format import MessageToDict
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2_grpc import TraceServiceStub
from sqlalchemy import func, select, text

from tests.support.servers import serving, wait_until
from tests.support.telemetry import execution, new_trace, request, span
from toolwatch.collector.otlp.grpc_server import start_grpc
from toolwatch.collector.otlp.handler import Handler
from toolwatch.collector.server import create_app
from toolwatch.core.calls.tables import facts

PROTOBUF = {"content-type": "application/x-protobuf"}
JSON = {"content-type": "application/json; charset=utf-8"}


@pytest.fixture
def handler(engine, settings):
    return Handler(engine, settings.model_copy(update={"max_request_mb": 8, "max_backlog": 3}))


@pytest.fixture
def http(handler, engine):
    with serving(create_app(handler, engine)) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture
def grpc_address(handler):
    server, port = start_grpc(handler, "127.0.0.1:0")
    yield f"127.0.0.1:{port}"
    server.stop(0).wait()


@pytest.fixture
def export_grpc(grpc_address):
    with grpc.insecure_channel(grpc_address, options=[("grpc.enable_http_proxy", 0)]) as channel:
        yield TraceServiceStub(channel).Export


def good(name="good"):
    return execution(new_trace(), name, {"city": "Oslo"})


def body(*spans):
    return request(*spans).SerializeToString()


def as_json(*spans):
    document = MessageToDict(request(*spans), use_integers_for_enums=True)
    for sent, written in zip(spans, spans_in(document), strict=True):
        written |= {"traceId": sent.trace_id.hex(), "spanId": sent.span_id.hex()}
    return document


def spans_in(document):
    return document["resourceSpans"][0]["scopeSpans"][0]["spans"]


COMPRESSORS = {"gzip": gzip.compress, "deflate": zlib.compress, "zstd": zstandard.compress}


def test_compressed_and_chunked_bodies_are_accepted_and_cut_ones_refused(http, pipeline):
    for encoding, compress in COMPRESSORS.items():
        headers = PROTOBUF | {"content-encoding": encoding}
        packed = compress(body(good(encoding))) + compress(body(good(f"second {encoding}")))
        answer = http.post("/v1/traces", content=iter([packed[:20], packed[20:]]), headers=headers)
        assert (answer.status_code, answer.content) == (200, b"")
        answer = http.post("/v1/traces", content=compress(body(good("cut")))[:-3], headers=headers)
        assert answer.status_code == 400
        assert "cut short" in Status.FromString(answer.content).message
        assert http.post("/v1/traces", content=compress(bytes(40 << 20)), headers=headers).status_code == 413
    assert http.post("/v1/traces", content=iter([bytes(1 << 20)] * 9), headers=PROTOBUF).status_code == 413
    assert {call.tool for call in pipeline.calls()} == {*COMPRESSORS, *(f"second {each}" for each in COMPRESSORS)}


def test_every_spelling_of_json_gives_the_rows_that_protobuf_gives(http, pipeline):
    sent = good()
    document = as_json(sent)
    written = spans_in(document)[0]
    written |= {"traceId": written["traceId"].upper(), "parentSpanId": "", "madeUp": [1], "kind": "SPAN_KIND_INTERNAL"}
    written["startTimeUnixNano"] = int(written["startTimeUnixNano"])
    written["attributes"] += [
        {"key": "a", "value": {"intValue": "7"}},
        {"key": "b", "value": {"intValue": 7}},
        {"key": "c", "value": {"doubleValue": "NaN"}},
        {"key": "d", "value": {"doubleValue": float("nan")}},
        {"key": "e", "value": {}},
    ]
    answer = http.post("/v1/traces", content=json.dumps(document), headers=JSON)
    assert (answer.status_code, answer.json(), answer.headers["content-type"]) == (200, {}, "application/json")
    through_json = pipeline.calls()
    pipeline.engine.connect().execution_options(isolation_level="AUTOCOMMIT").execute(text("delete from facts")).close()
    http.post("/v1/traces", content=body(sent), headers=PROTOBUF)
    assert pipeline.calls() == through_json
    assert through_json[0].trace_id == sent.trace_id.hex()


def test_half_an_emoji_in_json_is_replaced_and_a_whole_one_kept(http, pipeline):
    sent = json.dumps(as_json(good(), execution(new_trace(), "t", '{"a": "HALF 🙂"}'), good()))
    assert http.post("/v1/traces", content=sent.replace("HALF", r"\ud83d"), headers=JSON).json() == {}
    assert [call.arguments for call in pipeline.calls()][1] == '{"a": "\ufffd 🙂"}'


def test_half_an_emoji_in_protobuf_costs_only_its_character(http, pipeline):
    sent = body(good(), execution(new_trace(), "t", '{"a": "🙂 ~~"}'), good()).replace(b"~~", "🙂".encode()[:2])
    assert http.post("/v1/traces", content=sent, headers=PROTOBUF).content == b""
    assert [call.arguments for call in pipeline.calls()] == [
        '{"city": "Oslo"}',
        '{"a": "🙂 \ufffd"}',
        '{"city": "Oslo"}',
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"attributes": {"a": 1}}, "attributes"), ({"traceId": "not hex"}, "hexadecimal"), ({"traceId": ""}, "trace id")],
)
def test_a_bad_span_costs_only_itself(http, pipeline, change, cause):
    document = as_json(good("before"), good("bad"), good("after"))
    spans_in(document)[1] |= change
    partial = http.post("/v1/traces", json=document).json()["partialSuccess"]
    assert partial["rejectedSpans"] == "1"
    assert cause in partial["errorMessage"]
    assert [call.tool for call in pipeline.calls()] == ["before", "after"]


def test_nonsense_gets_a_reason_and_never_a_500(http, pipeline):
    record = {"time_unix_nano": 1, "body": {"string_value": "hello"}, "trace_id": new_trace()}
    logs = ExportLogsServiceRequest(resource_logs=[{"scope_logs": [{"log_records": [record]}]}])
    answer = http.post("/v1/traces", content=logs.SerializeToString(), headers=PROTOBUF)
    assert (answer.status_code, "for traces" in Status.FromString(answer.content).message) == (400, True)
    logs.resource_logs[0].scope_logs[0].log_records[0].ClearField("trace_id")
    answer = http.post("/v1/traces", content=logs.SerializeToString(), headers=PROTOBUF)
    assert "logs body" in ExportTraceServiceResponse.FromString(answer.content).partial_success.error_message
    for nonsense in (MessageToDict(logs), {"resource_spans": []}, {"resourceSpans": {}}, [1]):
        answer = http.post("/v1/traces", json=nonsense)
        assert answer.status_code == 400
        assert answer.json()["message"]
    assert http.post("/v1/traces", content="[" * 100_000, headers=JSON).status_code == 400
    assert http.post("/v1/traces", content=b"x", headers={"content-type": "text/plain"}).status_code == 415
    chance = random.Random(0)
    for headers in (PROTOBUF, JSON) * 20:
        assert http.post("/v1/traces", content=chance.randbytes(200), headers=headers).status_code == 400
    assert pipeline.calls() == []


def test_what_has_nothing_to_do_with_tools_is_accepted_and_not_stored(http, engine):
    log = {"body": {"stringValue": "started"}, "traceId": new_trace().hex()}
    assert http.post("/v1/metrics", content=b"\n\x00", headers=PROTOBUF).status_code == 200
    assert http.post("/v1/traces", content=b"", headers=PROTOBUF).status_code == 200
    assert http.post("/v1/traces", json=as_json(span(new_trace(), {"http.route": "/"}))).json() == {}
    assert http.post("/v1/logs", json={"resourceLogs": [{"scopeLogs": [{"logRecords": [log]}]}]}).json() == {}
    with engine.connect() as connection:
        assert connection.scalar(select(func.count()).select_from(facts)) == 0


def test_the_same_request_at_once_is_counted_once(http, pipeline):
    first, second = good(), good()
    with ThreadPoolExecutor(4) as pool:
        bodies = [body(first, second, first), body(second, first)] * 4
        answers = pool.map(lambda each: http.post("/v1/traces", content=each, headers=PROTOBUF).status_code, bodies)
        assert set(answers) == {200}
    assert len(pipeline.calls()) == 2
    assert pipeline.counted("calls") == {("shop", "good", "ok"): 2}


def test_grpc_takes_a_large_attribute_and_refuses_past_the_limit(export_grpc, pipeline):
    export_grpc(request(execution(new_trace(), "read", {}, "x" * (5 << 20))), compression=grpc.Compression.Gzip)
    with pytest.raises(grpc.RpcError) as refused:
        export_grpc(request(execution(new_trace(), "read", {}, "x" * (9 << 20))))
    assert refused.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert [call.outcome for call in pipeline.calls()] == ["ok"]


def test_what_cannot_be_committed_is_not_acknowledged(http, export_grpc, engine):
    with engine.begin() as connection:
        connection.execute(text("alter table queue add check (false)"))
    answer = http.post("/v1/traces", content=body(good()), headers=PROTOBUF)
    assert (answer.status_code, answer.headers["retry-after"]) == (503, "1")
    with pytest.raises(grpc.RpcError) as refused:
        export_grpc(request(good()))
    assert refused.value.code() == grpc.StatusCode.UNAVAILABLE


def test_a_long_backlog_asks_exporters_to_wait_and_is_counted(http, handler, pipeline):
    assert http.post("/v1/traces", content=body(good(), good(), good()), headers=PROTOBUF).status_code == 200
    stopped = threading.Event()
    stopped.set()
    handler.keep_house(stopped)
    assert http.post("/v1/traces", content=body(good()), headers=PROTOBUF).status_code == 503
    assert len(pipeline.calls()) == 3
    handler.keep_house(stopped)
    assert http.post("/v1/traces", content=body(good()), headers=PROTOBUF).status_code == 200
    assert pipeline.counted("refusals") == {("", "too much awaits analysis"): 1}
    assert re.search(r'toolwatch_collector_requests_total\{status="503"\} [1-9]', http.get("/metrics").text)


def test_a_collector_that_needs_a_token_shows_only_its_probes_without_one(engine, settings):
    handler = Handler(engine, settings.model_copy(update={"require_ingest_token": True}))
    with serving(create_app(handler, engine)) as url, httpx.Client(base_url=url, trust_env=False) as client:
        assert [client.get(path).status_code for path in ("/healthz", "/readyz", "/metrics")] == [200, 200, 401]


AGENT = """
from opentelemetry.exporter.otlp.proto.{0}.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
attributes = {{"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "{0}"}}
provider.get_tracer("agent").start_span("execute_tool", attributes=attributes).end()
"""


def test_the_stock_exporters_need_only_an_endpoint(http, grpc_address, pipeline):
    for transport, endpoint in (("http", str(http.base_url)), ("grpc", f"http://{grpc_address}")):
        environment = {"PATH": os.environ["PATH"], "OTEL_EXPORTER_OTLP_ENDPOINT": endpoint}
        subprocess.run([sys.executable, "-c", AGENT.format(transport)], env=environment, check=True)
    assert [call.tool for call in wait_until(pipeline.calls)] == ["http", "grpc"]
