"""Addresses of pages. Put `settings.url` in front for a link that leaves the dashboard."""

from urllib.parse import quote, urlencode

from ..core.filters import Filter, as_text, query_of


def href(path: str, where: Filter | None = None, /, **parameters: object) -> str:
    """A page with a filter and further parameters; None leaves one out.

    A tool's page is `href("/tools", service=..., tool=...)`, and one call is `href("/calls", call=id)`.
    """
    wanted = {**(query_of(where) if where else {}), **parameters}
    query = {name: as_text(value) for name, value in wanted.items() if value is not None}
    return f"{path}?{urlencode(query, safe=':', quote_via=quote)}" if query else path
