"""What a page says when no call matches: how to connect an agent, or where the calls are."""

from datetime import timedelta
from urllib.parse import urlsplit

from dash import html

from ...core.access.requests import needs_ingest_token
from ...core.access.tokens import exporter_line
from ...core.calls import service
from ...core.filters import ceil_time, floor_time, narrowing
from ..components import button_link, card, code_block, empty, link, moment, plural
from ..shell.view import PERIOD, Children, View
from ..web.context import current


def exporter_settings() -> Children:
    settings = current().settings
    host = urlsplit(settings.url).hostname if settings.public_url else settings.reachable_host
    lines = [
        "export OTEL_SERVICE_NAME=my-agent",
        f"export OTEL_EXPORTER_OTLP_ENDPOINT=http://{host}:{settings.otlp_http_port}",
    ]
    if needs_ingest_token(settings):
        lines.append(f"export {exporter_line('$(toolwatch tokens create my-agent)')}")
    return code_block("\n".join(lines))


def _first_steps(pending: int) -> Children:
    steps = {
        "Connect an agent": [
            html.P("Point its OpenTelemetry exporter here. Calls appear on this page within seconds."),
            exporter_settings(),
            html.P([link("Setup", "/setup"), " shows what has arrived, and what is missing from it."]),
        ],
        "Or import what you have": [
            html.P("OTLP files and chat transcripts, gzipped or not."),
            code_block("toolwatch import runs.jsonl"),
        ],
        "Or look around first": [
            html.P("Four weeks of example traffic, kept apart from yours."),
            code_block("toolwatch demo"),
        ],
    }
    waiting = f"Analysing {plural(pending, 'trace')}…" if pending else "Waiting for the first tool call"
    sections = [html.Div([html.H3(title), *parts], className="stack") for title, parts in steps.items()]
    return html.Div(card([html.Span(className="beacon"), waiting], *sections), className="first-steps")


def no_calls(view: View) -> Children:
    period, pending = service.stored(current())
    if period is None:
        return _first_steps(pending)
    first, last = period
    where = view.where
    misses_all_calls = (where.start and last < where.start) or (where.end and first >= where.end)
    if misses_all_calls or narrowing(where).keys() <= set(PERIOD):
        end = ceil_time(last + timedelta(seconds=1), 3600)
        latest = view.here(start=max(floor_time(first, 3600), end - timedelta(days=7)), end=end)
        buttons = [button_link("Show the latest calls", latest), button_link("Show all time", view.here(range="all"))]
        stored = f"The stored calls run from {moment(first, view.zone)} to {moment(last, view.zone)}."
        return card(None, empty("No calls in this period", stored, html.Div(buttons, className="row")))
    cleared = view.here(**{name: None for name in view.query if name not in PERIOD})
    buttons = [
        button_link("Clear the filters", cleared),
        view.range != "all" and button_link("Show all time", view.here(range="all")),
    ]
    return card(None, empty("No calls match these filters", html.Div(buttons, className="row")))
