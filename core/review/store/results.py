"""Load what the estimates rest on."""

from sqlalchemy import Connection, exists, or_, select

from ...db.metadata import Moment
from ...filters import Filter
from ..agreement import agreement
from ..model import Case, Queue, scope_of
from ..results import Results, summarise
from ..tables import draws, items, samples
from ..weights import Weighted, weigh
from .frame import stratum_counts
from .items import item_conditions
from .labels import load_votes
from .samples import load_draws, load_samples


def weighted_items(connection: Connection, where: Filter, queue: Queue) -> list[Weighted]:
    conditions = [
        samples.c.queue == queue,
        exists().where(draws.c.sample == samples.c.id, draws.c.served_under.is_not(None)),
    ]
    start, end = (samples.c.scope[name].astext.cast(Moment) for name in ("start", "end"))
    if where.start:
        conditions.append(or_(end.is_(None), end > where.start))
    if where.end:
        conditions.append(or_(start.is_(None), start < where.end))
    worked = load_samples(connection, *conditions)
    ids = [sample.id for sample in worked]
    places = load_draws(connection, ids)
    drawn = items.c.id.in_(select(draws.c.item).where(draws.c.sample.in_(ids)))
    votes = load_votes(connection, drawn)
    rows = connection.execute(select(*(items.c[name] for name in Case._fields[:-1])).where(drawn))
    cases = [Case._make((*row, votes.get(row[0], ()))) for row in rows]
    present = {case.id for case in cases}  # an erasure may have come between the queries
    return weigh(worked, [draw for draw in places if draw.item in present], cases, where)


def review_results(connection: Connection, where: Filter, queue: Queue = "values") -> Results:
    """Estimates for the calls within the filter, by tool and parameter.

    A week's sample is drawn when the week is over, so ask for some weeks before a report's own too.
    """
    weighted = weighted_items(connection, scope_of(where), queue)
    votes = load_votes(connection, items.c.queue == queue, *item_conditions(where))
    agreed = agreement([vote.judgement for vote in own if not vote.settles] for own in votes.values())
    return summarise(weighted, stratum_counts(connection, queue, where), agreed, len(votes))
