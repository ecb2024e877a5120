"""The rows that a large database is multiplied from: the demo's, through the real pipeline, under many names."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from hashlib import blake2b
from itertools import count, cycle
from random import Random
from typing import NamedTuple

import msgspec
import zstandard
from msgspec.structs import replace
from sqlalchemy import Connection, select, text

from tests.support.product import Product
from toolwatch.cli.demo.script import LARGE_MODEL
from toolwatch.cli.demo.traffic import send_history
from toolwatch.core.calls.definitions import definition_from, store_definitions
from toolwatch.core.calls.rows import insert_calls, load_traces
from toolwatch.core.calls.tables import definitions, traces
from toolwatch.core.checks.registry import kind_named
from toolwatch.core.model import Call, Definition, Flag, Trace

TOOLS, SERVICES = 200, 20
MODELS = ("example-large", "example-small", "example-medium", "example-fast", "example-open")
_SCALE = 0.3
# The shares of successful calls that get a flag beside the demo's own, from a common kind to a very rare one.
_ADDED_FLAGS = {"wrong_record": 0.02, "duplicate": 0.01, "unconfirmed": 0.005, "no_effect": 0.002, "omitted": 0.0002}
_PLACEHOLDER = "".join(map(chr, range(31, -1, -1)))  # a trace id that resembles no other text


class Agent(NamedTuple):
    service: str
    tools: list[Definition]
    traces: list[Trace]


def run_demo(url: str) -> None:
    with tempfile.TemporaryDirectory() as folder, Product(folder, database_url=url).running() as product:
        send_history(product.otlp_url, datetime.now(UTC), _SCALE)
        product.settle()


def demo_agents(connection: Connection) -> list[Agent]:
    """The busiest first."""
    agents: dict[str, Agent] = {}
    for row in connection.execute(select(definitions)):
        agents.setdefault(row.service, Agent(row.service, [], [])).tools.append(definition_from(row.body))
    for trace in load_traces(connection, connection.scalars(select(traces.c.trace_id)).all()).values():
        agents[trace.calls[0].service].traces.append(trace)
    return sorted(agents.values(), key=lambda agent: -len(agent.traces))


def _added_flags(call: Call, chance: Random) -> list[Flag]:
    if call.outcome != "ok":
        return []
    parameter = call.values[0].parameter if call.values else ""
    kinds = [kind_named(name) for name, share in _ADDED_FLAGS.items() if chance.random() < share]
    return [Flag(kind.name, parameter, "model", "The benchmark added this flag.") for kind in kinds]


def _renamed(agent: Agent, number: int) -> Agent:
    """The agent with tools, versions, models and flags of its own."""
    chance = Random(number)
    service = f"service-{number % SERVICES + 1:02}"
    names: Mapping[str | None, str] = {tool.name: f"{tool.name}_{number + 1}" for tool in agent.tools}
    versions = {
        tool.version: blake2b(f"{tool.version} {number}".encode(), digest_size=len(tool.version) // 2).hexdigest()
        for tool in agent.tools
    }

    def call(old: Call) -> Call:
        return replace(
            old,
            service=service,
            tool=names.get(old.tool, old.tool),
            replacement=names.get(old.replacement, old.replacement),
            suggestion=names.get(old.suggestion, old.suggestion),
            version=versions.get(old.version, old.version),
            model=MODELS[(number + (old.model != LARGE_MODEL)) % len(MODELS)],
            flags=[*old.flags, *_added_flags(old, chance)],
        )

    def trace(old: Trace) -> Trace:
        messages = [replace(line, tool=names.get(line.tool, line.tool)) for line in old.messages]
        return replace(old, messages=messages, calls=[call(each) for each in old.calls])

    tools = [replace(tool, name=names[tool.name], version=versions[tool.version]) for tool in agent.tools]
    return Agent(service, tools, [trace(each) for each in agent.traces])


def _copies(agents: Sequence[Agent]) -> Iterator[Agent]:
    tools = 0
    for number, agent in enumerate(cycle(agents)):
        if tools >= TOOLS:
            return
        tools += len({tool.name for tool in agent.tools})
        yield _renamed(agent, number)


def _body(trace: Trace, compressor: zstandard.ZstdCompressor) -> tuple[bytes, int]:
    """A packed trace, and the one place where its id is spelled: later uses refer back, so SQL can give it another."""
    placeholder = _PLACEHOLDER.encode()
    plain = msgspec.msgpack.encode(replace(trace, calls=[])).replace(trace.id.encode(), placeholder)
    head = plain.index(placeholder) + len(placeholder)
    stream = compressor.compressobj(len(plain))
    body = stream.compress(plain[:head]) + stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
    body += stream.compress(plain[head:]) + stream.flush()
    if zstandard.decompress(body.replace(placeholder, b"0" * 32, 1)) != plain.replace(placeholder, b"0" * 32):
        raise SystemExit("a trace's id could not be made replaceable")
    return body, body.index(placeholder) + 1


def store_seed(connection: Connection, agents: Sequence[Agent]) -> None:
    """Store the definitions, and in the schema `seed` the traces and calls to copy."""
    connection.execute(text("create schema seed"))
    connection.execute(text("create table seed.calls (like calls)"))
    columns = "number int primary key, agent int, release text, time timestamptz, calls int, body bytea, id_at int"
    connection.execute(text(f"create table seed.traces ({columns})"))
    numbers, compressor, rows, calls = count(), zstandard.ZstdCompressor(level=6), [], list[Call]()
    for place, agent in enumerate(_copies(agents)):
        store_definitions(connection, agent.service, agent.tools)
        for trace, number in zip(agent.traces, numbers, strict=False):
            first = trace.calls[0]
            rows.append((number, place, first.release, first.time, len(trace.calls), *_body(trace, compressor)))
            calls += (replace(call, trace_id=str(number)) for call in trace.calls)
    connection.exec_driver_sql("insert into seed.traces values (%s, %s, %s, %s, %s, %s, %s)", rows)
    connection.execute(text("set local search_path = seed"))
    insert_calls(connection, calls)
    connection.execute(text("alter table seed.calls alter trace_id type int using trace_id::int"))
    connection.execute(text("create index on seed.calls (trace_id)"))
    connection.execute(text("analyze seed.calls, seed.traces"))
