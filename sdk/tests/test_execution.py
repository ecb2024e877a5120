import asyncio
import json
import threading
import time
from contextvars import ContextVar
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from email.message import Message
from email.utils import format_datetime
from urllib.error import HTTPError, URLError

import httpx
import pytest
import requests

from toolwatch_sdk import ToolError


@pytest.fixture(params=["run", "arun"])
def run(request, tools):
    return tools.run if request.param == "run" else lambda *call: asyncio.run(tools.arun(*call))


@pytest.fixture(params=["plain", "async"])
def add(request, tools):
    """Add a tool named `work` that gives each answer in turn, raising those that are exceptions."""

    def add(*answers, **options):
        calls = []

        def plain():
            calls.append(answers[min(len(calls), len(answers) - 1)])
            if isinstance(calls[-1], BaseException):
                raise calls[-1]
            return calls[-1]

        async def awaited():
            return plain()

        tools.tool(plain if request.param == "plain" else awaited, name="work", **options)
        return calls

    return add


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The pauses between attempts, which are noted and not taken. Servers of other tests go on sleeping."""
    noted, other_threads = [], set(threading.enumerate()) - {threading.current_thread()}

    def shortened(sleep):
        def note_and_skip(seconds):
            if threading.current_thread() in other_threads:
                return sleep(seconds)
            noted.append(seconds)
            return sleep(0)

        return note_and_skip

    monkeypatch.setattr(time, "sleep", shortened(time.sleep))
    monkeypatch.setattr(asyncio, "sleep", shortened(asyncio.sleep))
    return noted


def http_error(status, **headers):
    response = httpx.Response(status, headers={name.replace("_", "-"): value for name, value in headers.items()})
    return httpx.HTTPStatusError("secret", request=httpx.Request("GET", "http://example.invalid"), response=response)


def requests_error(status):
    response = requests.Response()
    response.status_code = status
    return requests.HTTPError(response=response)


def test_a_tool_error_reaches_the_model(add, run):
    add(ToolError("Oak is taken.", code="room_taken", suggestion="Offer Pine."))
    assert run("work") == {
        "success": False,
        "error": {"code": "room_taken", "message": "Oak is taken.", "details": []},
        "retriable": False,
        "suggestion": "Offer Pine.",
    }


@pytest.mark.parametrize(
    "error", [KeyError("secret"), SystemExit("secret"), StopIteration("secret"), asyncio.CancelledError("secret")]
)
def test_any_other_exception_goes_to_the_log_alone(add, run, caplog, error):
    add(error)
    result = run("work")
    assert (result["error"]["code"], result["retriable"]) == ("internal_error", False)
    assert "secret" not in json.dumps(result)
    assert type(error).__name__ in caplog.text


def test_results_are_plain_json(add, run):
    add({"day": date(2027, 4, 3), "sum": Decimal("1.10"), "ratio": float("nan"), "raw": b"\xff", "lock": object()})
    assert run("work")["data"] == {"day": "2027-04-03", "sum": "1.10", "ratio": None, "raw": "_w==", "lock": "<object>"}


def test_a_result_with_no_json_form_is_not_worth_a_retry(add, run):
    loop = []
    loop.append(loop)
    add(loop)
    result = run("work")
    assert (result["error"]["code"], result["retriable"]) == ("unreadable_result", False)


@pytest.mark.parametrize(
    "error",
    [
        ConnectionResetError(),
        TimeoutError(),
        httpx.ConnectError("down"),
        httpx.ReadTimeout("slow"),
        requests.ConnectionError(),
        requests_error(503),
        URLError(ConnectionRefusedError()),
        HTTPError("", 502, "", Message(), None),
        ToolError("Busy.", retriable=True),
    ],
)
def test_a_safe_tool_is_tried_again_after_a_transient_error(add, run, error):
    add(error, error, "done", safe_to_repeat=True)
    assert run("work") == {"success": True, "data": "done"}


def test_pauses_double_and_attempts_end(add, run, pauses):
    calls = add(http_error(503), safe_to_repeat=True, attempts=4)
    result = run("work")
    assert (len(calls), result["error"]["code"], result["retriable"]) == (4, "unavailable", True)
    assert pauses == pytest.approx([0.3, 0.55, 1.05], abs=0.051)


@pytest.mark.parametrize("error", [http_error(404), ValueError(), ToolError("No.", fields={"room": "is taken"})])
def test_a_lasting_error_is_not_retried(add, run, error):
    calls = add(error, "done", safe_to_repeat=True)
    assert (run("work")["success"], len(calls)) == (False, 1)


@pytest.mark.parametrize(
    ("error", "retriable"), [(TimeoutError(), False), (ConnectionResetError(), False), (http_error(429), True)]
)
def test_other_tools_run_once_and_are_retriable_only_if_nothing_happened(add, run, error, retriable):
    calls = add(error, "done")
    assert (run("work")["retriable"], len(calls)) == (retriable, 1)


def test_retry_after_is_honoured_as_seconds_or_a_date(add, run, pauses):
    later = format_datetime(datetime.now(UTC) + timedelta(seconds=500), usegmt=True)
    add(http_error(429, Retry_After="7"), http_error(503, Retry_After=later), "done", safe_to_repeat=True, timeout=900)
    assert run("work")["success"]
    assert pauses == [7, pytest.approx(480, abs=20)]


def test_a_retry_after_past_the_timeout_is_passed_to_the_model(add, run, pauses):
    add(http_error(429, Retry_After="3600"), "done", safe_to_repeat=True)
    assert (run("work")["suggestion"], pauses) == ("Try again in 3600 seconds.", [])


@pytest.mark.parametrize("safe", [False, True])
def test_a_stuck_plain_tool_times_out(tools, run, safe):
    release = threading.Event()
    tools.tool(lambda: release.wait(), name="work", timeout=0.02, safe_to_repeat=safe)
    result = run("work")
    release.set()
    assert (result["error"]["code"], result["retriable"]) == ("timeout", safe)


def test_a_stuck_async_tool_is_cancelled(tools, run):
    cancelled = threading.Event()

    @tools.tool(timeout=0.05)
    async def work():
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    result = run("work")
    assert (result["error"]["code"], result["retriable"]) == ("timeout", False)
    assert cancelled.wait(30)


def test_the_callers_cancellation_goes_through(tools, exporter):
    async def cancel_it():
        started = asyncio.Event()

        @tools.tool
        async def work():
            started.set()
            await asyncio.Event().wait()

        call = asyncio.create_task(tools.arun("work"))
        await started.wait()
        call.cancel()
        await call

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel_it())
    assert not exporter.get_finished_spans()[0].status.is_ok


def test_plain_tools_run_side_by_side_under_asyncio(tools):
    everyone = threading.Barrier(40)
    tools.tool(lambda: everyone.wait(30), name="meet", timeout=60)

    async def gather():
        return await asyncio.gather(*(tools.arun("meet") for _ in range(40)))

    assert sorted(result["data"] for result in asyncio.run(gather())) == list(range(40))


def test_a_tool_sees_the_callers_context(tools, run):
    tenant = ContextVar("tenant")
    tenant.set("acme")
    tools.tool(lambda: tenant.get(), name="whose")
    assert run("whose")["data"] == "acme"


def test_without_a_timeout_a_tool_stays_in_the_callers_thread(tools, run):
    tools.tool(lambda: threading.get_ident(), name="where", timeout=None)
    assert run("where")["data"] == threading.get_ident()
