"""The Dash application."""

from functools import cache

from dash import Dash, html
from flask import Flask


@cache
def create_pages() -> Flask:
    app = Dash(__name__, title="Toolwatch")
    app.layout = html.Div("Toolwatch")
    return app.server
