"""What arrives, what is refused, and definitions for the schemas that do not arrive."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request

from ...core.calls.arrivals import Arrivals, Refused, arrivals, refusals
from ...core.calls.definitions import register_definitions
from ...core.errors import UserError
from ...core.filters import Filter, checked_text
from ...core.privacy.masking import Masker, masked_definition
from ...core.schemas.reading import read_definition_text
from ..web.context import current
from ..web.routes import filter_of

router = APIRouter(tags=["setup"])

_ANY_JSON = {"requestBody": {"required": True, "content": {"application/json": {"schema": {}}}}}


@dataclass
class Setup:
    services: list[Arrivals]
    refusals: list[Refused]


@dataclass
class Registered:
    versions: dict[str, str]
    traces_queued: int


@router.get("/setup")
def setup(where: Annotated[Filter, filter_of("range", "start", "end", "service")]) -> Setup:
    """For each service, what its telemetry lacks and the setting that brings it; and what was refused."""
    with current().engine.connect() as connection:
        return Setup(arrivals(connection, where), refusals(connection))


async def _body_text(request: Request) -> str:
    current().require("admin")
    try:
        return (await request.body()).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UserError("the body is not UTF-8") from None


@router.post("/definitions", openapi_extra=_ANY_JSON)
def register(
    text: Annotated[str, Depends(_body_text)],
    service: Annotated[str, Query(description="The service that has these tools. Empty: all.")] = "",
) -> Registered:
    """Register tool definitions, in any provider's form, for calls whose telemetry has no schema."""
    context = current()
    masker = Masker.load(context.engine, context.settings)
    tools = [masked_definition(masker, tool) for tool in read_definition_text(text)]
    with context.engine.begin() as connection:
        queued = register_definitions(connection, checked_text("service", service), tools, by=context.user)
    return Registered({tool.name: tool.version for tool in tools}, queued)
