"""Read the scores of calls, and test calls by score."""

import operator
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import islice

from sqlalchemy import ColumnElement, Connection, Engine, func, select, tuple_

from ..db.bulk import among
from ..model import Call
from ..score_values import ScoreValue, number_of, read_test
from .score_tables import scores
from .tables import calls

_CALLS_AT_ONCE = 1000
_COMPARISONS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def scores_of_calls(connection: Connection, wanted: Collection[Call]) -> dict[str, dict[str, ScoreValue]]:
    """Each call's scores, by its id. A score of its trace counts before one of its conversation."""
    subjects = {f"trace:{call.trace_id}" for call in wanted}
    subjects.update(f"conversation:{call.conversation}" for call in wanted if call.conversation)
    query = select(scores.c.subject, scores.c.name, scores.c.value).where(among(scores.c.subject, subjects))
    stored: defaultdict[str, dict[str, ScoreValue]] = defaultdict(dict)
    for subject, name, value in connection.execute(query.order_by(scores.c.name)):
        stored[subject][name] = value
    return {
        call.id: stored[f"conversation:{call.conversation or ''}"] | stored[f"trace:{call.trace_id}"] for call in wanted
    }


def with_scores(engine: Engine, stream: Iterator[Call]) -> Iterator[tuple[Call, dict[str, ScoreValue]]]:
    """Each call of a stream with its scores, in constant memory."""
    while batch := list(islice(stream, _CALLS_AT_ONCE)):
        with engine.connect() as connection:
            found = scores_of_calls(connection, batch)
        yield from ((call, found[call.id]) for call in batch)


def has_score(text: str) -> ColumnElement[bool]:
    """The condition on calls for the filter `score`. Values that stand for the same number are equal."""
    test = read_test(text)
    if test.value is None:
        passes = scores.c.name == test.name
    elif (number := number_of(test.value)) is None:
        passes = scores.c.value == func.to_jsonb(func.text(test.value))
    else:
        passes = func.coalesce(_COMPARISONS[test.operator](scores.c.number, number), False)

    # Scores and calls have different shard keys, so Citus allows no subquery on scores that refers to a call. It can
    # send these two to every shard and join them there. Plain Postgres looks each score up by its key.
    tested = select(scores.c.subject, passes.label("passes")).where(scores.c.name == test.name)
    of_trace, of_conversation = tested.subquery(), tested.subquery()
    scored = calls.alias()
    passing = (
        select(scored.c.trace_id, scored.c.id)
        .outerjoin(of_trace, of_trace.c.subject == "trace:" + scored.c.trace_id)
        .outerjoin(of_conversation, of_conversation.c.subject == "conversation:" + scored.c.conversation)
        .where(func.coalesce(of_trace.c.passes, of_conversation.c.passes))
    )
    return tuple_(calls.c.trace_id, calls.c.id).in_(passing)
