"""Erase a conversation or a user."""

from dataclasses import asdict, dataclass

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, StrictBool

from ...core.privacy import service
from ...core.privacy.erasing import Extent
from ..web.context import current

router = APIRouter(tags=["privacy"])


class Erasure(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    conversation: str | None = None
    user: str | None = None
    confirm: StrictBool = False


@dataclass
class ErasureResult(Extent):
    erased: bool


@router.post("/erase")
def erase(wanted: Erasure) -> ErasureResult:
    """Say what would go. With `confirm`, erase it for good and refuse later traffic under that id."""
    act = service.erase if wanted.confirm else service.preview
    extent = act(current(), service.target_of(wanted.conversation, wanted.user))
    return ErasureResult(**asdict(extent), erased=wanted.confirm)
