"""The command, the routes, the labels and the trial, from outside."""

import json
import re
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from typer.testing import CliRunner

from benchmarks import judge_trial
from benchmarks.stand_in_model import Response
from tests.judge.traffic import answer, judge_all, rows
from tests.review.conftest import Reviewer
from tests.review.traffic import booking
from tests.support.calls import make_trace, store
from tests.support.product import Product
from tests.support.transcripts import Called, transcript
from toolwatch.cli.commands.judge import app
from toolwatch.core.access import audit
from toolwatch.core.filters import Filter
from toolwatch.core.judge import service
from toolwatch.core.judge.evidence import load_scores
from toolwatch.core.judge.jobs import judge_new_calls
from toolwatch.core.review.estimates import weighted_items
from toolwatch.core.review.sampling import draw_sample


@pytest.fixture
def command(settings):
    """Runs `toolwatch judge` in this process, and returns its output."""
    given = {name: getattr(settings, name) for name in ("database_url", "judge_model", "judge_url")}
    env = {f"TOOLWATCH_{name.upper()}": value for name, value in given.items()} | {"COLUMNS": "120"}
    return lambda *arguments: CliRunner().invoke(app, arguments, env=env, catch_exceptions=False).output


@pytest.fixture
def labelled(engine, settings):
    """Thirty labelled calls of an hour ago. Ten are wrong, which their arguments give away."""
    time = datetime.now(UTC) - timedelta(hours=1)
    made = (booking(wrong=at < 10, time=time, arguments='{"zqbad": 1}' if at < 10 else "{}") for at in range(30))
    store(engine, made)
    draw_sample(engine, settings, "values", Filter(), size=30, seed=1)
    assert len(Reviewer(engine, "ann").work()) == 30


def test_the_command_gives_the_cost_and_then_judges_up_to_its_limit(engine, command, model):
    store(engine, (make_trace() for _ in range(3)))
    assert "3 requests and about" in command("--dry-run")
    assert (model.requests, rows(engine)) == ([], [])
    assert command("--limit", "2") == "Got 2 verdicts for 2,100 tokens: 2 right, 0 wrong, 0 unclear.\n"
    assert "1 request and about" in command("--dry-run")
    assert command("--service", "bank") == "No matching call awaits a verdict.\n"


def test_a_bad_key_ends_the_real_command_with_one_line(engine, settings, model):
    store(engine, [make_trace()])
    model.reply = lambda request: Response(401, {"error": {"message": "zqkey is wrong"}})
    given = {name: getattr(settings, name) for name in ("database_url", "judge_model", "judge_url")}
    done = Product(settings.data_dir, judge_key="zqkey", **given).attempt("judge")
    line = "toolwatch: the model's endpoint did not accept the key: check TOOLWATCH_JUDGE_KEY (HTTP 401)\n"
    assert (done.returncode, done.stdout, done.stderr) == (1, "", line)


def test_guidance_is_audited_and_reaches_only_its_own_service_and_tool(engine, dashboard, actor, model):
    store(engine, [make_trace(tool="pay"), make_trace(tool="search"), make_trace(tool="pay", service="bank")])
    with httpx.Client(base_url=f"{dashboard}/api/v1", trust_env=False) as api:
        for tool, text in (("", "zqshop"), ("pay", "zqold"), ("pay", "zqpay"), ("search", "zqgone")):
            api.put("/judge/guidance", json={"service": "shop", "tool": tool, "text": text}).raise_for_status()
        for _ in range(2):
            api.delete("/judge/guidance", params={"service": "shop", "tool": "search"}).raise_for_status()
        for bad in ({"service": ""}, {"text": "\x00"}, {"text": "a" * 2001}, {"tool": "a" * 201}):
            assert api.put("/judge/guidance", json={"service": "shop", "text": "a"} | bad).status_code == 400
        assert [each["text"] for each in api.get("/judge/guidance").json()["guidance"]] == ["zqshop", "zqpay"]
        judge_all(actor())
        state = api.get("/judge").json()
        assert (state["on"], state["host"], state["today"]["calls"]) == (True, model.url.removeprefix("http://"), 3)
        assert api.post(f"/judge/calls/{rows(engine)[0].call}").json()["call"]["verdict"] == "right"
    assert sorted(request.question.count("zq") for request in model.requests) == [0, 1, 2]
    with engine.connect() as connection:
        assert sum("judge guidance" in entry.action for entry in audit.entries(connection)) == 6


def test_a_change_of_guidance_is_scored_on_the_labels_and_nothing_is_stored(engine, labelled, command, actor, model):
    def reply(request):
        sees_it = "zqadvice" in request.question and "zqbad" in request.question
        return answer("wrong", "wrong_value") if sees_it else answer()

    def default_row(output):
        return next(line for line in output.splitlines() if line.startswith("0.80")).split()

    model.reply = reply
    assert default_row(command("--evaluate"))[1].startswith("0")
    output = command("--evaluate", "--service", "shop", "--guidance", "zqadvice")
    assert "30 labels, 10 of them wrong" in output
    assert default_row(output)[1].startswith("100")
    assert (rows(engine), service.list_guidance(actor())) == ([], [])


def test_the_threshold_and_the_scores_come_from_this_judges_verdicts_alone(engine, labelled, settings, actor, model):
    model.reply = lambda request: answer(
        "wrong", "wrong_value", confidence=0.95 if "zqbad" in request.question else 0.8
    )
    judge_new_calls(engine, settings.model_copy(update={"judge_daily_calls": 10**6}), datetime.now(UTC))

    def learned(model_name):
        with engine.connect() as connection:
            scores = load_scores(connection, model_name, Filter(), weighted_items(connection, Filter(), "values"))
            threshold = service.threshold(connection, actor(judge_model=model_name).settings)
        return threshold, len(scores.by_item), len(scores.sample)

    assert (learned("small"), learned("large")) == ((0.85, 30, 30), (0.8, 0, 0))
    service.set_guidance(actor(), "shop", "", "Be fair.")
    assert learned("small") == (0.8, 0, 0)


def test_the_trial_scores_answers_through_the_real_judge(tmp_path, monkeypatch, new_database):
    monkeypatch.setattr(judge_trial, "scratch_postgres", lambda: nullcontext(new_database))
    names = ["bad1", "bad2", "good1", "good2"]
    files = {
        "labels": [{"conversation": name, "call_id": "call_1", "wrong": "bad" in name} for name in names],
        "runs": [transcript(f"U: Say {name}.", Called("say", {}), name=name) for name in names],
    }
    for name, lines in files.items():
        (tmp_path / name).write_text("".join(json.dumps(line) + "\n" for line in lines))
    arguments = [str(tmp_path / "labels"), str(tmp_path / "runs"), "--out", str(tmp_path)]
    CliRunner().invoke(judge_trial.app, ["prompts", *arguments, "--calls", "4"], catch_exceptions=False)
    given = {"bad1": answer("wrong", "invented"), "bad2": answer("wrong", "invented", "nothing"), "good1": answer()}
    with (tmp_path / "answers" / "all.jsonl").open("w") as file:
        for path in (tmp_path / "prompts").iterdir():
            for text in (text for name, text in given.items() if name in path.read_text()):
                print(json.dumps({"name": path.stem, "answer": json.loads(text)}), file=file)
    output = CliRunner().invoke(judge_trial.app, ["score", *arguments], catch_exceptions=False).output
    assert "4 calls: 1 unanswered, 1 answers discarded.\n\nall" in output
    assert re.search(r"both from 0.80 \(default\) +caught +1 of 2 .* false alarms +0 of 2", output)
