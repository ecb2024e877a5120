"""Against the real Prometheus, Alertmanager and promtool, on loopback."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import pytest

from tests.support.access import bearer, make_account
from tests.support.alerts import Timeline, inbox
from tests.support.servers import free_port, wait_until
from toolwatch.core.calls.counters import increment
from toolwatch.core.filters import floor_time

EXAMPLES = Path(__file__).parents[2] / "deploy" / "prometheus"


def program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("install prometheus and prometheus-alertmanager")
    return path


def promtool(*arguments, **options):
    done = subprocess.run([program("promtool"), *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def running(path, folder, config, *flags):
    def ready():
        assert process.poll() is None, (folder / "log").read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"http://{address}/-/ready").is_success

    address = f"127.0.0.1:{free_port()}"
    (folder / "config.yml").write_text(json.dumps(config))
    command = [path, f"--config.file={folder}/config.yml", f"--web.listen-address={address}", *flags]
    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stderr=log) as process:
        try:
            wait_until(ready)
            yield f"http://{address}"
        finally:
            process.kill()


def test_promtool_accepts_the_examples_and_they_stay_right_with_replicas():
    promtool("check", "config", EXAMPLES / "prometheus.yml")
    promtool("test", "rules", Path(__file__).with_name("rules_test.yml"))


def test_prometheus_scrapes_with_a_token(engine, dashboard, tmp_path):
    make_account(engine, "ada", "admin")
    headers = bearer(engine, "viewer")
    tool = 'say "hi"\\\n'
    with engine.begin() as connection:
        errors = ("validation_errors", ("shop", tool, "code", "pattern"))
        increment(connection, {("calls", ("shop", tool, "invalid")): 7, errors: 7})
    promtool("check", "metrics", input=httpx.get(f"{dashboard}/metrics", headers=headers).text)

    job = {
        "job_name": "toolwatch",
        "scrape_interval": "2s",
        "authorization": {"credentials": headers["authorization"].split()[1]},
        "static_configs": [{"targets": [dashboard.removeprefix("http://")]}],
    }
    config = {"scrape_configs": [job], "rule_files": [str(EXAMPLES / "rules.yml")]}
    with running(program("prometheus"), tmp_path, config, f"--storage.tsdb.path={tmp_path}/data") as url:
        query = {"query": "toolwatch_calls_total > 0"}
        [found] = wait_until(lambda: httpx.get(f"{url}/api/v1/query", params=query).json()["data"]["result"])
    assert (found["metric"]["tool"], found["metric"]["outcome"], found["value"][1]) == (tool, "invalid", "7")


def test_alertmanager_receives_an_alert_and_its_resolution(engine, settings, tmp_path):
    timeline = Timeline(engine, settings, floor_time(datetime.now(UTC), 300) - timedelta(minutes=15))
    with inbox() as receiver:
        config = {
            "route": {"receiver": "test", "group_wait": "0s", "group_interval": "1s"},
            "receivers": [{"name": "test", "webhook_configs": [{"url": f"http://{receiver.address}/"}]}],
        }
        flags = ("--cluster.listen-address=", f"--storage.path={tmp_path}/data")
        with running(program("prometheus-alertmanager", "alertmanager"), tmp_path, config, *flags) as url:
            settings.alertmanager_urls = [url]
            timeline.incident()
            timeline.check(0)
            wait_until(lambda: receiver.taken)
            timeline.check(2)
            [held] = httpx.get(f"{url}/api/v2/alerts").json()
            assert datetime.fromisoformat(held["endsAt"]) == timeline.at(62)
            timeline.calls(0, 15, 60)
            timeline.check(15)
            wait_until(lambda: len(receiver.taken) == 2)

    fired, resolved = (message["alerts"][0] for message in receiver.taken)
    assert (fired["status"], resolved["status"]) == ("firing", "resolved")
    labels = {"alertname": "ToolwatchToolFailing", "service": "shop", "tool": "track", "severity": "critical"}
    assert fired["labels"] == resolved["labels"] == labels
    assert fired["annotations"]["summary"] == "track in shop: 60.0% of calls fail on code"
    assert "/tools?service=shop&tool=track&parameter=code" in fired["generatorURL"]
