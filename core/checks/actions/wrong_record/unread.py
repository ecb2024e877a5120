"""The model picked one of several bare ids, without reading the record behind it."""

import re

from ...values.assessments import shown
from ..dialogue import first_match, mention_of
from ..history import Step
from ..records import shape_of
from ..writes import Write
from .choices import Conflict

_NEEDS_NO_READING = re.compile(
    r"\b(?:all|both|every|each|any|either|whichever|first|second|third|last|latest|newest|oldest|recent|one of|rest)\b"
)


def _listed_beside(record_id: str, step: Step) -> list[str]:
    """The other ids of a list in the result, if they look so alike that nothing tells them apart."""
    for record in step.records.values():
        for members in record.fields.values():
            if isinstance(members, list) and record_id in members:
                others = [str(member) for member in members if member != record_id]
                return others if all(shape_of(other) == shape_of(record_id) for other in others) else []
    return []


def picked_unread(write: Write) -> Conflict | None:
    dialogue = write.dialogue
    for argument in write.ids:
        record_id = argument.value
        if argument.path != argument.name or not isinstance(record_id, str) or "9" not in shape_of(record_id):
            continue
        if write.records_of(argument) or mention_of(record_id, dialogue.spoken):
            continue
        showings = [step for step in write.answered if step.shows(record_id) or record_id in step.sent]
        if not showings or not all(_listed_beside(record_id, step) for step in showings):
            continue
        others = _listed_beside(record_id, showings[0])
        touched = {value for step in [*write.earlier, *write.later] for value in step.sent}
        if touched.issuperset(others) or not dialogue.english or first_match(_NEEDS_NO_READING, dialogue.from_user):
            continue
        reason = f"A result listed {len(others) + 1} ids, and {shown(record_id)} was neither read nor named by anybody."
        return Conflict(argument, reason, [write.history.place_of(showings[0].result_position, record_id)])
    return None
