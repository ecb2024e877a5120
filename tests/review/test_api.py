import csv
import io
import json

from tests.review.traffic import SAID, booking, followed
from tests.support.access import bearer
from tests.support.calls import store
from tests.support.telemetry import Pipeline, answers, asks, chat, new_trace, says, tool, user
from toolwatch.core.access import audit
from toolwatch.core.review.store import expected_pairs

DESK = {"desk": "a-program"}


def test_from_telemetry_to_a_regression_case(engine, settings, api):
    pipeline, trace = Pipeline(engine, settings), new_trace()
    tools = [tool("book", minutes="integer")]
    history = [user("Book a room for 1h30."), asks(("c1", "book", {"minutes": 30})), answers(("c1", "booked"))]
    pipeline.send(chat(trace, history[:1], history[1], tools), chat(trace, history, says("Done."), tools))
    (call,) = pipeline.calls()

    (item,) = api.post("/next", json=DESK).json()["items"]
    assert (item["call"]["id"], item["flagged"]) == (call.id, True)
    note = "=1+1 \x00 password: hunter2-Secret99"
    label = {"label": "wrong", "rows": [0], "right_values": {0: "90"}, "note": note, "token": "sent-twice"}
    assert [api.post(f"/items/{item['id']}/labels", json=label).status_code for _ in range(2)] == [204, 204]
    assert len(api.get(f"/items/{item['id']}").json()["labels"]) == 1

    case = json.loads(api.get("/labels/export").text)
    assert case["right_values"] == [{"row": 0, "parameter": "minutes", "value": "90"}]
    assert (case["arguments"], case["chance"], case["final"]) == ({"minutes": 30}, 1, True)
    assert case["messages"][0]["text"] == "Book a room for 1h30."
    assert list(case["schema"]["parameters"]["properties"]) == ["minutes"]
    (row,) = csv.DictReader(io.StringIO(api.get("/labels/export?format=csv").content.decode("utf-8-sig")))
    assert row["note"].startswith("'=1+1 \ufffd password: [masked ")
    assert list(row) == list(case)
    assert api.get("/results").json()["wrong"] == {"rate": None, "labels": 1, "wrong": 1, "unclear": 0, "calls": 1}


def test_lists_are_paged_and_bad_requests_name_their_cause(engine, api):
    store(engine, [booking() for _ in range(3)])
    assert api.post("/samples?tool=book", json={"seed": 5}).json()["items"] == 3
    ids = [item["id"] for item in api.post("/next", json=DESK | {"count": 3}).json()["items"]]
    for item in ids:
        api.post(f"/items/{item}/labels", json={"label": "correct"})
    first = api.get("/items?limit=2").json()
    rest = api.get(f"/items?limit=2&cursor={first['next']}").json()
    assert ([item["id"] for item in first["items"] + rest["items"]], rest["next"]) == (ids[::-1], None)
    assert api.get("/samples").json()["samples"][0]["labelled"] == 3

    labels = f"/items/{ids[0]}/labels"
    for path, body, status, cause in [
        (labels, {"label": "wrong", "rows": [3]}, 400, "this item has 3"),
        (labels, {"label": "correct", "rows": [0]}, 400, "only a wrong call"),
        (labels, {"label": "wrong", "right_values": {1: "x"}}, 400, "one of the wrong rows"),
        (labels, {"label": "correct", "settles": True}, 400, "two labels"),
        (labels, {"label": "fine"}, 422, "label"),
        ("/items/999/labels", {"label": "correct"}, 404, "no review item"),
        ("/items", {"call": "\x00"}, 400, "no such call"),
        ("/samples?tool=other", {}, 400, "nothing to draw"),
        ("/samples?outcome=ok", {}, 400, "outcome"),
        ("/samples", {"size": 10**6}, 422, "size"),
    ]:
        response = api.post(path, json=body)
        assert (response.status_code, cause in response.text) == (status, True), response.text


def test_roles_and_expected_pairs(engine, api, reviewer):
    store(engine, [followed(booking(), "reserve", replaced=True) for _ in range(3)])
    api.post("/samples", json={"queue": "retries"})
    item = reviewer().work(worklist="retries")[0]
    viewer, labeller = bearer(engine, "viewer"), bearer(engine, "reviewer")
    for path in ("/results?queue=retries", "/pairs", "/samples", "/queues"):
        assert SAID[2:12] not in api.get(path, headers=viewer).raise_for_status().text
    for path, body in {
        "/items": {"call": item.call},
        f"/items/{item.id}/labels": {"label": "wrong"},
        "/next": DESK,
        "/screens?zone=UTC": DESK,
        "/samples": {},
    }.items():
        assert api.post(path, json=body, headers=viewer).status_code == 403
    for path in ("/items", f"/items/{item.id}", "/labels/export"):
        assert [api.get(path, headers=who).status_code for who in (viewer, labeller)] == [403, 200]

    pair = {"service": "shop", "tool": "book", "replacement": "reserve", "expected": True}
    assert [api.put("/pairs", json=pair, headers=who).status_code for who in (labeller, {})] == [403, 204]
    assert api.get("/pairs").json() == [pair | {"confirmed": 0, "rejected": 3}]
    with engine.connect() as connection:
        assert expected_pairs(connection) == {("shop", "book", "reserve")}
        assert [entry.action for entry in audit.entries(connection)][:2] == ["mark pair as expected", "export labels"]
    api.put("/pairs", json=pair | {"expected": False})
    assert not api.get("/pairs").json()[0]["expected"]
