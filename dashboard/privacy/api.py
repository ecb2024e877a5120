"""Erase a conversation or a user."""

from dataclasses import asdict, dataclass

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, StrictBool

from ...core.privacy import erasing
from ..web.context import current

router = APIRouter(tags=["privacy"])


class Erasure(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    conversation: str | None = None
    user: str | None = None
    confirm: StrictBool = False


@dataclass
class ErasureResult(erasing.Extent):
    erased: bool


@router.post("/erase")
def erase(wanted: Erasure) -> ErasureResult:
    """Say what would go. With `confirm`, erase it for good and refuse later traffic under that id."""
    context = current()
    context.require("admin")
    subject = erasing.subject_of(wanted.conversation, wanted.user)
    if wanted.confirm:
        return ErasureResult(**asdict(erasing.erase(context.engine, *subject, by=context.user)), erased=True)
    return ErasureResult(**asdict(erasing.preview(context.engine, *subject)), erased=False)
