"""A command that has many traces to analyse uses the other cores, for as long as it runs."""

import io
import json
import multiprocessing

import pytest

from tests.support.servers import wait_until
from tests.support.stored import assert_rollups_equal_a_recount
from tests.support.transcripts import Called, transcript
from toolwatch.cli import extra_workers
from toolwatch.cli.extra_workers import ExtraWorkers
from toolwatch.collector.files.importer import Importer
from toolwatch.core.calls.queue import backlog


@pytest.fixture(autouse=True)
def _ten_traces_are_many(monkeypatch):
    monkeypatch.setattr(extra_workers, "FEWEST_TRACES", 10)


def queue(engine, settings, numbers):
    chats = (transcript("U: Book 1h30.", Called("book", {"minutes": 30}), name=f"chat-{n}") for n in numbers)
    importer = Importer(engine, settings, None)
    file = io.BufferedReader(io.BytesIO("\n".join(map(json.dumps, chats)).encode()))
    assert not any(importer.read(file))
    assert not any(importer.finish())


def pending(engine):
    with engine.connect() as connection:
        return backlog(connection).pending


def test_another_process_shares_a_long_queue_and_ends_with_the_command(engine, settings, pipeline):
    before = set(multiprocessing.active_children())
    queue(engine, settings, range(10))
    with ExtraWorkers(engine, settings.model_copy(update={"workers": 2})) as workers:
        workers.drain()
        assert pending(engine) == 0
        queue(engine, settings, range(10, 20))
        wait_until(lambda: pending(engine) == 0)  # this process is not draining now
        [other] = set(multiprocessing.active_children()) - before
    assert other.exitcode == 0
    assert [[flag.kind for flag in call.flags] for call in pipeline.calls()] == [["wrong_value"]] * 20
    assert_rollups_equal_a_recount(engine)


@pytest.mark.parametrize(("traces", "worker_count"), [(9, 2), (10, 1)])
def test_none_starts_for_a_short_queue_or_with_one_worker_set(engine, settings, traces, worker_count):
    before = set(multiprocessing.active_children())
    queue(engine, settings, range(traces))
    with ExtraWorkers(engine, settings.model_copy(update={"workers": worker_count})) as workers:
        workers.drain()
        assert (pending(engine), set(multiprocessing.active_children())) == (0, before)
