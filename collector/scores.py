"""Read scores from `gen_ai.evaluation.result` events and from transcripts."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Engine

from ..core.errors import UserError
from ..core.jsontext import Json
from ..core.privacy.erasures import Subject, erased_among
from ..core.scores.model import Score, checked_score
from ..core.scores.recording import TOO_MANY_NAMES, record_scores
from .clocks import EARLIEST
from .facts import Labels
from .otlp.decoding import Signal
from .readers.any_value import plain
from .readers.labels import record_labels
from .readers.record import Record
from .rejections import Rejections

EVALUATION_EVENT = "gen_ai.evaluation.result"


@dataclass
class FoundScores:
    """The scores in one request or file."""

    scores: list[tuple[Score, str]] = field(default_factory=list)  # each with its user's id, or ""

    def read_record(self, signal: Signal, record: Any, resource: Labels, rejected: Rejections) -> bool:
        """Take the evaluations of a span or a log record, and say whether it had any."""
        if signal == "traces" and not record.events and record.name != EVALUATION_EVENT:  # nearly every span
            return False
        read = self._read_span if signal == "traces" else self._read_log
        try:
            return read(record, resource, rejected)
        except Exception as error:  # as with facts, a record that cannot be read costs only itself
            rejected.add(f"{EVALUATION_EVENT}: unreadable record ({type(error).__name__})")
            return False

    def _read_span(self, span: Any, resource: Labels, rejected: Rejections) -> bool:
        evaluations = [(event, event.time_unix_nano) for event in span.events if event.name == EVALUATION_EVENT]
        if not evaluations and span.name == EVALUATION_EVENT:
            evaluations = [(span, span.end_time_unix_nano)]
        for source, nanoseconds in evaluations:
            labels = record_labels(Record(span), resource)
            self._read_evaluation(Record(source), span.trace_id, labels, nanoseconds, rejected)
        return bool(evaluations)

    def _read_log(self, log: Any, resource: Labels, rejected: Rejections) -> bool:
        if log.event_name and log.event_name != EVALUATION_EVENT:
            return False
        record = Record(log)
        if not log.event_name and record.text("event.name") != EVALUATION_EVENT:
            return False
        self._read_evaluation(
            record, log.trace_id, resource, log.time_unix_nano or log.observed_time_unix_nano, rejected
        )
        return True

    def _read_evaluation(
        self, record: Record, trace_id: bytes, outer: Labels, nanoseconds: int, rejected: Rejections
    ) -> None:
        value = _attribute(record, "gen_ai.evaluation.score.value")
        if value is None:
            value = _attribute(record, "gen_ai.evaluation.score.label")
        if value is None and "error.type" in record.attributes:
            return  # the evaluator failed, which says nothing about the conversation
        labels = record_labels(record, outer)
        try:
            score = checked_score(
                record.text("gen_ai.evaluation.name"),
                value,
                trace_id=trace_id.hex() if any(trace_id) else None,
                conversation=labels.conversation,
                time=datetime.fromtimestamp(nanoseconds / 1e9, UTC) if nanoseconds >= EARLIEST else None,
            )
        except UserError as error:
            rejected.add(f"{EVALUATION_EVENT}: {error}")
            return
        self.scores.append((score, labels.user))
        if score.trace_id and score.conversation:
            self.scores.append((replace(score, trace_id=None, implied=True), labels.user))

    def read_transcript(self, given: Json, trace_id: str, labels: Labels, rejected: Rejections) -> None:
        """Take a transcript's `scores`: a map from name to value, or a list of objects with both."""
        for name, value in _names_and_values(given, rejected):
            if value is None:
                continue  # not scored
            try:
                score = checked_score(name, value, trace_id=trace_id, conversation=labels.conversation)
            except UserError as error:
                rejected.add(f"one of its scores was left out: {error}")
            else:
                self.scores.append((score, labels.user))

    def store(self, engine: Engine, rejected: Rejections) -> None:
        """Commit the scores. Those of the erased are dropped without a word, like their spans."""
        if not self.scores:
            return
        with engine.begin() as connection:
            users: set[Subject] = {("user", user) for _, user in self.scores if user}
            erased = erased_among(connection, users)
            recorded = record_scores(connection, [score for score, user in self.scores if ("user", user) not in erased])
        for score in recorded.past_name_limit:
            if not score.implied:
                rejected.add(TOO_MANY_NAMES)


def _names_and_values(given: Json, rejected: Rejections) -> Iterable[tuple[Json, Json]]:
    if isinstance(given, dict):
        return given.items()
    if isinstance(given, list) and all(isinstance(entry, dict) and "value" in entry for entry in given):
        return [(entry.get("name"), entry["value"]) for entry in given if isinstance(entry, dict)]
    if given is not None:
        rejected.add('its "scores" were left out: give an object such as {"task_success": 1}')
    return []


def _attribute(record: Record, key: str) -> Json:
    return plain(record.attributes[key].value) if key in record.attributes else None
