import json
from datetime import timedelta

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.access import bearer, make_account
from tests.support.schema_traffic import LOOSE, MONDAY, calls, send, tool
from toolwatch.core.access import audit
from toolwatch.core.reports.archive import publish
from toolwatch.core.schemas.edits import as_json
from toolwatch.core.schemas.inspection import refresh_inspections

STATUS = tool("orders/search", status={"enum": ["open"]})


@pytest.fixture
def stored(engine, settings):
    send(engine, calls(STATUS, {"status": "open"}, 20), calls(STATUS, {"status": "mislaid"}, 6), calls(LOOSE, {}))
    refresh_inspections(engine, MONDAY)
    publish(engine, settings, MONDAY + timedelta(days=8))


def test_an_author_goes_from_the_report_to_a_fix_and_replays_it(stored, dashboard, page):
    expect.set_options(timeout=30_000)
    page.goto(f"{dashboard}/reports")
    page.frame_locator("iframe").locator(".advice a", has_text="orders/search").first.click()
    page.get_by_role("button", name="Replay this fix").click()
    result = page.locator("#replay-result")
    expect(result).to_contain_text("Of 26 calls, it would newly reject none and newly accept 6.")
    assert "mislaid" in page.locator("textarea").input_value()

    page.locator("textarea").fill('{"name": ')
    page.get_by_role("button", name="Replay", exact=True).click()
    expect(result).to_contain_text("not JSON at line 1")

    page.locator(".sidebar").get_by_text("Schemas").click()
    page.get_by_role("row").filter(has_text="2 errors").get_by_role("link", name="book_meeting").click()
    expect(page.get_by_text("bare-duration")).to_be_visible()


def test_the_api_gives_what_the_pages_show_and_viewers_no_values(stored, engine, dashboard):
    make_account(engine, "ada", "admin")
    viewer, reviewer = (
        httpx.Client(base_url=f"{dashboard}/api/v1", headers=bearer(engine, role), trust_env=False, timeout=60)
        for role in ("viewer", "reviewer")
    )
    finding = reviewer.get("/schemas/orders/search").json()["traffic"]["findings"][0]
    assert (finding["calls"], finding["examples"][0]["text"]) == (6, '"mislaid"')
    edited = json.dumps(finding["fix"]["definition"])
    assert reviewer.post("/replay", content=edited).json()["tools"][0]["newly_accepted"] == 6
    assert viewer.post("/replay", content=edited).status_code == 403
    for path in ("/schemas", "/schemas/orders/search", "/reports/2026-W10"):
        answer = viewer.get(path)
        assert finding["summary"] in answer.text
        assert "mislaid" not in answer.text

    assert [report["week"] for report in viewer.get("/reports").json()["reports"]] == ["2026-W10"]
    assert "attachment" in viewer.get("/reports/2026-W10?download=true").headers["content-disposition"]
    with engine.connect() as connection:
        assert [entry.action for entry in audit.entries(connection)].count("export report") == 1
    problems = viewer.post("/lint", params={"provider": "openai"}, json=as_json(LOOSE)).json()["problems"]
    assert {"bare-date", "strict-optional"} <= {problem["rule"] for problem in problems}
    refused = {"/schemas/absent": 404, "/reports/2026-W99": 400, "/schemas?servce=a": 400}
    assert {path: viewer.get(path).status_code for path in refused} == refused
    assert "Detail" in viewer.get("/openapi.json").json()["components"]["schemas"]
