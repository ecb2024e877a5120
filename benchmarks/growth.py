"""How CPU, memory and disk grow when each costly shape of traffic is made ten times as large."""

import argparse
import base64
import json
import os
import random
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Engine

from tests.support import telemetry as made_up
from tests.support.stored import content_bytes
from toolwatch.collector.otlp.bounded import decode_bounded
from toolwatch.collector.otlp.refusals import TooLarge
from toolwatch.collector.receiver import Receiver
from toolwatch.collector.worker import drain
from toolwatch.core.db.engine import engine_for
from toolwatch.core.db.migrate import migrate
from toolwatch.core.garbage import collect_seldom
from toolwatch.core.settings import Settings

from .database import scalar, scratch_postgres
from .traffic import BATCH, prose

_COSTLY_PATTERN = r"^(\w{1,100}\s?){1,100}$"


class Shape(NamedTuple):
    name: str
    size: int  # the smaller of the two
    requests: Callable[[int], Iterator[bytes]]


class Cost(NamedTuple):
    sent_mb: float
    cpu_seconds: float
    memory_mb: float
    stored_mb: float


def _request(*spans: Any) -> bytes:
    return made_up.request(*spans).SerializeToString()


def _one_trace(count: int, **fields: Any) -> Iterator[bytes]:
    trace = made_up.new_trace()
    for start in range(0, count, BATCH):
        numbers = range(start, min(start + BATCH, count))
        yield _request(*(made_up.execution(trace, "poll", {"job": number}, **fields) for number in numbers))


def _mcp_trace(count: int) -> Iterator[bytes]:
    return _one_trace(count, more={"mcp.method.name": "tools/call"}, kind=2)


def _steps(count: int, new_result: Callable[[], object]) -> Iterator[bytes]:
    """One conversation, with a trace for each model request."""
    history = [made_up.user("Read every page")]
    for page in range(count):
        call_id = f"call_{os.urandom(12).hex()}"
        reply = made_up.asks((call_id, "read", {"page": page}))
        yield _request(made_up.chat(made_up.new_trace(), history, reply))
        history += [reply, made_up.answers((call_id, new_result()))]
    yield _request(made_up.chat(made_up.new_trace(), history, made_up.says("Done")))


def _screenshot() -> object:
    return [{"type": "image", "mimeType": "image/png", "data": base64.b64encode(random.randbytes(225_000)).decode()}]


def _large_results(count: int) -> Iterator[bytes]:
    text = prose(10**6)
    for number in range(count):
        result = json.dumps({"file": number, "text": f"{number} {text}"})
        yield _request(made_up.execution(made_up.new_trace(), "read", {"file": number}, result))


def _costly_pattern(length: int) -> Iterator[bytes]:
    tools = [made_up.tool("name", title={"type": "string", "pattern": _COSTLY_PATTERN})]
    for number in range(20):
        reply = made_up.asks((f"call_{number}", "name", {"title": f"{number}{'a' * length}!"}))
        yield _request(made_up.chat(made_up.new_trace(), [made_up.user("Name it")], reply, tools))


def _empty_spans(count: int) -> Iterator[bytes]:
    request = made_up.request()
    request.resource_spans[0].scope_spans[0].MergeFromString(b"\x12\x00" * count)
    yield request.SerializeToString()


SHAPES = (
    Shape("Tool spans in one trace", 1000, _one_trace),
    Shape("MCP spans in one trace", 1000, _mcp_trace),
    Shape("Steps with results of 200 bytes", 20, lambda count: _steps(count, lambda: prose(200))),
    Shape("Steps with results of 4 kB", 20, lambda count: _steps(count, lambda: prose(4000))),
    Shape("Steps with screenshots of 300 kB", 2, lambda count: _steps(count, _screenshot)),
    Shape("A backlog of 1 MB results", 30, _large_results),
    Shape("Characters under a costly pattern", 900, _costly_pattern),
    Shape("Empty spans in one request", 200_000, _empty_spans),
)


def _peak_memory_mb() -> float:
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) / 1000


def _ingest(engine: Engine, settings: Settings, receiver: Receiver, bodies: Iterator[bytes]) -> None:
    for body in bodies:
        with suppress(TooLarge):
            receiver.receive("traces", decode_bounded("traces", body, is_json=False))
    drain(engine, settings)


def _measure(database: str, files: list[Path]) -> Cost:
    """Run this in a new process, so that the peak of its memory is this traffic's."""
    engine, settings = engine_for(database), Settings(database_url=database)
    migrate(engine)
    receiver = Receiver(engine, settings)
    _ingest(engine, settings, receiver, _steps(2, lambda: "warming up"))
    collect_seldom()
    stored, memory, started = content_bytes(engine), _peak_memory_mb(), time.process_time()
    _ingest(engine, settings, receiver, (file.read_bytes() for file in files))
    seconds = time.process_time() - started
    sent = sum(file.stat().st_size for file in files)
    return Cost(sent / 10**6, seconds, _peak_memory_mb() - memory, (content_bytes(engine) - stored) / 10**6)


def _cost_of(requests: Iterator[bytes], database: str) -> Cost:
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as pool:
        files: list[Path] = []
        for number, body in enumerate(requests):
            files.append(Path(folder, str(number)))
            files[-1].write_bytes(body)
        cost = pool.submit(_measure, database, files).result()
    if scalar(database, "select count(*) from counters where name = 'refusals'"):
        raise SystemExit("a check crashed, or a trace could not be analysed")
    return cost


def _cell(small: float, large: float) -> str:
    ratio = f" ({large / small:.1f}x)" if small else ""
    return f"{large:.3g}{ratio}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="?", default="", help="only the shapes with this in their names")
    words = parser.parse_args().words
    print("| Shape | Sizes | MB sent | CPU seconds | Added memory, MB | MB stored |")
    print("| --- |" + " ---: |" * 5)
    with scratch_postgres() as new_database:
        for name, size, requests in SHAPES:
            if words in name:
                small, large = (_cost_of(requests(each), new_database()) for each in (size, 10 * size))
                cells = " | ".join(map(_cell, small, large))
                print(f"| {name} | {size:,} and {10 * size:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
