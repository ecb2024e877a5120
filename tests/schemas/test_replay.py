import json

import pytest
from typer.testing import CliRunner

from tests.support.schema_traffic import STRING, calls, send, tool
from toolwatch.cli.commands.replay import app
from toolwatch.core.errors import UserError
from toolwatch.core.model import ArgumentError
from toolwatch.core.schemas.edits import as_json
from toolwatch.core.schemas.replay import replay_filter, replay_tools


def limited(low, high):
    return tool(limit={"type": "integer", "minimum": low, "maximum": high}, token=STRING)


OLD, CURRENT, EDITED = limited(0, 1000), limited(1, 50), limited(10, 100)


def replayed(engine, edited, limit=1000, **query):
    with engine.connect() as connection:
        return replay_tools(connection, [edited], replay_filter(query), limit)[0]


def test_only_what_the_edit_changes_counts_as_new(engine):
    refused = {"outcome": "invalid", "errors": [ArgumentError("limit", "semantic", "too few")]}
    send(
        engine,
        calls(OLD, {"limit": 500}, 7),
        calls(OLD, {"limit": 5}, 100, day=-20),
        calls(CURRENT, {"limit": 20}, 10, day=1),
        calls(CURRENT, {"limit": "20"}, 1, day=1),
        calls(CURRENT, {"limit": 5}, 3, day=1),
        calls(CURRENT, {"limit": 6}, 1, day=1, suspect="limit"),
        calls(CURRENT, {"limit": 2}, 2, day=1, **refused),
        calls(CURRENT, {"limit": 80}, 5, day=1),
        calls(CURRENT, {}, 1, day=1, text=None),
        calls(CURRENT, {}, 1, day=1, text='{"limit": ', gaps=["cut"]),
        calls(CURRENT, {}, 1, day=1, text="{}{}", outcome="invalid"),
    )
    result = replayed(engine, EDITED)
    assert (result.replayed, result.skipped, result.limited) == (30, 2, False)
    assert (result.newly_rejected, result.suspect, result.newly_accepted) == (4, 1, 5)
    assert (result.caught_earlier, result.superseded) == (2, 7)
    [reason] = result.rejections
    assert (reason.parameter, reason.rule, reason.calls) == ("limit", "minimum", 4)
    assert {example.arguments for example in reason.examples} == {'{"limit": 5}', '{"limit": 6}'}

    unchanged = replayed(engine, CURRENT, range="all")
    assert (unchanged.replayed, unchanged.newly_rejected, unchanged.newly_accepted) == (130, 0, 0)
    assert replayed(engine, EDITED, limit=5).limited
    assert replayed(engine, EDITED, service="other").replayed == 0


def test_a_masked_value_is_not_blamed_and_a_broken_schema_is_refused(engine):
    send(engine, calls(CURRENT, {"token": "[masked 1a2b3c4d]"}), calls(CURRENT, {"token": "x"}))
    assert replayed(engine, tool(token={"pattern": "^sk-"})).newly_rejected == 1
    with pytest.raises(UserError, match="search cannot be replayed"):
        replayed(engine, tool(token={"type": "text"}))


def test_the_command_fails_a_build_above_its_threshold(engine, settings, tmp_path):
    def run(*flags):
        return CliRunner().invoke(app, [str(file), "--database-url", settings.database_url, *flags])

    file = tmp_path / "edited.json"
    file.write_text(json.dumps([as_json(EDITED), as_json(tool("brand_new"))]))
    assert "holds no calls" in str(run("--max-rejected", "1%").exception)
    send(engine, calls(CURRENT, {"limit": 20}, 48), calls(CURRENT, {"limit": 5}, 2))

    shown = run()
    assert shown.exit_code == 0
    assert "Of 50 calls, it would newly reject 2 (4.0%) and newly accept none." in shown.stdout
    assert '{"limit": 5}' in shown.stdout
    assert [run("--max-rejected", most).exit_code for most in ("4%", "3.9%", "2", "1")] == [0, 1, 0, 1]
    assert "Did you mean 'shop'?" in str(run("--service", "shpo", "--max-rejected", "1").exception)
    assert "takes a share" in str(run("--max-rejected", "0.5").exception)
    quiet = json.loads(run("--max-rejected", "0", "--format", "json", "--no-examples").stdout)
    assert (quiet["failed"], quiet["tools"][0]["rejections"][0]["examples"]) == (["search"], [])
