"""What only one tool's page shows."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Response
from msgspec.structs import asdict

from ...core.calls.set_aside import KindOnTool
from ...core.figures import service
from ...core.figures.failures import Failures
from ...core.figures.latency import Latency
from ...core.figures.model import Figures
from ...core.figures.retries import Pair
from ...core.figures.rollouts import Rollout
from ...core.filters import Filter
from ...core.model import Failure
from ...core.review import service as review
from ..web.context import current
from ..web.routes import FIGURE_FIELDS, FigureFilter, exact_json, filter_of

router = APIRouter(prefix="/tool", tags=["figures"])


@dataclass
class ToolDetail:
    counts: Figures
    other_errors: dict[Failure, int]
    latency: list[Latency]
    changes: list[Rollout]
    confused: list[Pair]
    definition: dict[str, Any] | None


@router.get("", response_model=ToolDetail)
def tool(where: FigureFilter) -> Response:
    """Latency, releases and schema versions, confused tools and the definition. Give `service` and `tool`."""
    actor = current()
    facts = service.tool_facts(actor, where)
    figures, _ = service.totals(actor, where)
    leaving = [pair for pair in service.pairs(actor, where) if not pair.is_fallback]
    definition = asdict(facts.definition) if facts.definition else None
    return exact_json(
        ToolDetail(figures, facts.other_errors, facts.latencies, facts.rollouts, leaving + facts.arriving, definition)
    )


@router.get("/failures")
def failures(where: Annotated[Filter, filter_of(*FIGURE_FIELDS, "parameter", "rule")]) -> Failures:
    """Offending values by shape, and messages by template, among a tool's latest failures. For reviewers."""
    return service.failures(current(), where)


@dataclass
class SetAside:
    kinds: list[KindOnTool]


@dataclass
class KindToKeep:
    service: str
    tool: str
    kind: str
    kept: bool


@router.get("/set-aside")
def set_aside(where: Annotated[Filter, filter_of("service", "tool")]) -> SetAside:
    """The kinds of flag that reviewers keep rejecting on a tool. They do not count there, unless `kept`."""
    return SetAside(review.discredited(current(), where.service, where.tool))


@router.put("/set-aside", status_code=204)
def keep(choice: KindToKeep) -> None:
    """Have such a kind counted all the same, or set it aside again. For admins."""
    review.keep_discredited(current(), choice.service, choice.tool, choice.kind, choice.kept)
