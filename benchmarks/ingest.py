"""Spans a second through each way in, counted until every check has run, with default settings and durable commits."""

import argparse
import gzip
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import grpc
import psutil

from tests.support.product import Product, http
from tests.support.recordings import STACKS

from .database import scalar, scratch_postgres
from .peer import mlflow
from .traffic import MIXED, Body, Traffic, as_json, conversations, prose, recorded, transcripts

SENDERS = 4
MANY_SENDERS = 32  # programs that send each span by itself wait for its answer, so only many of them make a load
SIZE = "select pg_database_size(current_database())"
Send = Callable[[Body], object]


def post(url: str, headers: dict[str, str], body: Body) -> None:
    headers = {"content-type": "application/x-protobuf", **headers}
    while (answer := http.post(f"{url}/v1/{body.signal}", content=body.content, headers=headers)).status_code == 503:
        time.sleep(1)
    answer.raise_for_status()


def timed(traffic: Traffic, send: Send, settle: Callable[[], object], senders: int = SENDERS) -> float:
    started = time.perf_counter()
    with ThreadPoolExecutor(senders) as pool:
        list(pool.map(send, traffic.bodies))
    settle()
    return time.perf_counter() - started


def converted(traffic: Traffic, convert: Callable[[Body], Body]) -> Traffic:
    return traffic._replace(bodies=[convert(body) for body in traffic.bodies])


def memory_mb(product: Product) -> float:
    """Proportional set size, without Postgres."""
    assert product.process
    processes: list[psutil.Process] = [product.process, *product.process.children(recursive=True)]
    return sum(each.memory_full_info().pss for each in processes) / 10**6


class Bench:
    def __init__(self, product: Product, database: str) -> None:
        self.product, self.database = product, database
        self.baseline = 0.0

    def run(
        self, name: str, traffic: Traffic, send: Send | None = None, senders: int = SENDERS, **headers: str
    ) -> tuple[float, float]:
        """Print a row, and return spans a second and database bytes a span."""
        product = self.product
        calls, size = product.status()["calls"], scalar(self.database, SIZE)
        named = {key.replace("_", "-"): value for key, value in headers.items()}
        seconds = timed(traffic, send or partial(post, product.otlp_url, named), product.settle, senders)
        if (stored := product.status()["calls"] - calls) < traffic.calls:
            raise SystemExit(f"{name}: {stored} of {traffic.calls} calls were stored")
        records, sent = (
            sum(each) for each in zip(*((body.records, len(body.content)) for body in traffic.bodies), strict=True)
        )
        rate, each_stored = records / seconds, (scalar(self.database, SIZE) - size) / records
        self.baseline = self.baseline or rate
        figures = (
            f"{records:,}",
            f"{rate:,.0f}",
            f"{rate / self.baseline:.2f}",
            f"{stored / seconds:,.0f}",
            f"{sent / seconds / 10**6:,.0f}",
            f"{each_stored:,.0f}",
        )
        print(f"| {name} | {' | '.join(figures)} |", flush=True)
        return rate, each_stored


def transports(bench: Bench, spans: int) -> None:
    product = bench.product
    zipped = converted(recorded(MIXED, spans), lambda body: body._replace(content=gzip.compress(body.content, 6)))
    bench.run("HTTP, gzip", zipped, content_encoding="gzip")
    bench.run("HTTP, JSON", converted(recorded(MIXED, spans // 2), as_json), content_type="application/json")
    with grpc.insecure_channel(product.grpc_url.removeprefix("http://"), [("grpc.enable_http_proxy", 0)]) as channel:
        export = channel.unary_unary("/opentelemetry.proto.collector.trace.v1.TraceService/Export")
        bench.run("gRPC", recorded(MIXED, spans), lambda body: export(body.content))
    for senders in (SENDERS, MANY_SENDERS):
        bench.run(f"One span a request, {senders} senders", recorded(MIXED, spans // 20, batch=1), senders=senders)


def stacks(bench: Bench, spans: int) -> None:
    for stack in STACKS:
        bench.run(stack, recorded([stack], spans // 4))


def shapes(bench: Bench, spans: int) -> None:
    count = spans // 100
    for turns, many in ((20, 100), (200, 5), (2000, 1)):
        bench.run(f"{turns:,} turns, a trace each", conversations(many, turns))
        bench.run(f"{turns:,} turns in one trace", conversations(many, turns, one_trace=True))
    for tools in (20, 200):
        bench.run(f"{tools} tools on every request", conversations(4 * count, 1, tools))
    for kilobytes in (10, 100, 1000):
        bench.run(
            f"Results of {kilobytes:,} kB", conversations(40 * count // kilobytes, 1, result_size=kilobytes * 1000)
        )


def arrival(bench: Bench, spans: int) -> None:
    """Ten turns under a long prompt, in the ways that live agents send them."""
    rules = prose(6000)
    chats = partial(conversations, spans // 100, 10, 15, 600)
    bench.run("Whole conversations together", chats(prompt=lambda: rules))
    bench.run("A turn at a time", chats(interleaved=True, prompt=lambda: rules))
    bench.run("The same, in one trace", chats(interleaved=True, one_trace=True, prompt=lambda: rules))
    bench.run("A password in the prompt", chats(interleaved=True, prompt=lambda: f"password: Xk29!vbq\n{rules}"))
    bench.run("The time in the prompt", chats(interleaved=True, prompt=lambda: f"{time.time()}\n{rules}"))


def files(bench: Bench, spans: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "import")

        def send(body: Body) -> None:
            path.write_bytes(body.content)
            bench.product.run("import", path)

        for count in (spans // 10, spans):
            bodies, calls = recorded(MIXED, count)
            whole = Body("traces", b"".join(body.content for body in bodies), sum(body.records for body in bodies))
            bench.run("`import`, protobuf", Traffic([whole], calls), send)
            chats = Body("traces", transcripts(count // 4).encode(), count // 4)
            bench.run("`import`, transcripts", Traffic([chats], chats.records), send)


def memory(bench: Bench, spans: int) -> None:
    for round_number in range(1, 9):
        bench.run(f"Sustained, round {round_number}, from {memory_mb(bench.product):.0f} MB", recorded(MIXED, spans))


GROUPS = {each.__name__: each for each in (transports, stacks, shapes, arrival, files, memory)}


@contextmanager
def served(database: str) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory() as folder, Product(folder, database_url=database).running() as product:
        timed(recorded(MIXED, 2000), partial(post, product.otlp_url, {}), product.settle)
        yield Bench(product, database)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of: {', '.join(GROUPS)}, peer (which needs uv)")
    parser.add_argument("--spans", type=int, default=100_000)
    options = parser.parse_args()
    with scratch_postgres() as new_database:
        with served(new_database()) as bench:
            print(f"Idle: {memory_mb(bench.product):.0f} MB\n")
            print("| Way in | Records | Records/s | Against the first | Calls/s | MB/s sent | Bytes stored |")
            print("| --- |" + " ---: |" * 6)
            rate, size = bench.run("HTTP, protobuf", recorded(MIXED, 2 * options.spans))
            for group in options.groups:
                if group != "peer":
                    GROUPS[group](bench, options.spans)
        if "peer" in options.groups:
            peer_rate, peer_size = _measure_peer(new_database(), options.spans // 10)
            print(f"\nMLflow: {peer_rate:,.0f} spans/s and {peer_size:,.0f} bytes a span.")
            print(f"Toolwatch is {rate / peer_rate:.1f} times as fast, in {size / peer_size:.0%} of the disk.")


def _measure_peer(database: str, spans: int) -> tuple[float, float]:
    with mlflow(database) as url:
        send, stored = partial(post, url, {"x-mlflow-experiment-id": "0"}), "select count(*) from spans"
        timed(recorded(MIXED, 500), send, lambda: None)
        size, before = scalar(database, SIZE), scalar(database, stored)
        seconds = timed(recorded(MIXED, spans), send, lambda: None)
        count = scalar(database, stored) - before
        return count / seconds, (scalar(database, SIZE) - size) / count


if __name__ == "__main__":
    main()
