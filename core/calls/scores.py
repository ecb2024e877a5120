"""Read the scores of calls, and test calls by score."""

import operator
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Connection, Engine, func, select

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

    def verdict_on(subject: ColumnElement[Any]) -> ColumnElement[bool]:
        query = select(passes).where(scores.c.subject == subject, scores.c.name == test.name)
        return query.correlate(calls).scalar_subquery()

    of_trace = verdict_on("trace:" + calls.c.trace_id)
    of_conversation = verdict_on("conversation:" + calls.c.conversation)
    return func.coalesce(of_trace, of_conversation, False)
