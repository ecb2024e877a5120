"""Request bodies for the benchmarks. No two share an id, an address or a year, so no cache can answer for another."""

import gzip
import json
import os
import random
import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from google.protobuf.json_format import MessageToDict, ParseDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support import telemetry as made_up
from tests.support.recordings import FOLDER, expected
from toolwatch.collector.otlp.decoding import Signal, records_of

MIXED = ("pydantic-ai", "openai-agents-openinference", "langgraph-openinference")
BATCH = 512  # the SDKs' default
_MESSAGES = {"traces": ExportTraceServiceRequest, "logs": ExportLogsServiceRequest}
_WORDS = "the order was sent to a customer in the north and returned after two weeks with its label torn".split()  # noqa: SIM905


class Body(NamedTuple):
    signal: Signal
    content: bytes
    records: int


class Traffic(NamedTuple):
    bodies: list[Body]
    calls: int


def _recording(stack: str) -> Iterator[tuple[Signal, Any]]:
    for signal, message in _MESSAGES.items():
        for file in (FOLDER / stack).glob(f"{signal}.*.gz"):
            content = gzip.decompress(file.read_bytes())
            request = message.FromString(content if ".pb" in file.suffixes else b"")
            for line in content.splitlines() if ".jsonl" in file.suffixes else ():
                document = json.loads(line, object_hook=_with_ids_for_protobuf)
                request.MergeFrom(ParseDict(document, message(), ignore_unknown_fields=True))
            yield ("traces" if signal == "traces" else "logs"), request


def _with_ids_for_protobuf(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        key: b64encode(bytes.fromhex(value)).decode() if key.endswith("Id") else value for key, value in fields.items()
    }


def as_json(body: Body) -> Body:
    def with_hex_ids(fields: dict[str, Any]) -> dict[str, Any]:
        return {key: b64decode(value).hex() if key.endswith("Id") else value for key, value in fields.items()}

    document = MessageToDict(_MESSAGES[body.signal].FromString(body.content), use_integers_for_enums=True)
    return body._replace(content=json.dumps(json.loads(json.dumps(document), object_hook=with_hex_ids)).encode())


def recorded(stacks: Sequence[str], records: int, batch: int = BATCH) -> Traffic:
    """Copies of the recordings, until there are that many spans and log records."""
    parts = [part for stack in stacks for part in _recording(stack)]
    pieces = [Body(signal, piece, 1) for signal, request in parts for piece in _one_by_one(signal, request)]
    copies = max(1, round(records / len(pieces)))
    trace_ids = {
        record.trace_id for signal, request in parts for *_, each in records_of(signal, request) for record in each
    }
    whole = [
        Body(signal, request.SerializeToString(), sum(len(list(each)) for *_, each in records_of(signal, request)))
        for signal, request in parts
    ]
    sessions = {call["scenario"].encode() for stack in stacks for call in expected(stack)["calls"]}
    varying = re.compile(
        b"|".join(
            [
                *map(re.escape, trace_ids - {b""} | sessions),
                rb"(?<=_)[0-9a-f]{20}",
                rb"example\.com",
                rb"\b2026\b",
                rb"(?<=service\.instance\.id\x12&\n\$).{8}",
            ]
        ),
        re.DOTALL,
    )
    templates = [
        (body, re.split(b"(" + varying.pattern + b")", body.content, flags=re.DOTALL))
        for body in (pieces if batch == 1 else whole)
    ]
    bodies: list[Body] = []
    for _ in range(copies):
        fresh: dict[bytes, bytes] = {}
        for body, split in templates:
            filled = list(split)
            filled[1::2] = [fresh.get(old) or fresh.setdefault(old, _like(old)) for old in split[1::2]]
            bodies.append(body._replace(content=b"".join(filled)))
    calls = sum(len(expected(stack)["calls"]) for stack in stacks) * copies
    return Traffic(_batched(bodies, batch), calls)


def _like(old: bytes) -> bytes:
    """Something new of the same length, so that the protobuf around it stays whole."""
    if old == b"2026":
        return str(random.randrange(2030, 2900)).encode()
    return os.urandom(len(old)).hex().encode()[: len(old) - 3] + (b".io" if old == b"example.com" else b"abc")


def _one_by_one(signal: Signal, request: Any) -> Iterator[bytes]:
    group, scopes, key = (
        ("resource_spans", "scope_spans", "spans")
        if signal == "traces"
        else ("resource_logs", "scope_logs", "log_records")
    )
    for resource, name, records in records_of(signal, request):
        for record in records:
            single = {group: [{"resource": resource, scopes: [{"scope": {"name": name}, key: [record]}]}]}
            yield _MESSAGES[signal](**single).SerializeToString()


def _batched(bodies: list[Body], batch: int) -> list[Body]:
    """Protobuf requests that are concatenated are one request."""
    batches: list[Body] = []
    filling: dict[Signal, list[Body]] = {}
    for number, body in enumerate(bodies, 1):
        filling.setdefault(body.signal, []).append(body)
        for signal, parts in list(filling.items()):
            if (size := sum(part.records for part in parts)) >= batch or number == len(bodies):
                batches.append(Body(signal, b"".join(part.content for part in filling.pop(signal)), size))
    return batches


def prose(characters: int) -> str:
    return " ".join(random.choices(_WORDS, k=characters // 5))


def _turns(turns: int, tools: list[Any], result_size: int, prompt: Callable[[], str], *, one_trace: bool) -> list[Body]:
    """One conversation. Each turn has two model requests, which repeat the whole history, and one tool span."""
    offered, trace = json.dumps(tools), made_up.new_trace()
    session = {"session.id": trace.hex()}
    history: list[str] = []

    def chat(reply: dict[str, Any]) -> Any:
        opening = [json.dumps({"role": "system", "content": text})] if (text := prompt()) else []
        return made_up.chat(trace, f"[{','.join(opening + history)}]", reply, offered, session)

    bodies: list[Body] = []
    for _ in range(turns):
        trace = trace if one_trace else made_up.new_trace()
        name, order, call_id = random.choice(tools)["name"], random.randrange(10**6), f"call_{os.urandom(12).hex()}"
        result = json.dumps({"order": order, "notes": prose(result_size)})
        asked, said = made_up.asks((call_id, name, {"order": order})), made_up.says(prose(80))
        history.append(json.dumps(made_up.user(f"Where is order {order}?")))
        spans = [chat(asked), made_up.execution(trace, name, {"order": order}, result, call_id, session)]
        history += map(json.dumps, (asked, made_up.answers((call_id, result))))
        spans.append(chat(said))
        history.append(json.dumps(said))
        bodies.append(Body("traces", made_up.request(*spans).SerializeToString(), len(spans)))
    return bodies


def conversations(
    count: int,
    turns: int,
    tools: int = 5,
    result_size: int = 200,
    *,
    one_trace: bool = False,
    interleaved: bool = False,
    prompt: Callable[[], str] = str,
) -> Traffic:
    """`interleaved` sends the first turn of each, then the second, as live agents do. Each request asks `prompt`."""
    offered = [made_up.tool(f"find_{n}", ["order"], prose(200), order={"type": "integer"}) for n in range(tools)]
    made = [_turns(turns, offered, result_size, prompt, one_trace=one_trace) for _ in range(count)]
    bodies = list(chain.from_iterable(zip(*made, strict=True) if interleaved else made))
    largest = max(len(body.content) for body in bodies)
    return Traffic(_batched(bodies, max(1, min(BATCH, 3 * (4 << 20) // largest))), count * turns)


def transcripts(count: int) -> str:
    def transcript(order: int) -> dict[str, Any]:
        messages = [
            made_up.user(f"Where is order {order}? {prose(100)}"),
            made_up.asks(("1", "find", {"order": order})),
        ]
        messages += made_up.answers(("1", prose(400))), made_up.says(prose(100))
        return {
            "id": os.urandom(8).hex(),
            "tools": [made_up.tool("find", ["order"], order={"type": "integer"})],
            "messages": messages,
        }

    return "".join(json.dumps(transcript(random.randrange(10**6))) + "\n" for _ in range(count))
