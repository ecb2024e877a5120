"""A stretch of conversation is stored once, and for exactly as long as some trace has it."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select, text

from tests.support.bookings import erase, expire, let_pass
from tests.support.servers import wait_until
from tests.support.stored import content_bytes, tables_holding
from tests.support.telemetry import Pipeline, answers, asks, chat, execution, new_trace, says, user
from toolwatch.core.calls import blocks as block_store
from toolwatch.core.calls import facts as fact_store
from toolwatch.core.calls.queue import enqueue
from toolwatch.core.calls.tables import blocks, facts

PROMPT = "Follow the damson policy. " * 100


def conversation(word, steps, name="ann", size=2500, trace=None, prompt=PROMPT):
    """A request for each step and one more, each in a trace of its own unless one is given."""
    chance, labels = random.Random(word), {"user.id": name, "session.id": f"chat-of-{name}"}
    history = [{"role": "system", "parts": [{"type": "text", "content": prompt}]}, user(f"Read up on {word}")]
    spans = []
    for step in range(steps):
        call_id = f"call_{chance.randbytes(12).hex()}"
        reply = asks((call_id, "read", {"page": step}))
        spans.append(chat(trace or new_trace(), history, reply, more=labels))
        words = " ".join(chance.randbytes(3).hex() for _ in range(size // 7))
        history = [*history, reply, answers((call_id, f"{word} page {step}: {words}"))]
    return [*spans, chat(trace or new_trace(), history, says("Done"), more=labels)]


def assert_no_block_is_missing_or_spare(engine):
    with engine.connect() as connection:
        listed = set(connection.scalars(select(func.unnest(facts.c.blocks))))
        assert set(connection.scalars(select(blocks.c.address))) == listed


def texts_shown(pipeline):
    return [[message.text for message in pipeline.find(call.id)[1].messages] for call in pipeline.calls()]


@pytest.mark.parametrize("size", [200, 2500])
def test_ten_times_the_turns_take_about_ten_times_the_bytes(pipeline, size):
    sizes = []
    for steps in (15, 150):  # the longer outgrows the part of a history that is kept
        before = content_bytes(pipeline.engine)
        spans = conversation(f"quince{steps}", steps, f"user{steps}", size)
        for start in range(0, len(spans), 10):
            pipeline.send(*spans[start : start + 10])
        assert {call.outcome for call in pipeline.calls()} == {"ok"}
        sizes.append(content_bytes(pipeline.engine) - before)
    assert sizes[1] < 15 * sizes[0]


@pytest.mark.parametrize("trace", [None, new_trace()], ids=["a trace each", "one trace, whose rows are merged"])
def test_a_conversation_reads_back_as_it_was_sent(pipeline, trace):
    for each in conversation("quince", 12, size=700, trace=trace):
        pipeline.send(each)
        pipeline.calls()
    shown = texts_shown(pipeline)[-1]
    assert shown[:2] == [PROMPT, "Read up on quince"]
    assert [text.partition(":")[0] for text in shown[3:-1:2]] == [f"quince page {step}" for step in range(12)]
    assert shown[2:-1:2] == [f'{{"page":{step}}}' for step in range(12)]
    assert_no_block_is_missing_or_spare(pipeline.engine)


def test_a_tool_spans_result_is_not_stored_beside_its_answer(pipeline):
    trace, result = new_trace(), "quince " * 400
    history = [user("Read"), asks(("1", "read", {})), answers(("1", result))]
    spans = [chat(trace, history[:1], history[1]), execution(trace, "read", {}, result, "1")]
    pipeline.send(*spans, chat(trace, history, says("Done")))
    assert result in texts_shown(pipeline)[0]
    assert tables_holding(pipeline.engine, "quince") == {"blocks"}


def test_erasure_takes_a_persons_blocks_and_leaves_the_prompt_to_its_last_user(pipeline, engine):
    pipeline.send(*conversation("quince", 3), *conversation("medlar", 3, "bob"))
    bobs = [texts for texts in texts_shown(pipeline) if "Read up on medlar" in texts]
    assert "blocks" in tables_holding(engine, "quince")
    erase(pipeline, user="ann")
    assert tables_holding(engine, "quince") == set()
    assert texts_shown(pipeline) == bobs
    assert tables_holding(engine, "damson") == {"blocks"}
    pipeline.send(*conversation("quince", 3))
    assert texts_shown(pipeline) == bobs
    assert tables_holding(engine, "quince") == set()
    erase(pipeline, user="bob")
    assert tables_holding(engine, "damson") == set()


def test_erasure_from_a_shared_trace_takes_only_that_persons_lines(pipeline, engine):
    trace = new_trace()
    pipeline.send(*conversation("quince", 6, size=300, trace=trace), *conversation("medlar", 6, "bob", 300, trace))
    pipeline.calls()
    erase(pipeline, user="ann")
    assert any(text.startswith("medlar page 5") for text in texts_shown(pipeline)[0])
    assert tables_holding(engine, "quince") == set()
    assert_no_block_is_missing_or_spare(engine)


def test_a_block_expires_with_the_last_trace_that_repeats_it(pipeline, engine):
    spans = conversation("quince", 4)
    pipeline.send(*spans[:3])
    pipeline.calls()
    let_pass(engine, days=2)
    pipeline.send(*spans[3:])
    latest = texts_shown(pipeline)[-1]
    assert expire(pipeline, retention_days=1) == 3
    assert texts_shown(pipeline)[-1] == latest
    let_pass(engine, days=2)
    expire(pipeline, retention_days=1)
    assert tables_holding(engine, "quince") == tables_holding(engine, "damson") == set()


def test_without_content_blocks_go_with_their_facts(engine, settings):
    pipeline = Pipeline(engine, settings.model_copy(update={"keep_content": False}))
    pipeline.send(*conversation("quince", 3))
    assert texts_shown(pipeline) == [[]] * 3
    let_pass(engine, minutes=11)
    expire(pipeline)
    assert tables_holding(engine, "quince") == set()


def test_a_secret_that_is_named_later_leaves_the_blocks(pipeline, engine):
    pipeline.send(*conversation("Xk29!vbq", 3))
    call = pipeline.calls()[-1]
    assert "blocks" in tables_holding(engine, "Xk29!vbq")
    pipeline.send(execution(new_trace(), "login", {"password": "Xk29!vbq"}, more={"session.id": "chat-of-ann"}))
    assert "blocks" not in tables_holding(engine, "Xk29!vbq")
    assert not pipeline.find(call.id)[1].whole  # until it is analysed again
    assert texts_shown(pipeline)[2][1].startswith("Read up on [masked ")
    assert tables_holding(engine, "Xk29!vbq") == set()
    assert_no_block_is_missing_or_spare(engine)


def test_a_block_that_a_request_has_just_found_is_not_swept(pipeline, engine, monkeypatch):
    pipeline.send(*conversation("quince", 1))
    pipeline.calls()
    found, go_on = threading.Event(), threading.Event()

    def paused(*arguments):
        block_store.store_blocks(*arguments)
        found.set()
        go_on.wait(60)

    def waits_for_a_lock():
        with engine.connect() as connection:
            waiting = "select count(*) from pg_stat_activity where wait_event = 'advisory' and datname = :name"
            return connection.scalar(text(waiting), {"name": engine.url.database})

    monkeypatch.setattr(fact_store, "store_blocks", paused)
    with ThreadPoolExecutor() as pool:
        pool.submit(pipeline.send, *conversation("medlar", 1, "bob"))
        found.wait(60)
        erasure = pool.submit(erase, pipeline, user="ann")
        wait_until(lambda: erasure.done() or waits_for_a_lock())
        go_on.set()
    assert texts_shown(pipeline)[0][0] == PROMPT
    assert_no_block_is_missing_or_spare(engine)


def test_blocks_that_a_crash_left_go_with_the_next_sweep(pipeline, engine):
    spans = conversation("quince", 2)
    pipeline.send(*spans)
    with engine.begin() as connection:
        fact_store.delete_facts(connection, [each.trace_id.hex() for each in spans])
    assert tables_holding(engine, "quince") == {"blocks"}
    expire(pipeline)
    assert tables_holding(engine, "quince") == set()


def test_a_resend_and_a_reanalysis_store_nothing_more(pipeline, engine):
    spans = conversation("quince", 4)
    pipeline.send(*spans)
    shown, size = texts_shown(pipeline), content_bytes(engine)
    pipeline.send(*spans)
    with engine.begin() as connection:
        enqueue(connection, [each.trace_id.hex() for each in spans])
    assert (texts_shown(pipeline), content_bytes(engine)) == (shown, size)
