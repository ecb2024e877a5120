"""A secret found anywhere in a conversation is masked everywhere in it."""

from datetime import timedelta
from itertools import permutations

import pytest
from sqlalchemy import event, func, select

from tests.support.stored import tables_holding
from tests.support.telemetry import Pipeline, asks, chat, execution, new_trace, says, tool, user
from toolwatch.collector import masking_writer, stored_masking, stored_traces
from toolwatch.core.privacy.erasing import erase
from toolwatch.core.privacy.masking import Masker
from toolwatch.core.privacy.masking.repeats import Repeats, can_spread, fingerprints_of
from toolwatch.core.privacy.masking_store import forget_old
from toolwatch.core.privacy.masking_tables import secret_fingerprints
from toolwatch.core.review.snapshots import candidates_for
from toolwatch.core.review.store.items import add_items

LOGIN = tool("login", password={"type": "string"})


def within(conversation):
    return {"gen_ai.conversation.id": conversation}


def reveal(secret, conversation="c1", trace=None):
    more = conversation and within(conversation)
    return execution(trace or new_trace(), "login", {"password": secret}, more=more)


def mention(secret, conversation="c1", trace=None):
    history = [user(f"I am ann, log me in with {secret}"), says(f"I will try {secret}.")]
    reply = asks(("1", "find_user", {"name": "ann"}))
    return chat(trace or new_trace(), history, reply, [LOGIN], more=conversation and within(conversation))


def test_any_order_any_replica_analysed_or_not(pipeline, engine, settings):
    replicas = [pipeline, Pipeline(engine, settings), Pipeline(engine, settings)]
    for number, order in enumerate(permutations(range(3))):
        secret, conversation = f"Xk{number}9!vbq", f"c{number}"
        echo = execution(new_trace(), "whoami", {}, {"session": f"ann/{secret}"}, more=within(conversation))
        spans = [reveal(secret, conversation), mention(secret, conversation), echo]
        for replica, index in zip(replicas, order, strict=True):
            replica.send(spans[index])
            if number % 2:
                pipeline.calls()
    assert len(pipeline.calls()) == 18
    assert tables_holding(engine, "9!vbq") == set()


@pytest.mark.parametrize("secret", ["48215", "swordfish", "the spice must flow 42"])
def test_plain_secrets_are_masked_before_and_after(pipeline, secret):
    trace = new_trace()
    for span in (mention(secret, None, trace), reveal(secret, None, trace), mention(secret, None, trace)):
        pipeline.send(span)
    assert pipeline.calls()
    assert tables_holding(pipeline.engine, f"with {secret}") == set()
    assert tables_holding(pipeline.engine, f"try {secret}") == set()


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_trace_may_name_its_conversation_in_another_request(pipeline, order):
    trace = new_trace()
    naming = execution(trace, "whoami", {}, more=within("c1"))
    spans = [reveal("Xk29!vbq", None, trace), naming, mention("Xk29!vbq")]
    for index in order:
        pipeline.send(spans[index])
    assert tables_holding(pipeline.engine, "Xk29!vbq") == set()


def test_a_secret_that_is_found_while_another_request_is_being_stored(pipeline, engine, settings, monkeypatch):
    append = masking_writer.append_facts

    def after_the_other_replica(*arguments):
        monkeypatch.undo()
        Pipeline(engine, settings).send(reveal("Xk29!vbq"))
        append(*arguments)

    monkeypatch.setattr(masking_writer, "append_facts", after_the_other_replica)
    pipeline.send(mention("Xk29!vbq"))
    assert tables_holding(engine, "Xk29!vbq") == set()


@pytest.mark.parametrize("most_loaded", [1, 1500, 10**6])
def test_one_request_masks_several_conversations_each_for_its_own_secret(pipeline, monkeypatch, most_loaded):
    monkeypatch.setattr(stored_masking, "MOST_LOADED_BYTES", most_loaded)
    secrets = {f"c{number}": f"Xk{number}9!vbq" for number in range(4)}
    mentions = [mention(secret, conversation) for conversation, secret in secrets.items() for _ in range(2)]
    pipeline.send(*mentions[::2])
    pipeline.calls()
    pipeline.send(*mentions[1::2], mention("Xk09!vbq", "c1"))
    pipeline.send(*(reveal(secret, conversation) for conversation, secret in secrets.items()))
    assert len(pipeline.calls()) == 13
    assert [secret for secret in secrets.values() if tables_holding(pipeline.engine, secret)] == ["Xk09!vbq"]


def test_each_part_of_a_trace_that_was_continued_is_masked(pipeline, monkeypatch):
    monkeypatch.setattr(stored_traces, "MOST_FACTS", 1)
    trace = new_trace()
    for _ in range(3):
        pipeline.send(*(execution(trace, "note", {"text": "ann/Xk29!vbq"}) for _ in range(2)))
        calls = pipeline.calls()
    assert len({call.trace_id for call in calls}) == 3
    pipeline.send(reveal("Xk29!vbq", None, trace))
    pipeline.calls()
    assert tables_holding(pipeline.engine, "Xk29!vbq") == set()


def test_a_session_id_that_everybody_has_is_no_conversation_and_hinders_no_other(pipeline, monkeypatch):
    monkeypatch.setattr(masking_writer, "MOST_TRACES", 3)
    pipeline.send(*(mention("Xk29!vbq", "default") for _ in range(3)), mention("Zq47!mmp"))
    pipeline.send(reveal("Xk29!vbq", "default"), reveal("Zq47!mmp"))
    assert tables_holding(pipeline.engine, "Xk29!vbq") == {"facts"}
    assert tables_holding(pipeline.engine, "Zq47!mmp") == set()


def test_more_turns_that_repeat_a_secret_take_no_more_statements(pipeline, engine):
    def statements_for(turns, conversation):
        statements = []
        event.listen(engine, "before_cursor_execute", lambda *details: statements.append(details))
        pipeline.send(*(reveal("Xk29!vbq", conversation) for _ in range(turns)))
        return len(statements)

    assert statements_for(30, "c1") == statements_for(1, "c2")


def test_a_copy_under_review_is_masked_too(pipeline, engine):
    pipeline.send(mention("Xk29!vbq"))
    [call] = pipeline.calls()
    with engine.begin() as connection:
        add_items(connection, "values", list(candidates_for(connection, [call.id]).values()))
    assert "review_items" in tables_holding(engine, "Xk29!vbq")
    pipeline.send(reveal("Xk29!vbq"))
    pipeline.calls()
    assert tables_holding(engine, "Xk29!vbq") == set()
    assert "review_items" in tables_holding(engine, "log me in with [masked ")


def test_another_conversation_is_left_alone(pipeline):
    pipeline.send(reveal("Xk29!vbq"), mention("Xk29!vbq", "c2"))
    assert tables_holding(pipeline.engine, "Xk29!vbq") == {"facts"}


def test_fingerprints_go_with_erasure_and_with_age(pipeline, engine):
    def left_after_forgetting(content_lasts):
        with engine.begin() as connection:
            forget_old(connection, content_lasts)
            return connection.scalar(select(func.count()).select_from(secret_fingerprints))

    pipeline.send(reveal("Xk29!vbq"), reveal("Xk29!vbq", "c2"))
    pipeline.calls()
    assert left_after_forgetting(None) == 4
    erase(engine, "conversation", "c1")
    assert left_after_forgetting(None) == 2
    assert left_after_forgetting(timedelta()) == 0


def test_a_users_erasure_takes_the_fingerprints_of_their_conversations(pipeline, engine):
    pipeline.send(reveal("Xk29!vbq"), execution(new_trace(), "whoami", {}, more=within("c1") | {"user.id": "ann"}))
    pipeline.send(reveal("Xk29!vbq", "c2"))
    pipeline.calls()
    erase(engine, "user", "ann")
    with engine.connect() as connection:  # those of the other conversation, and of its trace
        assert connection.scalar(select(func.count()).select_from(secret_fingerprints)) == 2


@pytest.mark.parametrize(
    ("secret", "text"),
    [
        ("1234", "It is 1234."),
        ("password", "I forgot my password."),
        ("4821", "Order 4821, at 4821 Main Street, costs $4821. Call 555-4821 or 148210, room 4821."),
        ("4821", '{"amount": 4821, "seat": "4821"}'),
        ("2024", "We met in 2024, on May 3, 2024."),
        ("sunshine", "Expect sunshine tomorrow, so enjoy the sunshine."),
        ("hunter2", "hunter22 and headhunter2"),
    ],
)
def test_a_short_or_common_secret_blanks_no_ordinary_text(secret, text):
    masker, secrets = Masker(b"key"), list(filter(can_spread, [secret]))
    assert Repeats(masker, secrets, []).mask(text) == text
    assert Repeats(masker, [], fingerprints_of(masker, secrets)).mask(text) == text
