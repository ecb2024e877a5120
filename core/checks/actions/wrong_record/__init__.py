"""A real id, but of another record than the one that was described."""

from ....model import Flag
from ...check import Check, FlagKind
from ..writes import Write, on_writes
from .choices import choices_of
from .described import sibling_was_described
from .extremes import not_the_extreme
from .numbers import ending_never_seen, number_differs
from .unread import picked_unread

WRONG_RECORD = FlagKind(
    "wrong_record",
    "model",
    "Wrong record",
    "The id is real, but belongs to another record than the one that was described.",
    "Let the tool take what users say, such as a name or last digits, or have the model read the record back first.",
)


def _other_record(write: Write) -> Flag | None:
    if not write.dialogue.whole:
        return None  # the user may have named the record in what is missing
    for choice in choices_of(write):
        for rule in (number_differs, sibling_was_described, not_the_extreme):
            if conflict := rule(write, choice):
                return write.flag(WRONG_RECORD, *conflict)
    conflict = ending_never_seen(write) or picked_unread(write)
    return write.flag(WRONG_RECORD, *conflict) if conflict else None


CHECK = Check((WRONG_RECORD,), on_writes(_other_record))
