"""The record that an id points at, beside the others that the model could have chosen."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ....model import Place
from ...values.passages import Passage
from ..dialogue import Excerpt, mention_of
from ..records import Record
from ..writes import Sent, Write

_MOST_SIBLINGS = 30
_MOST_CHOICES = 10
_RULES_OUT = re.compile(
    r"(?:\b(?:not|no|than|instead of|except|from|keep|leave|other|like|as|nicht|pas|nao)|n't)\b"
    r"(?<!would like)(?<!'d like)[^.!?,;]*$"
)


class Choice(NamedTuple):
    argument: Sent
    chosen: Record
    siblings: list[Record]  # without those that the call also names


class Conflict(NamedTuple):
    """Why an argument points at the wrong record."""

    argument: Sent
    reason: str
    places: list[Place]


def _read_one_by_one(write: Write, chosen: Record) -> list[Record]:
    """The records that other calls of the same tool showed in the same place."""
    tool = write.history.trace.messages[chosen.message].tool
    alike: dict[str, Record] = {}
    for step in write.answered:
        for record in step.records.values() if step.tool == tool else ():
            if record.holder == chosen.holder and record.id_name == chosen.id_name:
                alike.setdefault(record.id, record)
    return list(alike.values())


def choices_of(write: Write) -> list[Choice]:
    """For each id whose record was shown, the fullest showing of it."""
    choices: list[Choice] = []
    for argument in write.ids[:_MOST_CHOICES]:
        if records := write.records_of(argument):
            chosen = max(records, key=lambda record: len(record.fields))
            others = chosen.listed_with or _read_one_by_one(write, chosen)
            siblings = [record for record in others if record.id not in write.step.sent]
            choices.append(Choice(argument, chosen, siblings[:_MOST_SIBLINGS]))
    return choices


def distinct_traits(record: Record, other: Record) -> dict[str, str]:
    """What tells the record from the other, by the field's name."""
    shared = set(other.traits.values())
    return {name: value for name, value in record.traits.items() if value not in shared}


def is_named(record: Record, other: Record, passages: Sequence[Passage]) -> bool:
    """Whether anything that tells the record from the other was said."""
    return any(mention_of(value, passages) for value in distinct_traits(record, other).values())


def is_ruled_out(excerpt: Excerpt) -> bool:
    """As in "not the blue one", or "the same size as the blue one"."""
    return _RULES_OUT.search(excerpt.passage.before(excerpt.start)) is not None
