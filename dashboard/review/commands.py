"""What both a button and an API route can do."""

from ...core.errors import UserError
from ...core.filters import Filter
from ...core.review.model import Queue, Unit
from ...core.review.sampling import draw_sample
from ...core.store import audit
from ...core.store.review.pairs import Pair, set_expected
from ...core.store.review.samples import SampleSummary, summaries
from ..context import current


def draw_on_request(queue: Queue, scope: Filter, unit: Unit, size: int | None, seed: int | None) -> SampleSummary:
    context = current()
    context.require("reviewer")
    sample = draw_sample(context.engine, context.settings, queue, scope, size=size, unit=unit, seed=seed)
    if sample is None:
        raise UserError("There is nothing to draw: these filters match no call that has its content and lacks a label.")
    with context.engine.connect() as connection:
        return summaries(connection, before=sample + 1, limit=1)[0]


def mark_pair(pair: Pair, expected: bool) -> None:
    context = current()
    context.require("admin")
    with context.engine.begin() as connection:
        set_expected(connection, pair, expected)
        detail = {"service": pair[0], "tool": pair[1], "replacement": pair[2]}
        audit.record(connection, context.user, "mark pair as expected" if expected else "unmark expected pair", detail)
