"""Addresses of pages. Put `settings.url` in front for a link that leaves the dashboard."""

from urllib.parse import quote, urlencode

from .filters import Filter, as_text, query_of
from .model import Call, Trace


def href(path: str, where: Filter | None = None, /, **parameters: object) -> str:
    """A page with a filter and further parameters; None leaves one out.

    A tool's page is `href("/tools", service=..., tool=...)`, and one call is `href("/calls", call=id)`.
    """
    wanted = {**(query_of(where) if where else {}), **parameters}
    query = {name: as_text(value) for name, value in wanted.items() if value is not None}
    return f"{path}?{urlencode(query, safe=':', quote_via=quote)}" if query else path


def narrowed(address: str, **parameters: object) -> str:
    """An address with parameters added that it does not have yet."""
    more = href("", **parameters)
    return address + (more.replace("?", "&", 1) if "?" in address else more)


def trace_link(template: str | None, call: Call, trace: Trace) -> str | None:
    """The call in the user's own tracer. A transcript has no trace there."""
    trace_id = trace.sent_id or (call.trace_id if call.span_id else "")  # an expired trace keeps only the latter
    if not (template and trace_id):
        return None
    return template.replace("{trace_id}", quote(trace_id, safe="")).replace("{span_id}", quote(call.span_id, safe=""))
