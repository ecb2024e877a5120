"""Build a database of so many calls over 30 days, by multiplying the demo's rows in SQL."""

import argparse
import math
import random
import sys
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stdout
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, Engine, Executable, select, text
from sqlalchemy.schema import AddConstraint, CreateIndex, DropConstraint

from toolwatch.core.calls.facts import delete_facts
from toolwatch.core.calls.rollup_tables import DAY, HOUR, ROLLUPS
from toolwatch.core.calls.rollups import addition, recount
from toolwatch.core.calls.tables import calls, facts, queue, traces
from toolwatch.core.calls.traces import replace_traces
from toolwatch.core.db import embedded
from toolwatch.core.db.bulk import among
from toolwatch.core.db.demo import empty_database
from toolwatch.core.db.engine import engine_for
from toolwatch.core.db.migrate import migrate
from toolwatch.core.db.scheduler import all_jobs
from toolwatch.core.filters import floor_time
from toolwatch.core.issues.reach import refresh_reach
from toolwatch.core.review.examples import add_example_labels
from toolwatch.core.schemas.inspection import refresh_inspections
from toolwatch.core.settings import Settings

from . import seed

PERIOD = timedelta(days=30)
_SKEW = 1.3  # the nth agent gets 1 / n^1.3 of the first one's traffic
_LONGEST_TRACE = timedelta(seconds=15)

# Ids are hexadecimal, so half of the conversations get `task_success`, and one trace in 16 a `rating`.
_COPIES = """
    with copy as materialized (
        select number, moment, id, 'conversation-' || right(id, 12) as conversation,
            'user-' || abs(hashtext(id) % 200000) as user_id
        from unnest(cast(:numbers as int[])) with ordinality as chosen(number, place),
            lateral (select cast(:start as timestamptz) + (place - 1) * cast(:gap as interval) as moment) as placed,
            md5(moment::text) as id
    ), stored as (
        insert into traces (trace_id, conversation, user_id, received_at, body)
        select id, conversation, user_id, moment, overlay(body placing convert_to(id, 'UTF8') from id_at)
        from copy, lateral (select * from seed.traces where number = copy.number offset 0) as model
    ), scored as (
        insert into scores (subject, name, value, number, implied, time)
        select 'conversation:' || conversation, 'task_success', to_jsonb(success), success::int, false, moment
        from copy, lateral (select abs(hashtext(id) % 7) > 0 as success) as ending where id < '8'
        union all
        select 'trace:' || id, 'rating', to_jsonb(stars), stars, false, moment
        from copy, lateral (select 1 + abs(hashtext(id) % 5) as stars) as ending where id >= 'f'
    )
    insert into calls ({columns}) select {values}
    from copy, lateral (
        select seed.calls.*, seed.traces.time as began from seed.calls join seed.traces on number = trace_id
        where number = copy.number offset 0
    ) as model
"""
_OWN = {
    "trace_id": "copy.id",
    "id": "copy.id || substr(model.id, 33)",
    "replaced_by": "copy.id || substr(model.replaced_by, 33)",
    "time": "copy.moment + (model.time - model.began)",
    "span_id": "left(copy.id, 12) || right(model.span_id, 4)",
    "call_id": "'call_' || left(copy.id, 16) || right(model.call_id, 4)",
    "conversation": "copy.conversation",
    "user_id": "copy.user_id",
}
_COUNTERS = """
    delete from counters;
    insert into counters (name, labels, value)
    select 'calls', array[service, tool, outcome], sum(counted) from call_counts, lateral (
        values ('ok', ok), ('invalid', invalid), ('unknown_tool', unknown_tool), ('error', error)
    ) as outcomes(outcome, counted) where grain = 86400 and counted > 0 group by 2
    union all
    select 'validation_errors', array[service, tool, parameter, rule], sum(calls) from error_counts
    where grain = 86400 group by 2
    union all
    select 'records', array[service, 'traces', 'read'], 3 * sum(calls) from call_counts where grain = 86400 group by 2;
    delete from score_names;
    insert into score_names (name, count) select name, count(*) from scores group by name
"""


class Traffic:
    """Which seed traces to copy at a given time, so that releases and schema changes come as they do in the demo."""

    def __init__(self, connection: Connection) -> None:
        self.size = connection.execute(text("select calls from seed.extent")).scalar_one()
        self.sizes: dict[int, int] = {}
        self.releases = defaultdict[int, dict[str, tuple[datetime, list[int]]]](dict)
        query = text("select number, agent, release, time, calls from seed.traces order by time")
        for number, agent, release, time, size in connection.execute(query):
            self.sizes[number] = size
            self.releases[agent].setdefault(release, (time, []))[1].append(number)

    def between(self, start: datetime, end: datetime) -> list[int]:
        chance = random.Random(start.timestamp())
        rhythm = 1 - 0.5 * math.cos(math.tau * (start.hour - 2) / 24)
        wanted = self.size * rhythm * ((end - start) / PERIOD)
        pools, weights = [], []
        for agent, releases in self.releases.items():
            times, numbers = zip(*releases.values(), strict=True)
            pools.append(numbers[max(0, bisect(times, start) - 1)])
            weights.append((agent + 1) ** -_SKEW)
        chosen = []
        for pool in chance.choices(pools, weights, k=math.ceil(wanted)):
            number = chance.choice(pool)
            if wanted < self.sizes[number] / 2:  # it would overshoot by more than stopping falls short
                break
            wanted -= self.sizes[number]
            chosen.append(number)
        return chosen


def _spans(start: datetime, end: datetime, seconds: int) -> Iterator[tuple[datetime, datetime]]:
    while start < end:
        boundary = min(end, floor_time(start, seconds) + timedelta(seconds=seconds))
        yield start, boundary
        start = boundary


def _copy(engine: Engine, traffic: Traffic, day: tuple[datetime, datetime]) -> None:
    names = calls.c.keys()
    columns = ", ".join(f'"{name}"' for name in names)
    copies = text(_COPIES.format(columns=columns, values=", ".join(_OWN.get(n, f'model."{n}"') for n in names)))
    with engine.begin() as connection:
        for start, end in _spans(*day, HOUR):
            if numbers := traffic.between(start, end):
                connection.execute(copies, {"numbers": numbers, "start": start, "gap": (end - start) / len(numbers)})


def _count(engine: Engine, day: tuple[datetime, datetime]) -> None:
    """Count whole days anew."""
    start, end = floor_time(day[0], DAY), floor_time(day[0], DAY) + timedelta(days=1)
    with engine.begin() as connection:
        connection.execute(text("set local work_mem = '256MB'"))
        for rollup in ROLLUPS:
            table = rollup.table
            within = table.c.grain.in_(rollup.grains), table.c.bucket >= start, table.c.bucket < end
            connection.execute(table.delete().where(*within))
            rows = recount(rollup, rollup.grains[0]).where(calls.c.time >= start, calls.c.time < end)
            connection.execute(addition(rollup, rows.subquery()))


def _fill(engine: Engine, start: datetime, end: datetime) -> None:
    with engine.connect() as connection:
        traffic = Traffic(connection)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(partial(_copy, engine, traffic), _spans(start, end - _LONGEST_TRACE, DAY)))
        list(pool.map(partial(_count, engine), _spans(start, end, DAY)))
    with engine.begin() as connection:
        connection.exec_driver_sql(_COUNTERS)
        connection.execute(text("update seed.extent set filled_until = :end"), {"end": end - _LONGEST_TRACE})


def _index(engine: Engine, statement: Executable) -> None:
    with engine.begin() as connection:
        connection.execute(text("set local maintenance_work_mem = '1GB'"))
        connection.execute(statement)


def _tell(step: str) -> None:
    print(f"{datetime.now().astimezone():%H:%M:%S} {step}", file=sys.stderr, flush=True)


def _start_afresh(engine: Engine, size: int) -> None:
    _tell("Sending the demo through the pipeline")
    empty_database(engine)
    with redirect_stdout(sys.stderr):
        seed.run_demo(engine.url.render_as_string())
    with engine.begin() as connection:
        agents = seed.demo_agents(connection)
        connection.execute(text("drop schema if exists seed cascade"))
    empty_database(engine)
    migrate(engine)
    with engine.begin() as connection:
        seed.store_seed(connection, agents)
        connection.execute(text("create table seed.extent (calls bigint, filled_until timestamptz, whole boolean)"))
        connection.execute(text("insert into seed.extent values (:size, null, false)"), {"size": size})


def _build(engine: Engine, size: int) -> None:
    _start_afresh(engine, size)
    late = [index for table in (calls, traces) for index in table.indexes if index.name != "calls_by_time"]
    with engine.begin() as connection:
        for index in late:
            index.drop(connection)
        for table in (calls, traces):
            connection.execute(DropConstraint(table.primary_key))
    _tell("Copying and counting")
    now = datetime.now(UTC)
    _fill(engine, now - PERIOD, now)
    _tell("Indexing")
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(partial(_index, engine), [AddConstraint(table.primary_key) for table in (calls, traces)]))
        list(pool.map(partial(_index, engine), map(CreateIndex, late)))
    _tell("Vacuuming")
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(text("vacuum analyze"))
    _live_in(engine)


def _run_jobs(engine: Engine) -> None:
    """Leave them nothing to catch up on, as on a server that has been running."""
    for job in all_jobs():
        _tell(f"Running the job: {job.name}")
        job.run(engine, Settings(), datetime.now(UTC))
    for _ in range(seed.TOOLS // 20):  # each round stops after a few seconds
        refresh_inspections(engine, datetime.now(UTC))
        refresh_reach(engine, datetime.now(UTC))


def _live_in(engine: Engine) -> None:
    """Add the labels, findings and reports that a month of use leaves."""
    _tell("Labelling and reporting")
    add_example_labels(engine, Settings(), lambda call: next(iter(call.suspect_parameters), None), lambda _: True)
    _run_jobs(engine)
    with engine.begin() as connection:
        connection.execute(text("update seed.extent set whole = true"))


def _forget_ingested(engine: Engine) -> None:
    """Only what a benchmark has sent has facts."""
    with engine.begin() as connection:
        sent = connection.scalars(select(facts.c.trace_id).distinct()).all()
        replace_traces(connection, [], sent)
        delete_facts(connection, sent)
        connection.execute(traces.delete().where(among(traces.c.trace_id, sent)))
        connection.execute(queue.delete())


def _filled_until(engine: Engine, size: int) -> datetime | None:
    with engine.connect() as connection:
        if connection.scalar(text("select to_regclass('seed.extent')")):
            query = text("select filled_until from seed.extent where whole and calls = :size")
            return connection.scalar(query, {"size": size})
        if connection.scalar(text("select to_regclass('calls')")):
            raise SystemExit("the folder holds a database that is not a finished benchmark's: choose an empty one")
    return None


@contextmanager
def dataset(size: int, folder: Path | None) -> Iterator[Engine]:
    """One that is kept in the folder is used again, with its traffic carried on to the present."""
    with TemporaryDirectory() as scratch, embedded.running(folder / str(size) if folder else Path(scratch)) as url:
        engine = engine_for(url, timeout_seconds=0)
        if (filled_until := _filled_until(engine, size)) is None:
            _build(engine, size)
        else:
            migrate(engine)
            _forget_ingested(engine)
            _fill(engine, filled_until, datetime.now(UTC))
            _run_jobs(engine)
        yield engine
        engine.dispose()


def options_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--calls", type=int, default=100_000, help="ten million take about 20 GB")
    parser.add_argument("--folder", type=lambda name: Path(name).absolute(), help="keep the database here")
    return parser


def main() -> None:
    options = options_parser(__doc__).parse_args()
    with dataset(options.calls, options.folder) as engine, engine.connect() as connection:
        print(connection.scalar(text("select pg_size_pretty(pg_database_size(current_database()))")))


if __name__ == "__main__":
    main()
