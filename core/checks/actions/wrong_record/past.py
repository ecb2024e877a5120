"""The user spoke of the next meeting, lesson or trip, and the call names one that is over."""

import re
from datetime import date

from ...history.records import DATE, ShownRecord, name_stems
from ...text.words import fold, stems
from ...values.assessments import Quote, shown
from ...values.passages import MOST_PARSED
from ..writes import Write
from .choices import DEFINITE, Choice, Conflict, is_ruled_out

_NEXT = re.compile(
    rf"{DEFINITE} (?P<word>next|upcoming) (?!week|month|year|\w*day\b|available|free)"
    r"(?P<thing>[^.,!?\n]{1,80})"
)
_BEGINNINGS = stems("start begin departure scheduled")
_REPEATS = stems("recurrence recurring rrule repeats frequency")
_LEADS_TO_A_TIME = ("to ", "for ", "until ", "on ", "in ", "with ")  # "move Monday's lesson to the next lesson's slot"


def _beginning(record: ShownRecord) -> tuple[str, str] | None:
    """The one field that says when it begins, with its value. A series that began long ago may still have dates."""
    if any(name_stems(str(name)) & _REPEATS for name in record.fields):
        return None
    dated = [(name, str(value)) for name, value in record.attributes.items() if DATE.match(str(value))]
    beginnings = [(name, value) for name, value in dated if name_stems(name) & _BEGINNINGS]
    return beginnings[0] if len(beginnings) == 1 else None


def _describes(words: str, choice: Choice) -> bool:
    """Whether the words name the record's kind, or hold its title."""
    record = choice.chosen
    kind = name_stems(choice.argument.name) | name_stems(record.id_name)
    return bool(stems(" ".join(words.split()[:3])) & kind) or any(
        fold(each) in words for each in record.traits.values()
    )


def _wish_for_the_next(write: Write, choice: Choice) -> Quote | None:
    """Where the request asks for the next of such records, if no other call of the tool may serve that wish."""
    request = write.dialogue.request
    found = _NEXT.search(request.folded, 0, MOST_PARSED) if request else None
    if not request or not found or not _describes(found["thing"], choice):
        return None
    wish = Quote(request, *found.span("word"))
    if is_ruled_out(wish) or request.before(found.start()).endswith(_LEADS_TO_A_TIME):
        return None
    others = [step for step in [*write.earlier, *write.later] if step.position > request.index]
    return None if any(step.tool == write.call.tool and step.succeeded for step in others) else wish


def is_already_over(write: Write, choice: Choice) -> Conflict | None:
    wish = _wish_for_the_next(write, choice)
    beginning = _beginning(choice.chosen) if wish else None
    if not wish or not beginning:
        return None
    field, value = beginning
    today = min(write.todays, default=date.min).isoformat()
    if value[: len(today)] >= today:
        return None
    reason = f"The user asked for the {wish.text} one, but {shown(choice.chosen.id)} has {field} {shown(value)}."
    return Conflict(choice.argument, reason, [wish.place, write.history.place_in(choice.chosen, value)])
