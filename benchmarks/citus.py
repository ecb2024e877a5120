"""CPU for each span on a Citus cluster and on plain Postgres. The nodes must be on this machine, and idle."""

import argparse
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

import psutil
from sqlalchemy import URL, NullPool, create_engine, text

from tests.support.databases import CITUS_VARIABLE, Databases, ShardedDatabases
from tests.support.product import Product
from toolwatch.core.settings import Settings

from .ingest import post, served, timed
from .traffic import MIXED, recorded


def postmaster_of(server: URL) -> psutil.Process:
    with create_engine(server, poolclass=NullPool).connect() as connection:
        return psutil.Process(psutil.Process(connection.scalar(text("select pg_backend_pid()"))).ppid())


def cpu_seconds(parents: Iterable[psutil.Process]) -> float:
    """With their children's, living or ended."""
    total = 0.0
    for process in (each for parent in parents for each in (parent, *parent.children(recursive=True))):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def measure(name: str, url: str, postmasters: list[psutil.Process], spans: int) -> None:
    with served(url) as bench:
        product, traffic = bench.product, recorded(MIXED, spans)
        assert product.process
        groups = [product.process], postmasters[:1], postmasters[1:]
        calls, before = product.status()["calls"], list(map(cpu_seconds, groups))
        timed(traffic, partial(post, product.otlp_url, {}), product.settle)
        used = [cpu_seconds(group) - start for group, start in zip(groups, before, strict=True)]
        if (stored := product.status()["calls"] - calls) < traffic.calls:
            raise SystemExit(f"{name}: {stored} of {traffic.calls} calls were stored")
    records = sum(body.records for body in traffic.bodies)
    print(f"| {name} | {' | '.join(f'{10**6 * each / records:,.0f}' for each in (*used, sum(used)))} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shards", nargs="*", type=int, default=[8, 32])
    parser.add_argument("--spans", type=int, default=50_000)
    options = parser.parse_args()
    if not (url := Settings(database_url=os.environ.get(CITUS_VARIABLE)).database_url):
        raise SystemExit(f"set {CITUS_VARIABLE}")
    plain, cluster = Databases(url), ShardedDatabases(url)
    postmasters = list(map(postmaster_of, cluster.servers))
    print("| Database | Toolwatch, µs | Coordinator, µs | Worker nodes, µs | In all, µs |\n| --- |" + " ---: |" * 4)
    try:
        measure("Plain Postgres", plain.create(), postmasters[:1], options.spans)
        for shards in options.shards:
            Product(".", database_url=(own := cluster.create(empty=True))).run("db", "distribute", "--shards", shards)
            measure(f"Citus, {shards} shards", own, postmasters, options.spans)
    finally:
        plain.drop_all()
        cluster.drop_all()


if __name__ == "__main__":
    main()
