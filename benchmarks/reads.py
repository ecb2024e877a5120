"""How long each way out takes on a database of a given size, while ingest runs."""

import io
import json
import math
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any, TypeVar

import httpx
import psutil
from playwright.sync_api import Page, sync_playwright
from sqlalchemy import Engine

from tests.support.access import bearer
from tests.support.browsers import chromium_path
from tests.support.product import COMMAND, Product
from toolwatch.core.db.scheduler import all_jobs, engine_for_jobs
from toolwatch.core.settings import Settings

from . import addresses
from .addresses import Names
from .dataset import dataset, options_parser
from .ingest import post
from .traffic import MIXED, recorded, transcripts

T = TypeVar("T")

SPANS_A_SECOND = 150  # over ten times the mean of ten million calls a month
_LONGEST_RUN_SECONDS = 400
_DRAWN = """() => document.querySelector('#page .bar, #page h1')
    && !document.querySelector('[data-dash-is-loading]')
    && (location.pathname !== '/review' || document.querySelector('.sheet'))"""


class Bench:
    def __init__(self, product: Product, engine: Engine, *, slowest: bool) -> None:
        self.product, self.engine, self.slowest = product, engine, slowest
        self.http = httpx.Client(base_url=product.url, trust_env=False, timeout=120)
        self.names: Names = addresses.names_in(self.http)

    def row(self, name: str, target_ms: int | None, do: Callable[[T], object], cases: Iterable[T]) -> None:
        timings: list[tuple[float, str]] = []
        for case in cases:
            started = time.perf_counter()
            do(case)
            timings.append((1000 * (time.perf_counter() - started), str(case)))
        timings.sort()
        p50, p95, worst = (timings[math.ceil(share * len(timings)) - 1][0] for share in (0.5, 0.95, 1))
        target = f"{target_ms:,}" if target_ms else ""
        if target_ms and p95 > target_ms:
            target += " (missed)"
        slowest = f" {timings[-1][1][:150]} |" if self.slowest else ""
        print(f"| {name} | {len(timings)} | {p50:,.0f} | {p95:,.0f} | {worst:,.0f} | {target} |{slowest}", flush=True)

    def get(self, address: str) -> httpx.Response:
        return self.http.get(address).raise_for_status()

    def post(self, address: str, body: object) -> Any:
        return self.http.post(address, json=body).raise_for_status()

    def callback(self, outputs: list[str], inputs: dict[str, object], states: dict[str, object]) -> None:
        """What the browser posts to Dash."""
        names, targets = [f"{name}.children" for name in outputs], [{"id": n, "property": "children"} for n in outputs]
        body = {
            "output": f"..{'...'.join(names)}.." if len(outputs) > 1 else names[0],
            "outputs": targets if len(outputs) > 1 else targets[0],
            "inputs": [{"id": name, "property": "data", "value": value} for name, value in inputs.items()],
            "state": [{"id": name, "property": "data", "value": value} for name, value in states.items()],
        }
        answer = self.post("/_dash-update-component", body).content
        if b"state failed" in answer or b"There is no such" in answer:
            raise SystemExit(f"{inputs} was not drawn")

    def page(self, address: str) -> None:
        self.callback(["navigation", "page"], {"address": address, "redraw": None}, {})

    @contextmanager
    def holding(self, headers: dict[str, str]) -> Iterator[None]:
        """Ask with a token."""
        self.http.headers.update(headers)
        try:
            yield
        finally:
            del self.http.headers["authorization"]

    def call_tool(self, call: tuple[str, addresses.Query]) -> None:
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": call[0], "arguments": call[1]}}
        answer = self.http.post("/mcp", json=body, headers={"accept": "application/json, text/event-stream"})
        if answer.raise_for_status().json()["result"].get("isError"):
            raise SystemExit(f"{call} failed: {answer.text}")

    def definition(self, tool: addresses.Query) -> dict[str, Any]:
        return self.get(f"/api/v1/schemas/{tool['tool']}").json()["definition"]

    def edited(self, tool: addresses.Query) -> dict[str, Any]:
        """A tool's definition with one more parameter."""
        definition = self.definition(tool)
        definition["parameters"]["properties"]["note"] = {"type": "string"}
        return definition


def pages(bench: Bench) -> None:
    for name, found in addresses.pages(bench.names).items():
        bench.row(f"Page: {name}", 300, bench.page, found)
    ids = [call["id"] for call in bench.names.calls] * 2
    bench.row(
        "Page: a call's drawer", 300, lambda id: bench.callback(["drawer"], {"open-call": id}, {"address": "/"}), ids
    )


def viewers(bench: Bench) -> None:
    """The main pages for those whose counts take more work: in a far time zone, or limited to some services."""
    found = addresses.pages(bench.names)
    main_pages = [address for name in ("Overview", "Tools", "Calls, text search", "Issues") for address in found[name]]
    bench.http.cookies["toolwatch_zone"] = "America/Los_Angeles"
    bench.row("Pages, in Los Angeles", 300, bench.page, main_pages)
    bench.http.cookies.clear()
    own = {str(tool["service"]): "reviewer" for tool in (bench.names.hot, bench.names.rare)}
    with bench.holding(bearer(bench.engine, None, service_roles=own)):
        bench.row("Pages, for a reviewer of two services", 300, bench.page, main_pages)


def mcp(bench: Bench) -> None:
    names = bench.names
    bench.call_tool(("list_issues", {}))  # the first request loads the SDK
    calls: list[tuple[str, addresses.Query]] = [("list_issues", {}), ("list_agent_tools", {})] * 3
    calls += [(tool, {"issue_id": issue}) for issue in names.issues for tool in ("get_issue", "search_agent_calls")]
    calls += [("search_agent_calls", {"text": text}) for text in ("parcel", "no such words")]
    calls += [("get_agent_call", {"call_id": call["id"]}) for call in names.calls]
    calls += [("get_tool_definition", tool) for tool in (names.hot, names.failing, names.rare)]
    bench.row("MCP: the tools that read", 300, bench.call_tool, calls)


def api(bench: Bench) -> None:
    for name, found in addresses.routes(bench.names).items():
        bench.row(f"API: {name}", 300, bench.get, found)
    bench.row("`/metrics`", 300, bench.get, ["/metrics"] * 10)


def browser(bench: Bench) -> None:
    def load(tab: Page, address: str) -> None:
        tab.goto(bench.product.url + address, wait_until="commit")
        tab.wait_for_function(_DRAWN, polling=20)

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium_path()) as chromium:
        tabs = [chromium.new_page(viewport={"width": 1440, "height": 900}, bypass_csp=True) for _ in range(3)]
        bench.row("Chromium: the overview, with an empty cache", 1500, lambda tab: load(tab, "/"), tabs)
        for tab in tabs[1:]:
            tab.close()
        bench.row("Chromium: any page, loaded anew", 1500, partial(load, tabs[0]), addresses.drawn_pages(bench.names))


def review(bench: Bench) -> None:
    def draw(wanted: dict[str, str]) -> None:
        bench.post(f"/api/v1/review/samples?range={wanted.pop('range')}", wanted)

    def label_and_take(_: int) -> None:
        for screen in taken:
            bench.post(f"/api/v1/review/items/{screen['id']}/labels", {"label": "correct", "desk": "benchmark"})
        taken[:] = bench.post("/api/v1/review/screens?zone=UTC", {"desk": "benchmark"}).json()["screens"]
        assert taken

    taken: list[dict[str, Any]] = []
    kinds = [{"queue": "values"}, {"queue": "retries"}, {"unit": "conversations"}]
    bench.row("Drawing a sample", 10_000, draw, [{"range": text, **kind} for text in ("7d", "30d") for kind in kinds])
    bench.row("A label, and the next review item", 200, label_and_take, range(40))


def reports(bench: Bench) -> None:
    names = bench.names
    fresh = f"/api/v1/reports/{names.week}?fresh=true&format=html"
    bench.row("Making the weekly report", 10_000, bench.get, [fresh, f"{fresh}&service={names.hot['service']}"])

    def replay(tool: dict[str, Any]) -> None:
        [result] = bench.post("/api/v1/replay?range=7d", tool).json()["tools"]
        assert result["replayed"] and not result["limited"], result

    edited = [bench.edited(tool) for tool in (names.hot, names.failing)]
    bench.row("A week's replay of the busiest tools", 10_000, replay, edited)
    with bench.holding(bearer(bench.engine, "ci")):
        bench.row("The same with a `ci` token", 10_000, replay, edited)


def remote(bench: Bench) -> None:
    """Replay and lint as a build and a coding agent ask for them, for a rare tool and for the busiest."""
    edits = [json.dumps(bench.edited(tool)) for tool in (bench.names.rare, bench.names.hot)]

    def replay(edit: str) -> None:
        bench.product.run("replay", "-", "--url", bench.product.url, "--range", "7d", input=edit)

    bench.row("`toolwatch replay --url`, a week", 10_000, replay, edits)
    bench.call_tool(("list_issues", {}))  # the first request loads the SDK
    for tool, target, more in (("lint_definitions", 300, {}), ("replay_definitions", 10_000, {"range": "7d"})):
        bench.row(f"MCP: `{tool}`", target, bench.call_tool, [(tool, {"definitions": edit, **more}) for edit in edits])


def writes(bench: Bench) -> None:
    def send_scores(count: int) -> None:
        scores = [{"conversation": os.urandom(8).hex(), "name": "task_success", "value": True} for _ in range(count)]
        bench.post("/api/v1/scores", scores)

    def change(asked: tuple[int, dict[str, str]]) -> None:
        bench.http.patch(f"/api/v1/issues/{asked[0]}", json=asked[1]).raise_for_status()

    bench.row("Sending one score", 300, send_scores, [1] * 20)
    bench.row("Sending 10,000 scores", None, send_scores, [10_000] * 3)
    changes = [(issue, {"state": state}) for issue in bench.names.issues for state in ("resolved", "muted", "open")]
    bench.row("Changing an issue's state", 300, change, changes)
    comments = [("update_issue", {"issue_id": issue, "comment": "Seen."}) for issue in bench.names.issues]
    bench.call_tool(("list_issues", {}))
    bench.row("MCP: `update_issue`", 300, bench.call_tool, comments)
    with tempfile.TemporaryDirectory() as folder:
        for count in (10, 20_000):
            path = Path(folder, f"{count}.jsonl")
            path.write_text(transcripts(count))
            bench.row(f"`toolwatch import`, {count:,} transcripts", None, partial(bench.product.run, "import"), [path])


def jobs(bench: Bench) -> None:
    settings = Settings(database_url=bench.engine.url.render_as_string())
    engine = engine_for_jobs(settings)
    for job in all_jobs():
        rounds = (datetime.now(UTC) for _ in range(3))
        bench.row(f"A round of the job `{job.name}`", None, partial(job.run, engine, settings), rounds)
    engine.dispose()


def commands(bench: Bench) -> None:
    product = bench.product
    bench.row("`toolwatch --help`", 500, product.run, ["--help"] * 5)
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        Path(file.name).write_text(json.dumps([bench.definition(bench.names.hot), bench.definition(bench.names.rare)]))
        bench.row("`toolwatch lint`", 500, partial(product.attempt, "lint"), [file.name] * 5)


def export_figures(product: Product, period: str) -> str:
    started, lines, peak = time.perf_counter(), 0, 0
    with psutil.Popen([COMMAND, "export", "calls", "--range", period], env=product.env, stdout=subprocess.PIPE) as run:
        while chunk := os.read(run.stdout.fileno(), 1 << 20):
            lines += chunk.count(b"\n")
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, run.memory_info().rss)
    rate = lines / (time.perf_counter() - started)
    return f"`toolwatch export`: {lines:,} calls at {rate:,.0f} a second, start included, in {peak / 10**6:.0f} MB."


GROUPS = {
    each.__name__: each for each in (pages, viewers, mcp, api, browser, review, reports, remote, jobs, commands, writes)
}


@contextmanager
def ingest_running(product: Product) -> Iterator[None]:
    bodies, done = recorded(MIXED, SPANS_A_SECOND * _LONGEST_RUN_SECONDS, SPANS_A_SECOND).bodies, Event()

    def send() -> None:
        for body in bodies:
            post(product.otlp_url, {}, body)
            if done.wait(body.records / SPANS_A_SECOND):
                return
        print("Ingest has run out of traffic.")

    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(send)
        try:
            yield
        finally:
            done.set()
        sending.result()


@contextmanager
def serving(product: Product) -> Iterator[None]:
    with ExitStack() as stack:
        quiet = stack.enter_context(ExitStack())
        stack.enter_context(product.running())
        yield
        quiet.enter_context(redirect_stdout(io.StringIO()))  # its log is shown only after a failure


def restart_figures(product: Product) -> str:
    started = time.perf_counter()
    with serving(product):
        ready = time.perf_counter() - started
        product.status()
        answering = time.perf_counter() - started
    return f"A restart: ready in {ready:.1f} s, and the API answers after {answering:.1f} s."


def main() -> None:
    parser = options_parser(__doc__)
    parser.add_argument("groups", nargs="*", help=f"some of: {', '.join(GROUPS)}; by default, all")
    parser.add_argument("--slowest", action="store_true", help="name each row's slowest case")
    options = parser.parse_args()
    with dataset(options.calls, options.folder) as engine, tempfile.TemporaryDirectory() as folder:
        product = Product(folder, database_url=engine.url.render_as_string())
        with serving(product), ingest_running(product):
            bench = Bench(product, engine, slowest=options.slowest)
            print(f"{product.status()['calls']:,} calls, and {SPANS_A_SECOND} spans a second arriving.\n")
            print("| Way out | Runs | p50, ms | p95, ms | Worst, ms | Target, ms |" + " Slowest |" * options.slowest)
            print("| --- |" + " ---: |" * 5 + " --- |" * options.slowest)
            for group in options.groups or GROUPS:
                GROUPS[group](bench)
            print()
            if not options.groups:
                for period in ("1h", "24h") if options.calls > 10**6 else ("24h", "30d"):
                    print(export_figures(product, period))
        if not options.groups:
            print(restart_figures(product))


if __name__ == "__main__":
    main()
