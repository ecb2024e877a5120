import socket
from datetime import UTC, date, datetime
from random import Random

import pytest

from tests.support.product import Product, http
from tests.support.servers import wait_until
from toolwatch.cli.demo import send_history
from toolwatch.cli.demo.agents.scheduler import SCHEDULER
from toolwatch.cli.demo.script import SMALL_MODEL, Script, Speech


def await_history(demo):
    wait_until(lambda: "The demo is ready" in demo.log or "Traceback" in demo.log or "ERROR" in demo.log, 120)
    assert "The demo is ready" in demo.log


def test_the_demo_keeps_to_itself_and_starts_afresh(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as real_things:
        address = f"127.0.0.1:{real_things.getsockname()[1]}"
        demo = Product(
            tmp_path,
            database_url=f"postgresql://{address}/real",
            notify_urls=f"json://{address}",
            alertmanager_urls=f"http://{address}",
            keep_content=False,
            require_ingest_token=True,
            workers=1,
        )
        demo.env |= {"OTEL_SDK_DISABLED": "true", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"http://{address}"}
        demo.env |= {"HTTP_PROXY": f"http://{address}"}

        with demo.running("demo", "--scale", "0.04"):
            await_history(demo)
            first = demo.status()["calls"]
            assert http.get(f"{demo.url}/api/v1/calls").json()["calls"][0]["arguments"]
            assert "task_success" in http.get(f"{demo.url}/api/v1/scores/names").text
            # The example labels follow the script, so they reject none of its mistakes.
            assert '"rejected":"' not in http.get(f"{demo.url}/api/v1/calls/export").text
            assert demo.post(b"").status_code == 401

            rival = Product(tmp_path).attempt("demo")
            assert "a demo is already running" in rival.stderr
            assert demo.status()["calls"] >= first > 400
        with demo.running("demo", "--scale", "0.01"):
            wait_until(lambda: demo.status()["calls"], 120)
            assert demo.status()["calls"] < first / 2

        real_things.setblocking(False)
        with pytest.raises(BlockingIOError):
            real_things.accept()
    assert [path.name for path in tmp_path.iterdir()] == ["example-data"]


def test_a_booking_with_a_wrong_day_has_no_second_mistake():
    random, wrong_days = Random(1), []
    for _ in range(5000):
        script = Script(random, date(2026, 11, 18), SMALL_MODEL, changed=False)
        script.weighted(SCHEDULER.scenes)(script)
        calls = [call for step in script.steps if not isinstance(step, Speech) for call in step]
        wrong_days += [call for call in calls if call.wrong == "date"]
    assert len(wrong_days) > 100
    assert all(call.arguments["duration"] == f"{call.answer['duration_minutes']} minutes" for call in wrong_days)


def test_toolwatch_finds_what_really_happened(new_database, tmp_path):
    with Product(tmp_path, database_url=new_database(), date_order="dmy", workers=1).running() as product:
        truth = send_history(product.otlp_url, datetime(2026, 11, 18, 14, tzinfo=UTC), scale=0.06)
        product.settle()
        calls = product.export()

    found = {
        call["call_id"]: (call["outcome"], call["accepted"], {error["parameter"] for error in call["errors"]})
        for call in calls
    }
    assert len(calls) == len(truth)
    assert found == {id: (call.outcome, call.accepted, {call.invalid} - {None}) for id, call in truth.items()}

    replaced = {call["call_id"] for call in calls if call["replaced_by"]}
    assert replaced == {id for id, call in truth.items() if call.replaced}
    assert {truth[id].tool for id in replaced} >= {"fetch_user", "search_help"}

    deserve_a_flag = {id for id, call in truth.items() if call.wrong or call.flag}
    assert [call["flags"] for call in calls if call["flags"] and call["call_id"] not in deserve_a_flag] == []

    suspect = {
        (call["call_id"], value["parameter"])
        for call in calls
        for value in call["values"]
        if value["verdict"] not in ("match", "unchecked")
    }
    wrong = {(id, call.wrong) for id, call in truth.items() if call.wrong}
    assert len(suspect & wrong) / len(suspect | wrong) > 0.75
