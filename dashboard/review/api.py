"""Review: samples, items, labels and what they add up to."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from fastapi import APIRouter, HTTPException, Path, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from ...core.calls.export import CallRecord, Format, record_of
from ...core.filters import Filter
from ...core.jsontext import storable
from ...core.privacy.masking import Masker
from ...core.review.model import SCOPE_FIELDS, Action, Judgement, Queue, Unit
from ...core.review.results import Results
from ...core.review.sampling import LARGEST_SAMPLE, LARGEST_SEED, send_to_review
from ...core.review.service import draw_on_request, mark_pair
from ...core.review.store import LABEL_FIELDS, export_labels, review_results
from ...core.review.store.export import messages_of, schema_of
from ...core.review.store.labels import Item, Label, NoSuchItem, PastLabel, labelled_items, load_items, save_label
from ...core.review.store.pairs import PairVerdicts, pair_verdicts
from ...core.review.store.reservations import Waiting, take_item, waiting
from ...core.review.store.samples import SampleSummary, summaries
from ..web.context import current
from ..web.routes import download, exact_json, filter_of
from .screen import screen_of
from .turns import Standing, Token, Wanted, desk_named, take_turns

router = APIRouter(prefix="/review", tags=["review"])

Scope = Annotated[Filter, filter_of("range", *SCOPE_FIELDS)]
ItemInPath = Annotated[int, Path(ge=1, lt=2**53)]
Cursor = Annotated[int | None, Query(ge=1, lt=2**53, description="The `next` of the previous page.")]
Limit = Annotated[int, Query(ge=1, le=200)]
Text = Annotated[str, Field(max_length=10_000)]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class NewSample(_Body):
    queue: Queue = "values"
    unit: Unit = "calls"
    size: int | None = Field(default=None, ge=1, le=LARGEST_SAMPLE)
    """Of calls, or of conversations."""
    seed: int | None = Field(default=None, ge=0, le=LARGEST_SEED)


class Pick(_Body):
    call: str
    queue: Queue | None = None


class NewLabel(_Body):
    label: Action
    rows: list[int] = Field(default=[], max_length=1000)
    """The wrong values, as places in the call's `values`."""
    right_values: dict[int, Text] = {}
    """By row. For a retry, the right tool goes under 0."""
    note: Text = ""
    settles: bool = False
    """Decide a disagreement, in place of giving one's own opinion."""
    desk: Token | None = None
    """The desk that holds the item, which then releases it."""
    token: Token | None = None
    """Any random name for this label. Sent again, it is saved once."""


class PairMark(_Body):
    service: str = Field(max_length=500)
    tool: str = Field(max_length=500)
    replacement: str = Field(max_length=500)
    expected: bool


@dataclass
class ItemRecord:
    """A call as it came up for review. `call`, `messages` and `schema` are null once its text has expired."""

    id: int
    queue: Queue
    time: datetime
    service: str
    tool: str
    flagged: bool
    hand_picked: bool
    open: bool
    disputed: bool
    labels: list[PastLabel]
    call: CallRecord | None
    messages: list[dict[str, Any]] | None
    schema: dict[str, Any] | None


@dataclass
class ItemPage:
    items: list[ItemRecord]
    next: int | None


@dataclass
class SamplePage:
    samples: list[SampleSummary]
    next: int | None


@dataclass
class Reserved(Standing):
    items: list[ItemRecord]


def _record(item: Item) -> dict[str, Any]:
    snapshot = item.snapshot
    return {
        **{
            name: getattr(item, name)
            for name in ("id", "queue", "time", "service", "tool", "flagged", "open", "disputed")
        },
        "hand_picked": item.picked,
        "labels": item.history_for(current().user),
        "call": snapshot and record_of(snapshot.call),
        "messages": snapshot and messages_of(snapshot),
        "schema": snapshot and schema_of(snapshot),
    }


@router.get("/results")
def results(where: Scope, queue: Queue = "values") -> Results:
    """Rates of wrong calls by tool and parameter, the checks' precision and recall, and reviewers' agreement.

    A `rate` is null where there are too few labels.
    """
    with current().engine.connect() as connection:
        return review_results(connection, where, queue)


@router.get("/pairs")
def pairs(where: Scope) -> list[PairVerdicts]:
    """How often reviewers confirmed and rejected each flagged pair of tools."""
    with current().engine.connect() as connection:
        return pair_verdicts(connection, where)


@router.put("/pairs", status_code=204)
def mark(pair: PairMark) -> None:
    """Mark a pair as expected, which takes it out of the rankings, or take the mark away."""
    mark_pair(current(), (pair.service, pair.tool, pair.replacement), pair.expected)


@router.get("/samples")
def samples(queue: Queue | None = None, cursor: Cursor = None, limit: Limit = 50) -> SamplePage:
    """Newest first."""
    with current().engine.connect() as connection:
        found = summaries(connection, queue=queue, before=cursor, limit=limit + 1)
    return SamplePage(found[:limit], found[limit - 1].id if len(found) > limit else None)


@router.post("/samples", status_code=201)
def draw(where: Scope, wanted: NewSample) -> SampleSummary:
    """Draw a sample from the calls within the filter."""
    return draw_on_request(current(), wanted.queue, where, wanted.unit, wanted.size, wanted.seed)


@router.get("/queues")
def queues(where: Scope) -> Waiting:
    """How many items await you."""
    with current().engine.connect() as connection:
        return waiting(connection, current().user, where)


@router.post("/next", response_model=Reserved)
def reserve(where: Scope, wanted: Wanted) -> Response:
    """Reserve the next items. Only labels given to items from here count towards the estimates."""
    items, standing = take_turns(wanted, where)
    return exact_json({**vars(standing), "items": [_record(item) for item, _ in items]})


@router.post("/screens", include_in_schema=False)
def screens(where: Scope, wanted: Wanted, zone: Annotated[ZoneInfo, Query()]) -> Response:
    """As /next, with each item ready for the desk to draw."""
    items, standing = take_turns(wanted, where)
    drawn = [screen_of(item, sample, current().user, zone) for item, sample in items]
    return exact_json({**vars(standing), "screens": drawn})


@router.get("/items", response_model=ItemPage)
def items(
    where: Scope,
    queue: Queue | None = None,
    label: Judgement | None = None,
    disputed: bool = False,
    cursor: Cursor = None,
    limit: Limit = 50,
) -> Response:
    """Items that have a label, the latest first. With `disputed`, the disagreements."""
    context = current()
    context.require("reviewer")
    with context.engine.connect() as connection:
        found, more = labelled_items(
            connection, context.user, where, queue=queue, judgement=label, disputed=disputed, before=cursor, limit=limit
        )
    return exact_json({"items": [_record(item) for item in found], "next": more})


@router.get("/items/{item}", response_model=ItemRecord)
def item(item: ItemInPath) -> Response:
    """With every label that it has had. While it awaits yours, the others' are hidden."""
    current().require("reviewer")
    with current().engine.connect() as connection:
        found = load_items(connection, [item])
    if not found:
        raise HTTPException(404, str(NoSuchItem(item)))
    return exact_json(_record(found[0]))


@router.post("/items", response_model=ItemRecord)
def pick(wanted: Pick) -> Response:
    """Send a call to the head of a queue. Hand-picked items stay out of the estimates."""
    current().require("reviewer")
    return item(send_to_review(current().engine, wanted.call, wanted.queue)[0])


@router.post("/items/{item}/labels", status_code=204)
def label(item: ItemInPath, given: NewLabel) -> None:
    """Judge an item, skip it, or undo your label. What it replaces stays in the history."""
    context, desk = current(), desk_named(given.desk or "")
    note, right_values = storable(given.note), {row: storable(text) for row, text in given.right_values.items()}
    if note or right_values:
        mask = Masker.load(context.engine, context.settings).mask
        note, right_values = mask(note), {row: mask(text) for row, text in right_values.items()}
    made = Label(given.label, given.rows, right_values, note, given.settles)
    try:
        with context.engine.begin() as connection:
            save_label(connection, item, context.user, made, desk=desk.id, token=given.token)
            if given.label == "undo" and given.desk:
                take_item(connection, desk, item)
    except NoSuchItem as error:
        raise HTTPException(404, str(error)) from None


@router.get("/labels/export", response_class=Response)
def export(where: Scope, format: Format = "jsonl") -> Response:
    """Every label that stands, with its conversation, schema and right values."""
    current().require("reviewer")
    return download("labels", export_labels(current().engine, where), format, where, LABEL_FIELDS)
