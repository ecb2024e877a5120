"""Small requests share a commit, and none is acknowledged before its own facts are durable."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy.exc import DBAPIError

from tests.support.servers import wait_until
from tests.support.stored import tables_holding
from tests.support.telemetry import asks, chat, execution, new_trace, user
from toolwatch.collector import masking_writer
from toolwatch.core.calls import facts


@pytest.mark.parametrize("fails", [False, True])
def test_requests_that_arrive_during_a_commit_share_the_next_and_its_outcome(pipeline, monkeypatch, fails):
    sizes, go_on = [], threading.Event()

    def held(connection, arrivals):
        sizes.append(len(arrivals))
        go_on.wait(60)
        if fails and len(sizes) == 2:
            connection.exec_driver_sql("select 1 / 0")
        facts.append_facts(connection, arrivals)

    monkeypatch.setattr(masking_writer, "append_facts", held)
    commits = pipeline.receiver._writer._shared_commits
    with ThreadPoolExecutor(4) as pool:
        first = pool.submit(pipeline.send, execution(new_trace(), "poll", {}))
        wait_until(lambda: sizes)
        others = [pool.submit(pipeline.send, execution(new_trace(), "poll", {"n": n})) for n in range(3)]
        wait_until(lambda: len(commits._gathering.items) == 3)
        assert not any(each.done() for each in (first, *others))
        go_on.set()
    assert sizes == [1, 3]
    assert [each.exception() is not None for each in (first, *others)] == [False, fails, fails, fails]
    assert len(pipeline.calls()) == (1 if fails else 4)


def test_a_request_that_fails_after_its_blocks_are_written_leaves_none(pipeline, monkeypatch):
    sent = chat(new_trace(), [user("quince " * 400)], asks(("1", "poll", {})))
    with monkeypatch.context() as broken:
        broken.setattr(facts, "array_literal", lambda _: "not an array")
        with pytest.raises(DBAPIError):
            pipeline.send(sent)
    pipeline.send(execution(new_trace(), "poll", {}))
    assert len(pipeline.calls()) == 1
    assert tables_holding(pipeline.engine, "quince") == set()
