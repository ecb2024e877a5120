import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from tests.support.bookings import booking, review_all
from tests.support.product import http
from tests.support.servers import wait_until
from tests.support.stored import assert_rollups_equal_a_recount, tables_holding
from tests.support.telemetry import answers, asks, chat, execution, new_trace, says, user
from toolwatch.collector import analysis
from toolwatch.core.access.tokens import create_token
from toolwatch.core.privacy import erasing


def erase(pipeline, **subject):
    return erasing.erase(pipeline.engine, *erasing.subject_of(subject.get("conversation"), subject.get("user")), by="t")


@pytest.mark.parametrize("subject", [{"conversation": "chat-of-ann" * 30}, {"user": "ann@example.com"}], ids=list)
def test_nothing_is_left_and_a_resend_does_not_bring_it_back(pipeline, subject):
    engine, spans = pipeline.engine, booking("quince", "chat-of-ann" * 30, "ann@example.com")
    pipeline.send(*spans, *booking("medlar", "chat-of-bob", "bob"))
    others = [call for call in pipeline.calls() if call.user_id == "bob"]
    review_all(engine, pipeline.settings)
    assert "review_items" in tables_holding(engine, "quince")

    extent = erase(pipeline, **subject)
    assert (extent.traces, extent.calls, extent.review_items > 0) == (1, 2, True)
    for resent in ([], spans, [execution(spans[0].trace_id, "book", {"title": "quince"})]):
        pipeline.send(*resent)
        assert pipeline.calls() == others
        for words in ("quince", "chat-of-ann", "ann@example.com", spans[0].trace_id.hex()):
            assert tables_holding(engine, words) == set()
    assert "review_items" in tables_holding(engine, "medlar")
    assert_rollups_equal_a_recount(engine)


def test_what_waits_in_the_queue_is_dropped(pipeline):
    pipeline.send(*booking("quince", "ann"))
    assert erase(pipeline, conversation="ann").pending == 1
    assert pipeline.calls() == []
    assert tables_holding(pipeline.engine, "quince") == set()


def test_what_a_worker_is_storing_at_that_moment_is_erased(pipeline, monkeypatch):
    pipeline.send(*booking("quince", "ann"))
    checked, go_on, store = threading.Event(), threading.Event(), analysis.replace_traces

    def paused(*arguments):
        checked.set()
        go_on.wait(60)
        store(*arguments)

    def waits_for_a_lock():
        with pipeline.engine.connect() as connection:
            waiting = "select count(*) from pg_stat_activity where wait_event = 'advisory' and datname = :name"
            return connection.scalar(text(waiting), {"name": pipeline.engine.url.database})

    monkeypatch.setattr(analysis, "replace_traces", paused)
    with ThreadPoolExecutor() as pool:
        pool.submit(pipeline.calls)
        checked.wait(60)
        erasure = pool.submit(erase, pipeline, conversation="ann")
        wait_until(lambda: erasure.done() or waits_for_a_lock())
        go_on.set()
    assert erasure.result().calls == 2
    assert tables_holding(pipeline.engine, "quince") == set()


def test_unlabelled_traces_of_the_same_turn_go_too(pipeline):
    first, second = (f"call_{new_trace().hex()}" for _ in range(2))
    history = [user("Find quince"), asks((first, "find", {})), answers((first, "none")), asks((second, "buy", {}))]
    pipeline.send(
        chat(new_trace(), history[:1], history[1]),
        chat(new_trace(), history[:3], history[3], more={"session.id": "ann"}),
        execution(new_trace(), "buy", {"what": "quince"}, call_id=second),
        chat(new_trace(), [*history, answers((second, "done"))], says("Bought")),
    )
    assert len(pipeline.calls()) == 2
    assert erase(pipeline, conversation="ann").traces == 4
    assert pipeline.calls() == []
    assert tables_holding(pipeline.engine, "quince") == set()


def test_other_peoples_calls_on_a_shared_server_stay_and_lose_the_quotes(pipeline):
    people = [("bob", "medlar"), (None, "sloe"), ("ann", "quince"), (None, "damson")]
    pipeline.send(*(execution(new_trace(), "find", {"q": q}, more={"user.id": name}) for name, q in people))
    assert "quince" not in str(pipeline.find(pipeline.calls()[0].id)[1].messages)
    assert erase(pipeline, user="ann").calls == 1
    assert [call.arguments for call in pipeline.calls()] == [f'{{"q": "{q}"}}' for q in ("medlar", "sloe", "damson")]
    assert tables_holding(pipeline.engine, "quince") == set()
    assert_rollups_equal_a_recount(pipeline.engine)


def test_a_user_takes_their_own_conversations_along_but_not_a_shared_one(pipeline):
    turns = [("own", "ann"), ("own", None), ("shared", "ann"), ("shared", "bob"), ("shared", None)]
    pipeline.send(*(span for labels in turns for span in booking("quince", *labels)))
    pipeline.calls()
    erase(pipeline, user="ann")
    assert {(call.conversation, call.user_id) for call in pipeline.calls()} == {("shared", "bob"), ("shared", None)}


def test_the_command_shows_what_will_go_and_asks(pipeline, product):
    pipeline.send(*booking("quince", "ann"))
    declined = product.attempt("erase", "--conversation", "ann", input="n\n")
    assert declined.returncode == 1
    assert "1 trace, 2 calls, 0 review items" in declined.stdout
    assert len(pipeline.calls()) == 2
    assert "Erased 1 trace, 2 calls" in product.run("erase", "--conversation", "ann", input="y\n")
    assert pipeline.calls() == []


def test_the_api_erases_only_for_an_admin_who_confirms(pipeline, dashboard):
    pipeline.send(*booking("quince", "ann"))
    pipeline.calls()
    with pipeline.engine.begin() as connection:
        reviewer = {"authorization": f"Bearer {create_token(connection, 'r', 'reviewer', by='t')}"}
    url, confirmed = f"{dashboard}/api/v1/erase", {"conversation": "ann", "confirm": True}
    assert http.post(url, json=confirmed, headers=reviewer).status_code == 403
    for vague in ({}, {"conversation": ""}, {"conversation": "ann", "user": "ann"}):
        assert http.post(url, json=vague | {"confirm": True}).status_code == 400
    assert http.post(url, json={"conversation": "ann"}).json().items() >= {"calls": 2, "erased": False}.items()
    assert len(pipeline.calls()) == 2
    assert http.post(url, json=confirmed).json().items() >= {"calls": 2, "erased": True}.items()
    assert pipeline.calls() == []
    assert tables_holding(pipeline.engine, "erase conversation") == {"audit_log"}
