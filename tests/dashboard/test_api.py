import csv
import io
import json
from collections import Counter

import pytest

from tests.support.access import bearer
from toolwatch.core.access import audit
from toolwatch.core.calls import listing

TOOL = {"service": "shop", "tool": "book"}
FILTERS = [
    ({}, lambda call: True),
    ({"model": ""}, lambda call: call.model is None),
    ({"service": "clinic", "outcome": "invalid"}, lambda call: (call.service, call.outcome) == ("clinic", "invalid")),
    ({"accepted": "true"}, lambda call: call.accepted),
    ({"failure": "timeout"}, lambda call: call.failure),
    ({"tool": "(unknown tool)"}, lambda call: call.tool == "boook"),
    ({"replacement": "find"}, lambda call: call.replacement),
    ({"suspect_parameter": "address"}, lambda call: call.values),
    (
        {"parameter": "date", "rule": "format", "recovery": "fixed"},
        lambda call: call.recovery and any(error.rule == "format" for error in call.errors),
    ),
]


def get(client, route, headers=None, **query):
    return client.get(f"/api/v1{route}", params=query, headers=headers).raise_for_status().json()


def every_page(client, **query):
    pages = [get(client, "/calls", **query)]
    while pages[-1]["next"]:
        pages.append(get(client, "/calls", **query, cursor=pages[-1]["next"]))
    return pages


@pytest.mark.parametrize("query, matches", FILTERS, ids=[str(query) for query, _ in FILTERS])
def test_pages_of_calls_the_export_and_the_histogram_agree(varied, query, matches):
    wanted = sorted(call.id for call in varied.calls if matches(call))
    listed = [call for page in every_page(varied, **query, limit=20) for call in page["calls"]]
    exported = varied.get("/api/v1/calls/export", params=query).text.splitlines()
    assert wanted and sorted(call["id"] for call in listed) == wanted
    assert [call["time"] for call in listed] == sorted((call["time"] for call in listed), reverse=True)
    assert {call["id"]: call for call in map(json.loads, exported)} == {call["id"]: call for call in listed}
    assert sum(bucket["calls"] for bucket in get(varied, "/histogram", **query)) == len(wanted)


def test_every_table_of_figures_equals_a_count_of_the_calls(varied):
    outcomes = Counter(call.outcome for call in varied.calls)
    assert get(varied, "/status") == {"calls": 300, "pending": 0, "backlog_age_seconds": 0}
    tables = [[get(varied, "/summary")["counts"]], get(varied, "/tools"), get(varied, "/timeseries", range="7d")]
    for rows in (*tables, get(varied, "/breakdown", by="model")):
        assert {outcome: sum(row[outcome] for row in rows) for outcome in outcomes} == outcomes

    own = [call for call in varied.calls if (call.service, call.tool) == ("shop", "book")]
    rules = Counter(error.rule for call in own for error in call.errors)
    faults = get(varied, "/errors", **TOOL)
    assert {row["rule"]: (row["calls"], row["tool_calls"]) for row in faults} == {
        rule: (n, len(own)) for rule, n in rules.items()
    }
    assert get(varied, "/suspects", **TOOL)[0]["calls"] == sum(bool(call.values) for call in own)
    assert get(varied, "/retries", **TOOL)[0]["wasted_ms"] == sum(call.wasted_ms or 0 for call in own)
    median = sorted(call.duration_ms for call in own)[(len(own) - 1) // 2]
    assert get(varied, "/tool", **TOOL)["latency"][0]["p50"] == pytest.approx(median, rel=0.12)


def test_filters_that_no_rollup_counts_still_list_every_call(varied):
    listed = [
        call["id"] for page in every_page(varied, parameter="date", accepted="false", limit=9) for call in page["calls"]
    ]
    assert sorted(listed) == sorted(call.id for call in varied.calls if call.recovery)


def test_a_search_goes_on_from_where_it_had_to_stop(varied, monkeypatch):
    monkeypatch.setattr(listing, "MOST_SEARCHED", 60)
    pages = every_page(varied, text="BOOOK")
    assert len(pages) == 5 and pages[0]["searched_to"]
    assert sorted(call["id"] for page in pages for call in page["calls"]) == sorted(
        call.id for call in varied.calls if call.tool == "boook"
    )
    assert [call for page in every_page(varied, text="%") for call in page["calls"]] == []


@pytest.mark.parametrize(
    "query, matches",
    [
        ({"outcome": "invalid"}, lambda call: call.outcome == "invalid"),
        ({"service": "shop", "text": "BOOOK"}, lambda call: (call.service, call.tool) == ("shop", "boook")),
        ({"outcome": "invalid", "accepted": "false"}, lambda call: call.outcome == "invalid" and not call.accepted),
        ({"outcome": "ok", "replaced": "true"}, lambda call: call.outcome == "ok" and call.replaced_by),
    ],
)
def test_lists_that_are_read_in_short_steps_miss_nothing(varied, monkeypatch, query, matches):
    monkeypatch.setattr(listing, "MOST_SEARCHED", 30)
    monkeypatch.setattr(listing, "_MOST_SORTED", 5)
    listed = [call["id"] for page in every_page(varied, limit=7, **query) for call in page["calls"]]
    assert listed and sorted(listed) == sorted(call.id for call in varied.calls if matches(call))


def test_any_id_finds_its_calls(varied):
    call = varied.calls[0]
    for text in (call.id, f" {call.trace_id.upper()} "):
        assert [found["id"] for found in get(varied, "/calls/lookup", id=text)["calls"]] == [call.id]
    assert len(get(varied, "/calls/lookup", id=varied.secret)["calls"]) == 100
    assert get(varied, "/calls/lookup", id="nobody")["calls"] == []
    whole = get(varied, f"/calls/{call.id}")
    assert whole["messages"][0]["text"] == varied.secret
    assert whole["trace_url"] == f"https://tracer.example/{call.trace_id}"


@pytest.mark.parametrize(
    "address, status, cause",
    [
        ("/calls?servce=shop", 400, "not a parameter"),
        ("/tools?outcome=ok", 400, "not a parameter"),
        ("/calls?tool=a&tool=b", 400, "only once"),
        ("/calls?tool=%00", 400, "NUL"),
        ("/calls/lookup?id=%00", 400, "NUL"),
        ("/summary?start=99999-01-01", 400, "start should be"),
        ("/calls?cursor=%C3%A9", 400, "cursor"),
        ("/calls?cursor=WyIwMDAxLTAxLTAxVDAwOjAwOjAwWiIsIlx1MDAwMCIsMCwiIl0", 400, "cursor"),
        ("/calls?limit=0", 422, "limit"),
        ("/timeseries?start=1970-01-01&step=300", 400, "too short"),
        ("/histogram?parameter=date", 400, "not counted"),
        ("/tool?tool=book", 400, "both needed"),
        ("/calls/%00", 404, "no such call"),
    ],
)
def test_a_bad_request_is_told_why(varied, address, status, cause):
    answer = varied.get(f"/api/v1{address}")
    assert (answer.status_code, cause in answer.text) == (status, True), answer.text


@pytest.mark.parametrize(
    "period", [{"start": "1970-01-01", "end": "3000-01-01"}, {"end": "1970-01-01"}, {"start": "3000-01-01"}]
)
def test_the_longest_and_the_emptiest_periods_are_answered(varied, period):
    for route in ("/summary", "/timeseries", "/attention", "/calls", "/tool"):
        assert varied.get(f"/api/v1{route}", params=period | TOOL).status_code == 200


def test_a_viewer_gets_figures_and_no_text(varied):
    viewer = bearer(varied.engine, "viewer")
    routes = ["/calls?limit=300", "/calls/export", "/errors", "/attention", "/tool?service=shop&tool=book"]
    for route in (*routes, f"/calls/{varied.calls[0].id}", f"/calls/lookup?id={varied.calls[0].id}"):
        assert varied.secret not in varied.get(f"/api/v1{route}", headers=viewer).raise_for_status().text
    assert get(varied, "/calls", viewer, rule="format")["calls"][0]["errors"][0]["rule"]
    assert get(varied, "/calls/lookup", viewer, id=varied.secret)["calls"] == []
    for route in ("/calls?text=a", "/calls/export?user=a", "/tool/failures?service=shop&tool=book"):
        assert varied.get(f"/api/v1{route}", headers=viewer).status_code == 403


def test_a_download_is_a_file_for_spreadsheets_and_is_audited(varied):
    answer = varied.get("/api/v1/tools?format=csv", headers=bearer(varied.engine, "viewer", "finance"))
    rows = list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))
    assert list(rows[0])[:3] == ["service", "tool", "calls"] and sum(int(row["calls"]) for row in rows) == 300
    assert "attachment" in answer.headers["content-disposition"]
    with varied.engine.connect() as connection:
        entry = audit.entries(connection)[0]
    assert (entry.user, entry.action) == ("token:finance", "export tools")


def test_the_openapi_document_types_filters_and_answers(varied):
    document = get(varied, "/openapi.json")
    calls = document["paths"]["/api/v1/calls"]["get"]
    assert {"range", "service", "rule", "cursor"} <= {parameter["name"] for parameter in calls["parameters"]}
    fields = document["components"]["schemas"]["CallRecord"]["properties"]
    assert list(fields) == list(get(varied, "/calls", limit=1)["calls"][0])
