import gzip
from pathlib import Path

import pytest
from sqlalchemy import insert, select

from tests.support.alerts import Timeline, inbox
from tests.support.bookings import expire, let_pass
from tests.support.calls import make_trace
from tests.support.stored import assert_rollups_equal_a_recount, places_holding
from tests.support.telemetry import answers, asks, chat, execution, new_trace, says, tool, user
from toolwatch.core.calls.content import without_content
from toolwatch.core.calls.rollup_tables import DAY, call_counts, error_counts
from toolwatch.core.calls.rows import driver
from toolwatch.core.calls.tables import counters
from toolwatch.core.db.engine import open_database, reach_database
from toolwatch.core.metrics.tables import metric_series
from toolwatch.core.privacy.name_store import FEWEST_SENDERS, FEWEST_USERS
from toolwatch.core.privacy.names import NameFolder
from toolwatch.core.reports.build import build_report
from toolwatch.core.reports.week import Week
from toolwatch.core.settings import Settings

ADDRESS = "ann.quince@example.com"
CONTENT_TABLES = {"facts", "traces", "calls"}
ROLE = {"enum": ["reader"]}


def turn(name, arguments, answer, tools=None, said="Please do it", **labels):
    trace, call_id = new_trace(), f"call_{new_trace().hex()}"
    more = {"user.id": labels.get("user_id"), "session.id": labels.get("session")}
    history = [user(said), asks((call_id, name, arguments)), answers((call_id, answer))]
    spans = [chat(trace, history[:1], history[1], tools, more), chat(trace, history, says("Sorry"), tools, more)]
    return spans if answer else spans[:1]


def rejection(path):
    return f"1 validation error for Share\n{path}\n  Input should be an integer [type=int_parsing, input_value='x']"


def charted(pipeline, rollup, dimension):
    pipeline.calls()
    table, found = rollup.table, {}
    with pipeline.engine.connect() as connection:
        for name, count in connection.execute(select(table.c[dimension], table.c.calls).where(table.c.grain == DAY)):
            found[name] = found.get(name, 0) + count
    return found


@pytest.mark.parametrize(
    ("roles", "value", "folded"),
    [
        (None, "x", "(undeclared)"),
        ({"type": "object", "additionalProperties": ROLE}, "x", "roles.(undeclared)"),
        ({"type": "object", "patternProperties": {"@": ROLE}}, "x", "roles.(undeclared)"),
        ({"type": "object", "additionalProperties": {"required": ["level"]}}, {"x": 1}, "roles.(undeclared)"),
    ],
)
def test_a_key_that_one_person_sends_is_content(pipeline, roles, value, folded):
    tools = roles and [tool("share", roles=roles)]
    for _ in range(FEWEST_SENDERS + 1):
        pipeline.send(*turn("share", {"roles": {ADDRESS: value}}, rejection(f"roles.{ADDRESS}"), tools, user_id="ann"))
    assert set(charted(pipeline, error_counts, "parameter")) == {folded}
    assert ADDRESS in pipeline.calls()[0].errors[0].parameter
    assert "quince" not in repr(without_content(pipeline.calls()[0]))
    assert places_holding(pipeline.engine, "quince") == CONTENT_TABLES
    let_pass(pipeline.engine, days=2)
    expire(pipeline, retention_days=1)
    assert places_holding(pipeline.engine, "quince") == set()
    assert_rollups_equal_a_recount(pipeline.engine)


def test_without_user_ids_an_address_stays_folded_under_its_parameter(pipeline):
    for _ in range(FEWEST_SENDERS):
        pipeline.send(*turn("share", {"roles": {"quince@example.com": "x"}}, rejection("roles.quince@example.com")))
    assert charted(pipeline, error_counts, "parameter") == {"roles.(undeclared)": FEWEST_SENDERS}


@pytest.mark.parametrize(
    ("enough", "labels_of"),
    [
        (FEWEST_USERS, lambda n: {"user_id": f"user-{n}"}),
        (FEWEST_SENDERS, lambda n: {}),
        (FEWEST_SENDERS, lambda n: {"session": f"chat-{n}"}),
        (FEWEST_SENDERS, lambda n: {"session": "default", "said": f"Weather for day {n}"}),
    ],
    ids=["users", "no ids", "sessions", "one session"],
)
def test_an_ordinary_parameter_comes_to_be_charted_for_its_earlier_calls_too(pipeline, enough, labels_of):
    turns = [turn("weather", {"city": "x"}, rejection("city"), **labels_of(n)) for n in range(enough)]
    pipeline.send(*(span for spans in turns[:-1] for span in spans))
    assert charted(pipeline, error_counts, "parameter") == {"(undeclared)": enough - 1}
    pipeline.send(*turns[-1])
    assert charted(pipeline, error_counts, "parameter") == {"city": enough}
    assert sum(pipeline.counted("validation_errors").values()) == enough
    assert_rollups_equal_a_recount(pipeline.engine)


@pytest.mark.parametrize(
    ("tools", "answer"),
    [([tool("find")], "Error: no such tool"), (None, None), (None, "Error: it went wrong"), (None, "Hm?")],
)
def test_an_invented_tool_name_is_content(pipeline, tools, answer):
    pipeline.send(*turn('find(name="Ann Quince")', {}, answer, tools))
    assert [call.tool for call in pipeline.calls()] == ['find(name="Ann Quince")']
    assert places_holding(pipeline.engine, "Quince") == CONTENT_TABLES
    let_pass(pipeline.engine, days=2)
    expire(pipeline, retention_days=1)
    assert places_holding(pipeline.engine, "Quince") == set()


def test_a_call_is_one_sender_however_many_earlier_traces_see_it(pipeline):
    for _ in range(FEWEST_SENDERS // 2):
        for _ in range(4):
            pipeline.send(execution(new_trace(), "ping", {"city": "x"}, "pong"))
        pipeline.send(execution(new_trace(), "weather", {"city": "x"}, None, error=rejection("city")))
    assert charted(pipeline, error_counts, "parameter") == {"(undeclared)": FEWEST_SENDERS // 2}


def test_a_tool_is_real_once_it_has_run(pipeline):
    pipeline.send(*turn("weather", {"city": "Rome"}, None, user_id="ann"))
    assert charted(pipeline, call_counts, "tool") == {"(unknown tool)": 1}
    pipeline.send(execution(new_trace(), "weather", {"city": "Oslo"}, more={"user.id": "bob"}))
    assert charted(pipeline, call_counts, "tool") == {"weather": 2}


def test_upgrading_folds_the_names_that_the_first_release_counted(new_database):
    settings = Settings(database_url=new_database(empty=True))
    leaked = [
        ("validation_errors", ["shop", "share", f"roles.{ADDRESS}", "type"]),
        ("validation_errors", ["shop", "share", "quince", "type"]),
        ("calls", ["shop", 'find(name="quince")', "error"]),
    ]
    with reach_database(settings) as engine, engine.begin() as connection:
        dump = Path(__file__).parents[1] / "formats" / "0001.sql.gz"
        driver(connection).execute(gzip.decompress(dump.read_bytes()))
    with reach_database(settings) as engine, engine.begin() as connection:
        before = {
            tuple(labels): value for labels, value in connection.execute(select(counters.c.labels, counters.c.value))
        }
        for name, labels in leaked:
            connection.execute(insert(counters).values(name=name, labels=labels, value=2))
            connection.execute(insert(metric_series).values(name=name, labels=labels))
    with open_database(settings) as engine:
        assert places_holding(engine, "quince") == set()
        with engine.connect() as connection:
            after = {
                tuple(labels): value
                for labels, value in connection.execute(select(counters.c.labels, counters.c.value))
            }
    assert sum(after.values()) == sum(before.values()) + 2 * len(leaked)
    # Without a schema, a nested key cannot be told from a key of a map.
    assert before.keys() - after.keys() == {("openai-otel-logs", "create_invoice", "lines[].quantity", "minimum")}


def test_notifications_and_reports_get_the_folded_name(pipeline):
    engine, settings = pipeline.engine, pipeline.settings
    tools = [tool("share", roles={"type": "object", "additionalProperties": ROLE})]
    for _ in range(60):
        pipeline.send(*turn("share", {"roles": {ADDRESS: "x"}}, rejection(f"roles.{ADDRESS}"), tools, user_id="ann"))
    last = pipeline.calls()[-1].time
    with inbox() as webhook:
        settings.notify_urls = [f"json://{webhook.address}/"]
        timeline = Timeline(engine, settings, zero=last)
        timeline.history(failing=0, tool="share")
        timeline.check(5, 10)
    report = build_report(engine, settings, Week.holding(last, settings.time_zone), None, last)
    for told in (str(webhook.taken), repr(report)):
        assert "roles.(undeclared)" in told
        assert "quince" not in told


def test_a_traces_messages_are_not_read_again_for_each_of_its_calls(engine):
    class Messages(list):
        readings = 0

        def __iter__(self):
            self.readings += 1
            return super().__iter__()

    trace = make_trace(tool="poll", outcome="unknown")
    trace.calls, trace.messages = trace.calls * 50, Messages(trace.messages)
    NameFolder(engine).fold([trace])
    assert trace.calls[0].rare_tool
    assert trace.messages.readings == 1
