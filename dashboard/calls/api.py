"""Calls: a page at a time, by any id, one with its conversation, or all as a file."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response

from ...core.addresses import trace_link
from ...core.calls.export import CALL_FIELDS, CallRecord, Format, record_of
from ...core.calls.listing import Listing, filter_for_id, list_calls, stream_calls
from ...core.calls.rows import find_call
from ...core.filters import checked_text
from ...core.model import Role
from ..web.context import current
from ..web.redaction import visible
from ..web.routes import Where, download, exact_json

router = APIRouter(prefix="/calls", tags=["calls"])

Cursor = Annotated[str | None, Query(description="The `next` of the page before, with the same filter.")]
Limit = Annotated[int, Query(ge=1, le=1000)]


@dataclass
class CallPage:
    """Go on until `next` is null. A search may give a short page first; `searched_to` says how far it got."""

    calls: list[CallRecord]
    next: str | None
    searched_to: datetime | None


@dataclass
class MessageRecord:
    role: Role
    text: str
    tool: str
    call: str


@dataclass
class CallInContext:
    """`messages` is empty for a viewer, and once content has expired. `calls` are the trace's, in order."""

    call: CallRecord
    calls: list[CallRecord]
    messages: list[MessageRecord]
    trace_url: str | None


def _page(listing: Listing) -> Response:
    return exact_json(listing._asdict() | {"calls": [record_of(visible(call)) for call in listing.calls]})


@router.get("", response_model=CallPage)
def calls(where: Where, cursor: Cursor = None, limit: Limit = 100) -> Response:
    """The matching calls, newest first."""
    with current().engine.connect() as connection:
        return _page(list_calls(connection, where, cursor, limit))


@router.get("/lookup", response_model=CallPage)
def lookup(id: str, cursor: Cursor = None, limit: Limit = 100) -> Response:
    """The calls of any id: Toolwatch's own, the model's, a trace's, a conversation's or a user's."""
    with current().engine.connect() as connection:
        where = filter_for_id(connection, checked_text("id", id.strip()), users=current().sees_content)
        return _page(list_calls(connection, where, cursor, limit) if where else Listing([], None))


@router.get("/export", response_class=Response, responses={200: {"content": {"application/jsonl": {}, "text/csv": {}}}})
def export(where: Where, format: Format = "jsonl") -> Response:
    """Every matching call, oldest first, as `toolwatch export calls` writes them."""
    rows = (record_of(visible(call)) for call in stream_calls(current().engine, where))
    return download("calls", rows, format, where, CALL_FIELDS)


@router.get("/{id}", response_model=CallInContext, responses={404: {"description": "There is no such call"}})
def call(id: str) -> Response:
    """One call in its conversation. An id that it had before late spans arrived finds it too."""
    with current().engine.connect() as connection:
        found = find_call(connection, id)
    if found is None:
        raise HTTPException(404, "There is no such call.")
    chosen, trace = found
    messages = trace.messages if current().sees_content else []
    return exact_json(
        {
            "call": record_of(visible(chosen)),
            "calls": [record_of(visible(other)) for other in trace.calls],
            "messages": [MessageRecord(one.role, one.text, one.tool, one.call) for one in messages],
            "trace_url": trace_link(current().settings.trace_url, chosen, trace),
        }
    )
