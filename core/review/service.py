"""What both a button and an API route can do."""

from ..access import audit
from ..access.actor import Actor
from ..errors import UserError
from ..filters import Filter
from .model import Queue, Unit
from .sampling import draw_sample
from .store.pairs import Pair, set_expected
from .store.samples import SampleSummary, summaries


def draw_on_request(
    actor: Actor, queue: Queue, scope: Filter, unit: Unit, size: int | None, seed: int | None
) -> SampleSummary:
    actor.require("reviewer")
    sample = draw_sample(actor.engine, actor.settings, queue, scope, size=size, unit=unit, seed=seed)
    if sample is None:
        raise UserError("There is nothing to draw: these filters match no call that has its content and lacks a label.")
    with actor.engine.connect() as connection:
        return summaries(connection, before=sample + 1, limit=1)[0]


def mark_pair(actor: Actor, pair: Pair, expected: bool) -> None:
    actor.require("admin")
    with actor.engine.begin() as connection:
        set_expected(connection, pair, expected)
        detail = {"service": pair[0], "tool": pair[1], "replacement": pair[2]}
        audit.record(connection, actor.user, "mark pair as expected" if expected else "unmark expected pair", detail)
