"""The record that an id points at, beside the others that the model could have chosen."""

import re
from typing import NamedTuple

from ....model import Place
from ...history.records import ShownRecord, shape_of
from ...lazy import lazy
from ...text.words import SHORT_NOT, fold
from ...values.assessments import Quote, shown
from ..dialogue import mention_of
from ..writes import Sent, Write
from .marks import hints_apart, is_hinted_at

DEFINITE = r"\b(?:the|my|our|his|her|their|\w+'s)"  # a pattern for the word before "cheapest" or "next"

_MOST_SIBLINGS = 30
_MOST_CHOICES = 10
_ONE_OF_SEVERAL = re.compile(r"\b(?:own|other|another|second|as well|too(?! \w))\b")
_CODE = re.compile(r"\w[\w-]*")
_FROM = re.compile(r"\bfrom\b[^.!?,;\n]*$")
_MOVES_AWAY = re.compile(r"[^.!?\n]{0,60}\bto\b")
_RULES_OUT = re.compile(
    rf"(?:\b(?:not|no|than|instead of|except|keep|leave|other|like|as|nicht|pas|nao)|{SHORT_NOT})\b"
    r"(?<!would like)(?<!'d like)(?<!you like)[^.!?,;\n]*$"
)


class Conflict(NamedTuple):
    """Why an argument points at the wrong record."""

    argument: Sent
    reason: str
    places: list[Place]


def _read_one_by_one(write: Write, chosen: ShownRecord) -> list[ShownRecord]:
    """The records that other calls of the same tool showed in the same place."""
    tool = write.history.trace.messages[chosen.message].tool
    alike: dict[str, ShownRecord] = {}
    for step in write.answered:
        for record in step.records.values() if step.tool == tool else ():
            if record.holder == chosen.holder and record.id_name == chosen.id_name:
                alike.setdefault(record.id, record)
    return list(alike.values())


class Choice:
    """An id in a call, with the fullest showing of its record."""

    def __init__(self, write: Write, argument: Sent) -> None:
        self._write = write
        self.argument = argument
        self.chosen = max(write.records_of(argument), key=lambda record: len(record.fields))

    @lazy
    def siblings(self) -> list[ShownRecord]:
        """Without those that the call also names. Finding them may parse many results."""
        others = self.chosen.listed_with or _read_one_by_one(self._write, self.chosen)
        return [record for record in others if record.id not in self._write.step.sent][:_MOST_SIBLINGS]


def _is_the_users_own(record_id: str, write: Write) -> bool:
    """Whether the user brought the id up, and has not just said yes to something that lacks it."""
    dialogue = write.dialogue
    if fold(record_id).lstrip("#") not in dialogue.user_text:
        return False
    first = mention_of(record_id, reversed(dialogue.spoken))
    if first is None or first.passage.role != "user":
        return False
    return not dialogue.agreed or mention_of(record_id, dialogue.last_exchange) is not None


def choices_of(write: Write) -> list[Choice]:
    """One for each id whose record was shown, unless it is the user's own."""
    arguments = [each for each in write.ids[:_MOST_CHOICES] if not _is_the_users_own(str(each.value), write)]
    return [Choice(write, argument) for argument in arguments if write.records_of(argument)]


def distinct_traits(record: ShownRecord, other: ShownRecord) -> dict[str, str]:
    """What tells the record from the other, by the field's name."""
    shared = set(other.traits.values())
    return {name: value for name, value in record.traits.items() if value not in shared}


def is_accounted_for(sibling: ShownRecord, write: Write, choice: Choice) -> bool:
    """Whether the sibling was named for another call: of this tool, or of any if both records were discussed."""
    tools = {step.tool for step in [*write.earlier, *write.later] if not step.only_reads and sibling.id in step.sent}
    if not tools or write.call.tool in tools:
        return bool(tools)
    return is_hinted_at(hints_apart(choice.chosen, sibling), write.dialogue.text)


def was_picked_by_user(record_id: str, write: Write) -> bool:
    """Whether the user brought the id up, or was shown it as one of several. To repeat the only one is no choice."""
    first = mention_of(record_id, reversed(write.dialogue.spoken))
    if first is None or first.passage.role == "user":
        return first is not None
    alike = {code for code in _CODE.findall(first.passage.folded) if shape_of(code) == shape_of(first.text.lower())}
    return len(alike) > 1 or _ONE_OF_SEVERAL.search(first.passage.folded) is not None


def sibling_fits(write: Write, choice: Choice, sibling: ShownRecord, field: str, said: Quote) -> Conflict:
    """The conflict where what was said is in that field of the sibling."""
    chosen = choice.chosen
    own = chosen.attributes.get(field, chosen.id)
    differs = f"{shown(chosen.id)} has {field} {shown(own)}" if own != chosen.id else f"the call names {shown(own)}"
    told = "said" if said.passage.role == "user" else "agreed to"
    fits = "" if field == (sibling.id_name or "id") else f", which fits {shown(sibling.id)}"
    reason = f"The user {told} {shown(said.text)}{fits}, but {differs}."
    places = [said.place, write.history.place_in(chosen, own), write.history.place_in(sibling)]
    return Conflict(choice.argument, reason, places)


def is_ruled_out(excerpt: Quote) -> bool:
    """As in "not the blue one", "the same size as the blue one", or "from the blue one to the red"."""
    before = excerpt.passage.before(excerpt.start)
    if _FROM.search(before) and _MOVES_AWAY.match(excerpt.passage.folded, excerpt.end):
        return True
    return _RULES_OUT.search(before) is not None
