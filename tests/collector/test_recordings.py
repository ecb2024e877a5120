import random
from types import SimpleNamespace

import pytest
from sqlalchemy import func, select

from tests.support.recordings import STACKS, expected, requests_of
from tests.support.telemetry import Pipeline
from toolwatch.collector.otlp.decoding import records_of
from toolwatch.core.calls.rollup_tables import ROLLUPS
from toolwatch.core.calls.rollups import recount
from toolwatch.core.calls.rows import load_traces
from toolwatch.core.db.engine import engine_for
from toolwatch.core.jsontext import parse_or_text
from toolwatch.core.settings import Settings

BARE_SERVERS = {"fastmcp-server", "fastmcp-server-legacy"}
WITHOUT_MODELS = {"crewai-openinference", "haystack-otel"}
WITHOUT_SESSIONS = BARE_SERVERS | {"ms-agent-framework", "litellm-otel"}


def stored_traces(pipeline):
    trace_ids = list({call.trace_id for call in pipeline.calls()})
    with pipeline.engine.connect() as connection:
        return load_traces(connection, trace_ids)


@pytest.fixture(scope="module")
def recorded(new_database):
    settings = Settings(database_url=new_database())
    pipeline = Pipeline(engine_for(settings.database_url), settings)
    for stack in STACKS:
        for signal, request in requests_of(stack):
            assert pipeline.receiver.receive(signal, request).rejected.count == 0
    yield SimpleNamespace(calls=pipeline.calls(), traces=stored_traces(pipeline), refusals=pipeline.counted("refusals"))
    pipeline.engine.dispose()


@pytest.mark.parametrize("stack", STACKS)
def test_every_call_of_a_stack_is_right(recorded, stack):
    recording = expected(stack)
    calls = [call for call in recorded.calls if call.service == stack and call.tool != "final_answer"]
    if recording["unrecorded_calls"]:
        calls = [call for call in calls if call.call_id or call.arguments]
    assert len(calls) == len(recording["calls"])
    for wanted, call, following in zip(recording["calls"], calls, [*calls[1:], None], strict=True):
        found = {
            "call_id": call.call_id,
            "tool": call.tool,
            "arguments": call.arguments and parse_or_text(call.arguments),
            "outcome": call.outcome,
            "invalid_parameters": sorted({error.parameter for error in call.errors}),
            "replaced": call.replaced_by is not None and (call.replaced_by == following.id or "by another"),
            "suspect_parameters": call.suspect_parameters,
        }
        known = [key for key, value in wanted.items() if value is not None and key != "scenario"]
        assert {key: found[key] for key in known} == {key: wanted[key] for key in known}
    sessions = {(wanted["scenario"], call.conversation) for wanted, call in zip(recording["calls"], calls, strict=True)}
    if stack not in WITHOUT_SESSIONS:
        assert len(sessions) == len({scenario for scenario, _ in sessions}) == len({session for _, session in sessions})


def test_sessions_models_and_the_users_words_are_kept_where_sent(recorded):
    def lacking(is_missing):
        return {call.service for call in recorded.calls if is_missing(call)}

    assert lacking(lambda call: call.conversation is None) == WITHOUT_SESSIONS
    assert lacking(lambda call: "scripted-1" not in (call.model or "")) == BARE_SERVERS | WITHOUT_MODELS
    assert lacking(lambda call: "user_text" in call.gaps) == BARE_SERVERS | {"pydantic-ai-no-content"}
    assert recorded.refusals == {}


def test_a_conversation_reads_once_and_in_order(recorded):
    for trace in recorded.traces.values():
        if trace.calls[0].conversation == "wrong-tool" and trace.calls[0].service != "pydantic-ai-no-content":
            roles = [message.role for message in trace.messages if message.role != "system"]
            assert roles[:5] == ["user", "call", "result", "call", "result"] or trace.calls[0].tool != "fetch_user"
            assert roles.count("user") == 1, trace.calls[0].service


def request_of(signal, records):
    scopes, key = ("scope_spans", "spans") if signal == "traces" else ("scope_logs", "log_records")
    groups = [
        SimpleNamespace(
            resource=resource, **{scopes: [SimpleNamespace(scope=SimpleNamespace(name=""), **{key: [record]})]}
        )
        for resource, record in records
    ]
    return SimpleNamespace(resource_spans=groups, resource_logs=groups)


def test_order_batching_repeats_and_lateness_change_nothing(recorded, pipeline):
    chance = random.Random(1)
    records = [
        (signal, resource, record)
        for stack in STACKS
        for signal, request in requests_of(stack)
        for resource, _, each in records_of(signal, request)
        for record in each
    ]
    records += chance.sample(records, len(records) // 5)
    chance.shuffle(records)
    seen_ids = set()
    while records:
        size = chance.choice([1, 7, 60, 400])
        batch, records = records[:size], records[size:]
        for signal in ("traces", "logs"):
            pipeline.receiver.receive(
                signal, request_of(signal, [record[1:] for record in batch if record[0] == signal])
            )
        if chance.random() < 0.15:
            seen_ids |= {call.id for call in pipeline.calls()}

    assert stored_traces(pipeline) == recorded.traces
    assert [former for former in seen_ids - {call.id for call in recorded.calls} if not pipeline.find(former)] == []
    with pipeline.engine.connect() as connection:
        for rollup in ROLLUPS:
            columns = [rollup.table.c[name] for name in ("bucket", *rollup.dimensions, *rollup.measures)]
            assert connection.scalar(select(func.count()).select_from(rollup.table))
            for grain in rollup.grains:
                kept = connection.execute(select(*columns).where(rollup.table.c.grain == grain))
                assert sorted(kept) == sorted(connection.execute(recount(rollup, grain)))
