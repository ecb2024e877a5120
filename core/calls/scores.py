"""Read the scores of calls, and test calls by score."""

import operator
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from sqlalchemy import Boolean, ColumnElement, Connection, Engine, func, select
from sqlalchemy.dialects.postgresql import array

from ..db.bulk import among
from ..model import Call
from ..score_values import ScoreTest, ScoreValue, number_of, read_test
from .score_tables import scores
from .tables import calls

_CALLS_AT_ONCE = 1000
_COMPARISONS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SUBJECTS_OF_CALL = ("trace:" + calls.c.trace_id, "conversation:" + calls.c.conversation)  # the first counts first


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


def _passes(test: ScoreTest) -> ColumnElement[bool]:
    """Whether a score with the test's name passes it. Values that stand for the same number are equal."""
    if test.value is None:
        return scores.c.name == test.name
    if (number := number_of(test.value)) is None:
        return scores.c.value == func.to_jsonb(func.text(test.value))
    return func.coalesce(_COMPARISONS[test.operator](scores.c.number, number), False)


def has_score(text: str) -> ColumnElement[bool]:
    """The condition on calls for the filter `score`. It looks up each call's score, which Citus does not allow."""
    test = read_test(text)
    passes = select(_passes(test)).where(scores.c.name == test.name).correlate(calls)
    by_subject = [passes.where(scores.c.subject == subject).scalar_subquery() for subject in _SUBJECTS_OF_CALL]
    return func.coalesce(*by_subject, False)


def has_score_on_shards(text: str, others: Sequence[ColumnElement[bool]]) -> ColumnElement[bool]:
    """`has_score` for Citus, where a call and its score lie on different shards.

    The scores of the calls that meet the other conditions are tested first, and every shard gets the results as one
    JSON object. Were they sent as rows, which have no index there, a shard might read them all for each call.
    """
    test = read_test(text)
    subjects = select(func.unnest(array(_SUBJECTS_OF_CALL))).where(*others).distinct().correlate(None)
    wanted = (scores.c.name == test.name) & scores.c.subject.in_(subjects)
    results = select(func.jsonb_object_agg(scores.c.subject, _passes(test))).where(wanted).cte()
    passes = select(results).scalar_subquery()
    by_subject = [func.jsonb_extract_path_text(passes, subject).cast(Boolean) for subject in _SUBJECTS_OF_CALL]
    return func.coalesce(*by_subject, False)
