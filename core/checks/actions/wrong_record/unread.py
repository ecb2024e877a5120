"""The model picked one of several bare ids, without reading the record behind it."""

import re

from ...history.records import name_stems, shape_of
from ...history.steps import Step
from ...text.words import stems
from ...values.assessments import shown
from ..writes import Sent, Write
from .choices import Conflict, was_picked_by_user

_PICKS_UNSEEN = re.compile(
    r"\b(?:(?<!'s )(?<!at )all|both|every|each|any|either|whichever|latest|newest|oldest|recent|one of|rest"
    r"|(?:the|my|our) (?:first|second|third|last))\b"
    r"(?=((?: [a-z]+){0,3}))"
)
_STANDS_FOR_A_NOUN = re.compile(r"$| (?:of (?:them|those|these)|ones?|is|will|would|please)\b")


def listed_beside(record_id: str, step: Step) -> list[str]:
    """The other ids of a list in the result, if they look so alike that nothing tells them apart."""
    for record in step.records.values():
        for members in record.fields.values():
            if isinstance(members, list) and record_id in members:
                others = [str(member) for member in members if member != record_id]
                return others if all(shape_of(other) == shape_of(record_id) for other in others) else []
    return []


def _needs_no_reading(argument: Sent, write: Write) -> bool:
    """Whether the user asked for "all my cards" or "the first one". "Any idea?" picks nothing."""
    kind = name_stems(argument.name) | name_stems(write.call.tool)
    following = _PICKS_UNSEEN.findall(write.dialogue.user_text)
    return any(_STANDS_FOR_A_NOUN.match(words) or stems(words) & kind for words in following)


def picked_unread(write: Write) -> Conflict | None:
    """Find an id that a result listed among others like it, and that nobody read or picked."""
    dialogue = write.dialogue
    for argument in write.ids:
        record_id = argument.value
        if not write.is_outermost(argument) or not isinstance(record_id, str) or "9" not in shape_of(record_id):
            continue
        if write.records_of(argument) or was_picked_by_user(record_id, write):
            continue
        showings = [step for step in write.answered if step.shows(record_id) or record_id in step.sent]
        if not showings or not all(listed_beside(record_id, step) for step in showings):
            continue
        others = listed_beside(record_id, showings[0])
        touched = {value for step in [*write.earlier, *write.later] for value in step.sent}
        if touched.issuperset(others) or not dialogue.english or _needs_no_reading(argument, write):
            continue
        reason = (
            f"A result listed {len(others) + 1} ids, and {shown(record_id)} was neither read nor picked by the user."
        )
        return Conflict(argument, reason, [write.history.place_of(showings[0].result_position, record_id)])
    return None
