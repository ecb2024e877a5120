import csv
import io
import json
from datetime import UTC, datetime, timedelta

import pytest
from typer.testing import CliRunner

from tests.support.calls import make_trace, store
from toolwatch.cli.main import build_app
from toolwatch.core.access import audit
from toolwatch.core.calls.export import CALL_FIELDS, record_of, written
from toolwatch.core.errors import UserError
from toolwatch.core.model import Flag
from toolwatch.core.review.records import LABEL_FIELDS


def exported(form, **fields):
    return b"".join(written([record_of(make_trace(**fields).calls[0])], form, CALL_FIELDS)).decode()


@pytest.mark.parametrize(
    "sent, written_as",
    [
        ('{\n "n": 18446744073709551617,\n "price": 1.10}', '{"n":18446744073709551617,"price":1.10}'),
        (f'{{"n": {"7" * 5000}}}', f'{{"n":{"7" * 5000}}}'),
        ('{"n": 1e999}', '{"n":1e999}'),
        ('{"a": "\\ud83d"}', '{"a":"\ufffd"}'),
        ('{"n": NaN}', '"{\\"n\\": NaN}"'),
        ("{'a': 1}", "\"{'a': 1}\""),
        ('{"a": 1} {"b": 2}', '"{\\"a\\": 1} {\\"b\\": 2}"'),
        ("[" * 100_000, f'"{"[" * 100_000}"'),
        ("", '""'),
        (None, "null"),
    ],
    ids=lambda text: str(text)[:20],
)
def test_arguments_are_the_json_that_was_sent_or_else_its_text(sent, written_as):
    line = exported("jsonl", arguments=sent)
    assert f'"arguments":{written_as},"outcome"' in line
    assert line.count("\n") == 1


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1", "\t1", "\r=1"])
def test_a_spreadsheet_runs_nothing(text):
    [row] = csv.DictReader(io.StringIO(exported("csv", tool=text, arguments=text + "x", duration_ms=1.5), newline=""))
    assert (row["tool"], row["arguments"], row["duration_ms"]) == ("'" + text, f"'{text}x", "1.5")


def test_the_command_writes_oldest_first_and_is_audited(engine, settings):
    def export(*arguments):
        environment = {"TOOLWATCH_DATABASE_URL": settings.database_url}
        return CliRunner().invoke(build_app(), ["export", *arguments], env=environment, catch_exceptions=False).stdout

    now = datetime.now(UTC)
    ages_and_steps = {"third": (0, 2), "first": (3, 9), "second": (0, 1)}
    store(
        engine,
        [make_trace(tool=tool, time=now - timedelta(age), step=step) for tool, (age, step) in ages_and_steps.items()],
    )

    calls = [json.loads(line) for line in export("calls").splitlines()]
    assert [call["tool"] for call in calls] == ["first", "second", "third"]
    assert len(export("calls", "--range", "1d", "--where", "text=THIR").splitlines()) == 1
    assert export("labels", "--format", "csv").strip() == ",".join(LABEL_FIELDS)
    with pytest.raises(UserError, match="NAME=VALUE"):
        export("calls", "--where", "tol=first")
    with engine.connect() as connection:
        entries = audit.entries(connection)
    assert [entry.action for entry in entries] == ["export labels", "export calls", "export calls"]
    assert "THIR" not in entries[1].detail


def test_the_command_filters_by_a_kind_of_flag(engine, settings):
    def export(kind):
        arguments = ["export", "calls", "--flag", kind, "--database-url", settings.database_url]
        return CliRunner().invoke(build_app(), arguments, catch_exceptions=False).stdout

    store(engine, [make_trace(tool="pay", flags=[Flag("duplicate", "", "model", "Paid before.")]), make_trace()])
    assert [json.loads(line)["tool"] for line in export("duplicate").splitlines()] == ["pay"]
    assert export("no_effect") == ""
    with pytest.raises(UserError, match="flag should be one of"):
        export("duplicat")
