"""Weigh and time a first visit, in Chromium with an empty cache: python -m benchmarks.first_visit URL [URL ...]

Each URL is a running dashboard that needs no sign-in. With several, such as two versions on copies of the same data,
the visits take turns, so that their times can be compared on a busy machine.
"""

import argparse
from statistics import median
from typing import NamedTuple

from playwright.sync_api import Browser, sync_playwright

from tests.support.browsers import chromium_path

ROUNDS = 7
_CHART = ".plot svg, .main-svg"  # the second is that of the first release
_WAIT_FOR_CHART = """async (chart) => {
    while (!document.querySelector(chart)) await new Promise(requestAnimationFrame);
    return performance.now();
}"""
_LOADED = (
    "[...performance.getEntriesByType('navigation'), ...performance.getEntriesByType('resource')].map(e => e.toJSON())"
)


class Visit(NamedTuple):
    milliseconds: float  # until the overview's chart is drawn
    script_bytes: int  # unpacked
    script_wire_bytes: int
    wire_bytes: int


def _visit(browser: Browser, url: str) -> Visit:
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        page = context.new_page()
        page.goto(url, wait_until="commit")
        milliseconds = page.evaluate(_WAIT_FOR_CHART, _CHART)
        loaded = page.evaluate(_LOADED)
    scripts = [entry for entry in loaded if entry["initiatorType"] == "script"]
    return Visit(
        milliseconds,
        sum(entry["decodedBodySize"] for entry in scripts),
        sum(entry["transferSize"] for entry in scripts),
        sum(entry["transferSize"] for entry in loaded),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("urls", nargs="+")
    urls = parser.parse_args().urls
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path())
        # The first round warms the servers.
        _, *rounds = [[_visit(browser, url) for url in urls] for _ in range(ROUNDS + 1)]
    for index, url in enumerate(urls):
        last = rounds[-1][index]
        milliseconds = median(visits[index].milliseconds for visits in rounds)
        ratio = median(visits[index].milliseconds / visits[0].milliseconds for visits in rounds)
        print(
            f"{url}: {last.script_bytes / 1e6:.2f} MB of script, {last.script_wire_bytes / 1e6:.2f} MB on the wire "
            f"({last.wire_bytes / 1e6:.2f} MB in all); drawn in {milliseconds:.0f} ms, {ratio:.2f} of the first's time"
        )


if __name__ == "__main__":
    main()
