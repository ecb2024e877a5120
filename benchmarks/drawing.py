"""Time a table in Chromium, as Dash components and as one tree of plain elements: python -m benchmarks.drawing"""

import logging
from collections.abc import Callable
from pathlib import Path
from statistics import median
from threading import Thread
from time import perf_counter

from dash import Dash, Input, Output, html
from playwright.sync_api import Page, sync_playwright
from werkzeug.serving import make_server

from tests.support.browsers import chromium_path
from toolwatch import dashboard
from toolwatch.dashboard.components import markup
from toolwatch.dashboard.shell.view import Children

ROWS, COLUMNS = (50, 200), 7  # a page of calls, and the tools of a large service
ROUNDS = 5


def _table(rows: int, press: int) -> Children:
    def row(number: int) -> Children:
        return html.Tr([html.Td(html.Span(f"{press}.{number}.{column}")) for column in range(COLUMNS)])

    return html.Table(html.Tbody([row(number) for number in range(rows)]), className=f"press-{press}")


def _app(rows: int, send: Callable[[Children], Children]) -> Dash:
    assets = Path(dashboard.__file__).with_name("assets")
    app = Dash(__name__, assets_folder=str(assets), assets_ignore=r"^(?!markup\.js)")
    app.layout = [html.Button("Draw", id="draw"), html.Div(id="place")]

    @app.callback(Output("place", "children"), Input("draw", "n_clicks"), prevent_initial_call=True)
    def draw(press: int) -> Children:
        return send(_table(rows, press))

    return app


def _milliseconds(page: Page, app: Dash) -> float:
    """The median time from a click to the table on the screen."""
    server = make_server("127.0.0.1", 0, app.server, threaded=True)
    Thread(target=server.serve_forever, daemon=True).start()
    page.goto(f"http://127.0.0.1:{server.port}")
    page.wait_for_selector("#draw")
    times = []
    for press in range(1, ROUNDS + 1):
        began = perf_counter()
        page.dispatch_event("#draw", "click")
        page.wait_for_function(f"document.querySelector('.press-{press}')")
        times.append(1000 * (perf_counter() - began))
    server.shutdown()
    return median(times)


def main() -> None:
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium_path()).new_page()
        for rows in ROWS:
            ordinary = _milliseconds(page, _app(rows, lambda table: table))
            plain = _milliseconds(page, _app(rows, markup))
            print(f"{rows} rows: components {ordinary:.0f} ms, one tree {plain:.0f} ms, {ordinary / plain:.1f} times")


if __name__ == "__main__":
    main()
