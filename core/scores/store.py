"""Read the scores of calls, test calls by score, and keep the names."""

import operator
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Connection, Engine, delete, func, select, update

from ..calls.tables import calls
from ..db.bulk import among
from ..errors import Missing
from ..model import Call
from .model import GoodDirection, ScoreName, ScoreValue, guess_direction, number_of, read_test
from .tables import score_effects, score_names, scores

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


def list_names(connection: Connection) -> list[ScoreName]:
    """The most used first."""
    rows = connection.execute(select(score_names).order_by(score_names.c["count"].desc(), score_names.c.name))
    return [ScoreName(name, count, good or guess_direction(name), guessed=good is None) for name, count, good in rows]


def good_directions(connection: Connection) -> dict[str, GoodDirection]:
    """The names that have a good direction."""
    return {entry.name: entry.good for entry in list_names(connection) if entry.good != "neither"}


def set_direction(connection: Connection, name: str, good: GoodDirection | None) -> None:
    """None goes back to the guess."""
    if not connection.execute(update(score_names).where(score_names.c.name == name).values(good=good)).rowcount:
        raise Missing("No score has this name.")
    connection.execute(delete(score_effects))


def delete_name(connection: Connection, name: str) -> None:
    """Delete a name with all its scores."""
    if not connection.execute(delete(score_names).where(score_names.c.name == name)).rowcount:
        raise Missing("No score has this name.")
    connection.execute(delete(scores).where(scores.c.name == name))
    connection.execute(delete(score_effects))
