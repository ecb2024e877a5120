"""The Dash application."""

from functools import cache
from pathlib import Path

from dash import Dash
from flask import Flask

from ..calls import drawer
from . import frame
from .actions import notify
from .states import trouble_of
from .view import all_pages

# Dash's own has an inline script, which the content security policy forbids.
_INDEX = """<!DOCTYPE html>
<html lang="en">
<head>
{%metas%}<title>{%title%}</title>
<link rel="icon" href="/assets/logo.svg">
{%css%}
<script src="/assets/theme.manual.js"></script>
</head>
<body>{%app_entry%}{%config%}{%scripts%}<script id="_dash-renderer" src="/assets/start.manual.js"></script></body>
</html>"""


def _tell_user(error: Exception) -> None:
    trouble = trouble_of(error)
    notify(trouble.advice if trouble.status < 500 else f"{trouble.title}. {trouble.advice}", "failed")


@cache  # Dash hands the callbacks of a process to its first app alone
def create_pages() -> Flask:
    all_pages()
    app = Dash(
        __name__,
        title="Toolwatch",
        update_title=None,
        index_string=_INDEX,
        assets_folder=str(Path(__file__).parents[1] / "assets"),
        assets_ignore=r"\.manual\.js$",
        suppress_callback_exceptions=True,
        on_error=_tell_user,
        add_log_handler=False,
        enable_mcp=False,
    )
    app.layout = frame.frame(drawer.FRAME)
    return app.server
