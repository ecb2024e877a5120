"""The user asked for the cheapest, the largest or the latest, and a sibling beats the chosen record."""

import re

from ...history.records import DATE, ShownRecord, is_state, name_stems
from ...text.words import stems
from ...values.assessments import Quote, shown
from ...values.grammar.dates import read_dates
from ...values.passages import MOST_PARSED, Passage, passage_of
from ..dialogue import mention_of
from ..writes import Write
from .choices import DEFINITE, Choice, Conflict, is_ruled_out

_BY_PRICE = {"cheapest": min, "least expensive": min, "most expensive": max}
_BY_DATE = {"oldest": min, "earliest": min, "latest": max, "newest": max, "most recent": max, "last": max}
_BY_SIZE = {"smallest": min, "lowest": min, "largest": max, "biggest": max, "highest": max}
_PICKS = _BY_PRICE | _BY_DATE | _BY_SIZE
_SUPERLATIVE = re.compile(rf"{DEFINITE} ({'|'.join(_PICKS)})\b")
_CONDITION = re.compile(r"[^.!?]*\b(?:that|which|with|without|under|over|above|below|at least|after|before|if|but)\b")
_SENTENCE_END = re.compile(r"[.!?]")

_PRICES = stems("price cost fee")
_SUMS = stems("amount balance total")
_ANY_RECORD = stems("option choice")
_NEAR = 30  # characters
_LONGEST_SENTENCE = 1000  # characters; the date grammar refuses a whole message that is a table of numbers
_MOST_REQUESTS = 3  # of the user's messages, from the last


def _superlatives(passage: Passage) -> list[Quote]:
    return [Quote(passage, *found.span(1)) for found in _SUPERLATIVE.finditer(passage.folded, 0, MOST_PARSED)]


def _has_condition(asked: Quote) -> bool:
    """Whether the rest of the sentence narrows the wish, as "that has a lift" and "on Friday" do."""
    if _CONDITION.match(asked.passage.folded, asked.end):
        return True
    if asked.text.lower() not in _BY_DATE:
        return False
    following = passage_of(asked.passage.text[asked.end : asked.end + _LONGEST_SENTENCE])
    dates = following.read(read_dates)
    return bool(dates) and not _SENTENCE_END.search(following.folded, 0, dates[0].start)


def _measure(superlative: str, following: str, record: ShownRecord) -> str | None:
    """The field that a superlative ranks by, if only one can be meant."""
    if superlative in _BY_DATE:
        fields = [name for name, value in record.attributes.items() if DATE.match(str(value))]
    else:
        wanted = _PRICES if superlative in _BY_PRICE else stems(following)
        if wanted & _SUMS:
            wanted |= _SUMS
        numeric = [name for name, value in record.attributes.items() if type(value) in (int, float)]
        fields = [name for name in numeric if name_stems(name) & wanted]
    return fields[0] if len(fields) == 1 else None


def _is_as_eligible(sibling: ShownRecord, chosen: ShownRecord, measure: str, write: Write) -> bool:
    """Whether it is in the same state as the chosen record, and has all that the user said of that."""
    own, other = chosen.attributes[measure], sibling.attributes.get(measure)
    if type(other) not in ((str,) if isinstance(own, str) else (int, float)):
        return False
    for name, value in chosen.attributes.items():
        if name == measure or value == chosen.id or sibling.attributes.get(name) == value:
            continue
        if isinstance(value, bool) or is_state(name) or sibling.attributes.get(name) in (0, None):
            return False
        if mention_of(value, write.dialogue.from_user):
            return False
    return True


def _is_called(superlative: str, mention: Quote) -> bool:
    """Whether the assistant says, with no condition, that this is the one: "The cheapest plan is Starter"."""
    claim = re.compile(rf"\b(?:the|your) {superlative}(?: \w+){{0,2}} is\W+(?:the )?$")
    return mention.passage.role == "assistant" and claim.search(mention.passage.before(mention.start, 80)) is not None


def not_the_extreme(write: Write, choice: Choice) -> Conflict | None:
    """Find an eligible sibling that beats the record, unless the wish had a condition or the user saw the choice."""
    dialogue, chosen = write.dialogue, choice.chosen
    wishes = [wish for passage in dialogue.from_user[:_MOST_REQUESTS] for wish in passage.read(_superlatives)]
    asked = wishes[0] if wishes else None
    if asked is None or is_ruled_out(asked) or _has_condition(asked):
        return None
    superlative, text = asked.text.lower(), asked.passage.folded
    measure = _measure(superlative, text[asked.end : asked.end + _NEAR], chosen)
    around = stems(text[max(0, asked.start - _NEAR) : asked.end + _NEAR])
    kind = name_stems(choice.argument.name) | name_stems(chosen.holder) | name_stems(chosen.id) | _ANY_RECORD
    if measure is None or around.isdisjoint(kind):
        return None
    own = chosen.attributes[measure]
    since = [passage for passage in dialogue.spoken if passage.index >= asked.passage.index]
    told = [mention_of(value, reversed(since)) for value in (own, chosen.id, chosen.attributes.get("name", chosen.id))]
    if any(told) and not any(_is_called(superlative, mention) for mention in told if mention):
        return None  # the user knew what they were getting
    eligible = [sibling for sibling in choice.siblings if _is_as_eligible(sibling, chosen, measure, write)]
    best = _PICKS[superlative]([chosen, *eligible], key=lambda record: record.attributes[measure])
    if best is chosen or any(best.id in step.sent for step in [*write.earlier, *write.later] if not step.only_reads):
        return None
    better = best.attributes[measure]
    reason = (
        f"The user asked for the {superlative}, but {shown(chosen.id)} has {measure} {shown(own)} "
        f"and {shown(best.id)} has {shown(better)}."
    )
    places = [asked.place, write.history.place_in(best, better), write.history.place_in(chosen, own)]
    return Conflict(choice.argument, reason, places)
