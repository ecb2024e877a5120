import re
from pathlib import Path

import httpx
from playwright.sync_api import expect

from tests.support.recordings import requests_of
from tests.support.telemetry import execution, new_trace, span, tool
from toolwatch.collector import receiver
from toolwatch.core.db.failures import Failure
from toolwatch.core.setup.refusal_advice import REFUSALS


def test_the_page_and_the_api_name_what_is_missing_and_what_was_refused(pipeline, dashboard, page):
    for stack in ("pydantic-ai", "pydantic-ai-no-content"):
        for signal, request in requests_of(stack):
            pipeline.receiver.receive(signal, request)
    pipeline.send(span(new_trace(), {"http.route": "/"}), span(b"", {}), service="<b>web</b>")
    pipeline.calls()
    pipeline.receiver.save_counts()

    setup = httpx.get(f"{dashboard}/api/v1/setup", trust_env=False, timeout=60).json()
    missing = {each["service"]: {gap["gap"]: gap["calls"] for gap in each["missing"]} for each in setup["services"]}
    assert missing["pydantic-ai"] == {}
    assert missing["pydantic-ai-no-content"] == {"arguments": 20, "result": 20, "user_text": 20}
    assert [(each["service"], each["reason"], each["count"]) for each in setup["refusals"]] == [
        ("<b>web</b>", "span without ids", 1)
    ]

    page.goto(f"{dashboard}/setup?range=all")
    expect(page.locator("tr", has_text="Arguments")).to_contain_text("include_content=True", timeout=30_000)
    expect(page.locator(".card", has_text="follow no convention")).to_contain_text("<b>web</b>")
    expect(page.locator("tr", has_text="Span without ids")).to_contain_text("/v1/traces")


def test_a_definition_registered_by_api_is_used(pipeline, dashboard):
    pipeline.send(execution(new_trace(), "book", {"seats": "two"}))
    pipeline.calls()
    with httpx.Client(base_url=dashboard, trust_env=False, timeout=60) as client:
        assert client.post("/api/v1/definitions", json=[{"title": "no tool"}]).status_code == 400
        answer = client.post("/api/v1/definitions?service=shop", json=[tool("book", seats={"type": "integer"})]).json()
    (call,) = pipeline.calls()
    assert (answer, call.outcome) == ({"versions": {"book": call.version}, "traces_queued": 1}, "invalid")


def test_every_reason_for_a_refusal_has_advice():
    source = "".join(path.read_text() for path in Path(receiver.__file__).parent.rglob("*.py"))
    reasons = set(
        re.findall(
            r'(?:BadData|TooLarge|Unsupported|Unavailable|Unauthenticated|Denied|NotFound)(?:\(|, )\s*"([^"]+)"', source
        )
    )
    reasons |= {*re.findall(r'"refusals", \([^"]*(?:"", )?"([^"]+)"\)', source), *Failure}
    assert {"unknown path", "a check crashed", "a trace could not be analysed"} < reasons
    assert reasons - REFUSALS.keys() == set()


def test_spans_that_were_not_understood_are_named_and_nothing_is_called_complete(pipeline, dashboard, page):
    for signal, request in requests_of("pydantic-ai"):
        pipeline.receiver.receive(signal, request)
    unknown = {"acme.tool.name": "book", "acme.tool.args.ann@example.com": "a private value"}
    pipeline.send(span(new_trace(), unknown), span(new_trace(), unknown), service="pydantic-ai")
    pipeline.calls()
    pipeline.receiver.save_counts()

    with httpx.Client(base_url=dashboard, trust_env=False, timeout=60) as client:
        (service,) = client.get("/api/v1/setup").json()["services"]
        (later,) = client.get("/api/v1/setup?start=2100-01-01T00:00:00Z&end=2100-01-02T00:00:00Z").json()["services"]
    assert service["unread"]["records"] == 2
    assert sorted(service["unread"]["attributes"]) == ["acme.tool.args.(folded)", "acme.tool.name"]
    assert later["unread"] is None

    page.goto(f"{dashboard}/setup?range=all")
    card = page.locator(".card", has_text="Not understood")
    expect(card).to_contain_text("acme.tool.name", timeout=30_000)
    expect(card).not_to_contain_text("every call")
    expect(page.locator(".card", has_text="Connect an agent")).to_contain_text("OTEL_SERVICE_NAME")
    expect(page.locator(".card", has_text="Connect an agent")).not_to_contain_text(".md")
