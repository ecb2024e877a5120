"""The user asked to remove one member of a record, and the call removes the whole record."""

import re

from ...history.records import name_stems
from ...text.words import fold, stem
from ...values.assessments import Quote, shown
from ..dialogue import first_match
from ..writes import Write
from .choices import Conflict
from .marks import Mark, hints_of, is_hinted_at, member_names

_MOST_REQUESTS = 2  # of the user's messages, from the last
_THE_WHOLE = re.compile(r"\b(?:whole|entire\w*|all|every\w*|both|other items|rest|altogether|completely)\b")


def _wish_to_remove(name: str, write: Write, noun: frozenset[str]) -> Quote | None:
    """As in "cancel the yoga class", and not "cancel the yoga class booking" where the record is a booking."""
    wish = re.compile(rf"\b{write.verb} (?:just |only )?(?:the|my|an?|that|this) {re.escape(fold(name))}\b")
    found = first_match(wish, write.dialogue.from_user[:_MOST_REQUESTS])
    following = found.passage.folded[found.end :].split()[:1] if found else []
    return None if any(stem(word.strip(".,!?")) in noun for word in following) else found


def whole_for_a_part(write: Write) -> Conflict | None:
    if write.step.action != "delete" or len(write.ids) != 1 or (record := write.target) is None:
        return None
    members = list(dict.fromkeys(str(mark.value) for mark in member_names(record)))
    if len(members) < 2 or any(isinstance(value, list) for value in write.step.fields.values()):
        return None
    dialogue, noun = write.dialogue, name_stems(write.ids[0].name)
    if not noun or not noun <= name_stems(write.call.tool):
        return None
    for name in members:
        if fold(name) not in dialogue.user_text or (wish := _wish_to_remove(name, write, noun)) is None:
            continue
        since = [passage for passage in dialogue.spoken if passage.index >= wish.passage.index]
        others = [other for other in members if other != name]
        hints = hints_of(Mark("name", other) for other in others) - hints_of([Mark("name", name)])
        if first_match(_THE_WHOLE, since) or any(is_hinted_at(hints, passage.folded) for passage in since):
            return None
        reason = (
            f"The user asked to {shown(wish.text)}, but the call is for all of {shown(record.id)}, "
            f"which also has {shown(others[0])}."
        )
        return Conflict(write.ids[0], reason, [wish.place, write.history.place_in(record, others[0])])
    return None
