"""A real id, but of another record than the one that was described.

A *sibling* is another record that the model could have chosen: one from the same list, or read by the same tool.
"""

from ....model import Flag
from ...check import Check, FlagKind
from ..dialogue import mention_of
from ..writes import Write, on_writes
from .agreed import sibling_id_was_agreed, sibling_was_proposed
from .choices import Choice, Conflict, choices_of
from .described import sibling_was_described
from .extremes import not_the_extreme
from .numbers import ending_never_seen, number_differs, number_fits_another
from .part import whole_for_a_part
from .past import is_already_over
from .singled_out import sibling_was_singled_out
from .unread import picked_unread

WRONG_RECORD = FlagKind(
    "wrong_record",
    "model",
    "Wrong record",
    "The id is real, but belongs to another record than the one that was described.",
    "Let the tool take what users say, such as a name or last digits, or have the model read the record back first.",
)


def _conflict_of(write: Write, choice: Choice) -> Conflict | None:
    if conflict := number_differs(write, choice) or not_the_extreme(write, choice):
        return conflict
    dialogue = write.dialogue
    agreed = [dialogue.proposal] if dialogue.proposal else []
    if dialogue.masked or mention_of(choice.chosen.id, dialogue.from_user[:1] + agreed):
        return None
    if conflict := sibling_id_was_agreed(write, choice):
        return conflict
    if mention_of(choice.chosen.id, dialogue.from_user):
        return None
    return (
        is_already_over(write, choice)
        or sibling_was_proposed(write, choice)
        or sibling_was_described(write, choice)
        or sibling_was_singled_out(write, choice)
    )


def _other_record(write: Write) -> Flag | None:
    if not write.dialogue.whole:
        return None  # the user may have named the record in what is missing
    for choice in choices_of(write):
        if conflict := _conflict_of(write, choice):
            return write.flag(WRONG_RECORD, *conflict)
    for rule in (number_fits_another, ending_never_seen, picked_unread, whole_for_a_part):
        if conflict := rule(write):
            return write.flag(WRONG_RECORD, *conflict)
    return None


CHECK = Check((WRONG_RECORD,), on_writes(_other_record))
