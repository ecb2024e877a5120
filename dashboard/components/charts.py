"""Plotly charts, as plain dictionaries: building `go.Figure` costs more than the queries behind it."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta, tzinfo
from html import escape
from typing import Any, NamedTuple

import pandas as pd
from dash import dcc

from ...core.filters import as_text
from ...core.periods import Axis
from ..shell.view import Children, View
from .colours import COLOURS
from .elements import element
from .text import moment, percent, shown

_LETTER_SHARE = 0.012  # of the width of a chart that fills half a page
_CONFIG = {"displayModeBar": False, "doubleClick": False, "showTips": False, "showAxisDragHandles": False}
_LAYOUT = {  # `charts.css` colours the text and the grid, so a change of theme needs no new figure
    "paper_bgcolor": "rgba(0,0,0,0)",
    "plot_bgcolor": "rgba(0,0,0,0)",
    "font": {"family": 'Inter, system-ui, "Segoe UI", sans-serif', "size": 11},
    "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
    "hoverlabel": {"namelength": -1, "font": {"size": 12}},
}


class Series(NamedTuple):
    name: str
    colour: str
    hits: Sequence[int]  # one for each bucket
    to: str | None = None  # the calls behind it; a click adds the bucket's period
    totals: Sequence[int] | None = None  # if given, the series is drawn as a rate
    dash: str = "solid"


class Mark(NamedTuple):
    """A change, marked on the time axis."""

    time: datetime
    text: str
    about: str = ""


def label(text: str, limit: int = 48) -> str:
    """Users' text for a Plotly label, which would otherwise follow tags in it."""
    return escape(shown(text, limit), quote=False).replace("%{", "%&#123;")


def chart(name: str, data: Sequence[Mapping[str, Any]], layout: Mapping[str, Any], height: int = 260) -> Children:
    """Any figure, in the dashboard's style. Pass names through `label`. `name` is unique on its page.

    A click on a point leads to `customdata[0]` if that is a page's address.
    """
    figure = {"data": data, "layout": {**_LAYOUT, "uirevision": name, **layout}}
    return dcc.Graph(id={"chart": name}, figure=figure, config=_CONFIG, style={"height": height}, responsive=True)  # type: ignore[arg-type]


def over_time(rows: Sequence[Mapping[str, Any]], axis: Axis, measures: Sequence[str]) -> pd.DataFrame:
    """`tally`'s rows summed for each bucket, with zeros where there were no calls."""
    frame = pd.DataFrame(rows, columns=["bucket", *measures])
    return frame.groupby("bucket").sum().reindex(axis.buckets, fill_value=0).astype(int)


def _on_clock(time: datetime, zone: tzinfo) -> str:
    """Plotly knows no zones, so it is given the viewer's wall-clock time."""
    return time.astimezone(zone).strftime("%Y-%m-%d %H:%M:%S")


def _trace(series: Series, axis: Axis, times: Sequence[str], lines: bool) -> dict[str, Any]:
    hits = [int(hit) for hit in series.hits]
    if series.totals is None:
        values, notes = hits, [f"{hit:,}" for hit in hits]
    else:
        pairs = [(hit, int(total)) for hit, total in zip(hits, series.totals, strict=True)]
        values = [hit / total if total else None for hit, total in pairs]
        notes = [f"{percent(hit / total)} ({hit:,} of {total:,})" if total else "" for hit, total in pairs]
    trace = {"name": label(series.name), "x": times, "y": values, "hovertext": notes, "meta": {"to": series.to}}
    trace["hovertemplate"] = f"{trace['name']}: <b>%{{hovertext}}</b><extra></extra>"
    if not lines:
        return trace | {"type": "bar", "marker": {"color": series.colour}, "width": axis.step * 820}
    line = {"color": series.colour, "width": 1.75, "dash": series.dash}
    return trace | {
        "type": "scatter",
        "mode": "lines+markers",
        "line": line,
        "marker": {"size": [4 if hit else 0 for hit in hits], "opacity": 1, "line": {"width": 0}},
        "cliponaxis": False,
        "connectgaps": True,
    }


def _marks(view: View, axis: Axis, marks: Sequence[Mark]) -> dict[str, Any]:
    """Later marks get their label first. One that has no room shows it on hover."""
    shapes, annotations, free = [], [], 1.0
    for mark in sorted(marks, reverse=True):
        x, text = _on_clock(mark.time, view.zone), label(mark.text, 24)
        place, width = (mark.time - axis.start) / (axis.end - axis.start), (len(text) + 2) * _LETTER_SHARE
        anchor = "left" if place + width <= free else "right" if width <= place <= free else None
        free = min(free, place - width if anchor == "right" else place)
        line = {"color": COLOURS["neutral"], "width": 1, "dash": "dot"}
        shapes.append({"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "line": line})
        annotations.append(
            {"x": x, "xanchor": anchor or "center", "yref": "paper", "y": 1, "yanchor": "bottom", "showarrow": False}
            | {"text": text if anchor else "▾", "yshift": 0 if anchor else -10}
            | {"hovertext": f"{label(mark.about or mark.text, 120)}<br>{moment(mark.time, view.zone)}"}
        )
    return {"shapes": shapes, "annotations": annotations}


def time_chart(
    view: View,
    name: str,
    axis: Axis,
    series: Sequence[Series],
    *,
    lines: bool = False,
    marks: Sequence[Mark] = (),
    legend: bool = True,
    height: int = 260,
) -> Children:
    """Stacked bars, or lines. Dragging sets the page's period, and a click leads to a bucket's calls."""
    step = timedelta(seconds=axis.step)
    times = [_on_clock(bucket + step / 2, view.zone) for bucket in axis.buckets]
    periods = [(max(bucket, axis.start), min(bucket + step, axis.end)) for bucket in axis.buckets]
    spans = [
        [as_text(start), as_text(end), f"{moment(start, view.zone)} – {moment(end, view.zone)}"]
        for start, end in periods
    ]
    rates = any(one.totals is not None for one in series)
    highest = max((hit for one in series for hit in one.hits), default=0)
    layout = {
        "barmode": "stack",
        "hovermode": "x unified",
        "showlegend": legend,
        "legend": {
            "orientation": "h",
            "yref": "container",
            "y": 0,
            "yanchor": "bottom",
            "x": 0,
            "traceorder": "normal",
        },
        "margin": {"l": 8, "r": 8, "t": 22 if marks else 8, "b": 8},
        "xaxis": {
            "type": "date",
            "range": [_on_clock(time, view.zone) for time in (axis.buckets[0], axis.buckets[-1] + step)],
            "showgrid": False,
            "automargin": True,
            "nticks": 9,
            "tickangle": 0,
            "ticklabelstandoff": 5,
            "tickformatstops": [
                {"dtickrange": [None, 86_399_999], "value": "%H:%M\n%-d %b"},
                {"dtickrange": [86_400_000, "M1"], "value": "%-d %b"},
            ],
            "unifiedhovertitle": {"text": "%{x|%A}"},
            "showspikes": False,
            "uirevision": view.here(),
        },
        "yaxis": {"fixedrange": True, "rangemode": "tozero", "automargin": True, "nticks": 6, "zeroline": False}
        | {"ticklabelstandoff": 6, "tickformat": ".1~%" if rates else "~s" if highest > 3 else "d"}
        | ({} if rates or highest > 3 else {"dtick": 1}),
        **_marks(view, axis, marks),
    }
    # An unseen trace carries each bucket's period, for the top of the tooltip and for clicks.
    unseen = {"type": "scatter", "mode": "markers", "marker": {"color": "rgba(0,0,0,0)"}, "showlegend": False}
    unseen |= {
        "x": times,
        "y": [0] * len(times),
        "customdata": spans,
        "hovertemplate": "%{customdata[2]}<extra></extra>",
    }
    return chart(name, [unseen, *(_trace(one, axis, times, lines) for one in series)], layout, height)


def sparkline(values: Sequence[float], colour: str, least_top: float = 0) -> Children:
    """A trend without axes, as wide as its place. `least_top` keeps tiny values from looking like spikes."""
    top, last = max([*values, least_top]) or 1, max(1, len(values) - 1)
    points = " ".join(f"{100 * index / last:.1f},{23 - 21 * value / top:.1f}" for index, value in enumerate(values))
    return element(
        "svg",
        {"className": "sparkline", "viewBox": "0 0 100 24", "preserveAspectRatio": "none", "style": {"color": colour}},
        element("polygon", {"points": f"0,24 {points} 100,24"}),
        element("polyline", {"points": points}),
    )
