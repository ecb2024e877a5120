"""What only one tool's page shows."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Response
from msgspec.structs import asdict

from ...core.errors import UserError
from ...core.figures.changes import Change, changes_of
from ...core.figures.counts import Counts, total_counts
from ...core.figures.failures import Failures, errors_by_kind, failures_of
from ...core.figures.history import current_definition
from ...core.figures.latency import Latency, latencies_of
from ...core.figures.retries import Pair, pairs_around
from ...core.filters import Filter
from ...core.model import Failure
from ..web.context import current
from ..web.routes import FIGURE_FIELDS, FigureFilter, exact_json, filter_of

router = APIRouter(prefix="/tool", tags=["figures"])


@dataclass
class ToolDetail:
    counts: Counts
    other_errors: dict[Failure, int]
    latency: list[Latency]
    changes: list[Change]
    confused: list[Pair]
    definition: dict[str, Any] | None


def _one_tool(where: Filter) -> tuple[str, str]:
    if where.service is None or where.tool is None:
        raise UserError("service and tool are both needed")
    return where.service, where.tool


@router.get("", response_model=ToolDetail)
def tool(where: FigureFilter) -> Response:
    """Latency, releases and schema versions, confused tools and the definition. Give `service` and `tool`."""
    names = _one_tool(where)
    with current().engine.connect() as connection:
        counts, definition = total_counts(connection, where), current_definition(connection, where)
        detail = ToolDetail(
            counts,
            errors_by_kind(connection, where),
            latencies_of(connection, where),
            changes_of(connection, where),
            pairs_around(connection, where, {names: counts.calls}),
            definition and asdict(definition),
        )
    return exact_json(detail)


@router.get("/failures")
def failures(where: Annotated[Filter, filter_of(*FIGURE_FIELDS, "parameter", "rule")]) -> Failures:
    """Offending values by shape, and recovery by message, among a tool's latest failures. For reviewers."""
    current().require("reviewer")
    _one_tool(where)
    with current().engine.connect() as connection:
        return failures_of(connection, where)
