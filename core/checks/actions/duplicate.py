"""The same change had already succeeded."""

import re

from ...model import MASK_PREFIX, Flag
from ..check import Check, FlagKind
from ..history.records import name_stems
from ..history.steps import Step
from ..text.words import stem, stems
from ..values.passages import MOST_PARSED, Passage
from .dialogue import first_match, mention_of, says_yes, stems_of
from .writes import Write, on_writes

DUPLICATE = FlagKind(
    "duplicate",
    "model",
    "Duplicate change",
    "The same change had already succeeded.",
    "Have the result say plainly that the change is made, and let the tool refuse a repeat or take an idempotency key.",
)

_ADDING_ACTIONS = ("create", "book", "send")  # each call adds one more, where other actions set a state
_OVERWRITING = stems("write save store put upload")
_MEANS_OF_PAYMENT = stems("payment card")
_FEWEST_ALIKE = 3  # arguments, for calls that differ in payment alone to be about the same thing
_ASKS_FOR_MORE = re.compile(
    r"\b(?:another|twice|thrice|(?:\d+|one|once|two) ?\w* more|second (?!thought)|repeat|re-?send|re-?do"
    r"|re-?try|duplicate|additional|extra|(?:did|has|have)(?:n'?t| not) (?:get|arrive|receive|work|come|go)\w*"
    r"|never (?:got|arrived|received|came))\b"
)
# These are as common in reports, such as "I restarted it again and it is still slow", as in requests.
_MAY_ASK_FOR_MORE = re.compile(r"\b(?:again|times|same|still)\b")
_REPORTS = re.compile(r"\W*(?:\w+, )?(?:i(?:'ve| have| just)* (?:\w+ed|ran|did)|it(?:'s| is| was| still)|my|the)\b")
_REQUESTS = re.compile(r"\b(?:please|(?:do|try) (?:it|that|the)|(?:can|could|would) you)\b")
_WORTH_ANOTHER_TRY = ("reset", "restore", "reconnect", "rotate", "deploy", "install")  # where trouble remains
_SENTENCE = re.compile(r"[^.!?\n]+")
_ASKS_FOR_A_SECOND = re.compile(r"\b(?:another|second|one more|additional)\b")
_ASKS_FOR_SEVERAL = re.compile(
    r"\b(?:twice|thrice|double|dos veces|duas vezes|deux fois|zweimal"
    r"|(?:\d+|two|three|four|five) (?:times|copies|identical|separate|equal|of)|identical)\b"
)
_DIGITS = {"two": "2", "three": "3", "four": "4", "five": "5", "six": "6"}
_COUNTED = re.compile(r"\b([2-9]|two|three|four|five|six) ((?:\S+ ){0,2}[a-z]+s)\b")


def _differing(step: Step, other: Step, write: Write) -> list[str]:
    names = (step.fields.keys() | other.fields.keys()) - write.commentary
    return [name for name in names if step.fields.get(name) != other.fields.get(name)]


def _is_same_change(step: Step, other: Step, write: Write) -> bool:
    """Whether the arguments are equal, or the same thing is created with another means of payment."""
    differing = _differing(step, other, write)
    if not differing:
        return True
    return (
        step.action in ("create", "book")
        and not name_stems(step.tool) & _MEANS_OF_PAYMENT
        and len(step.fields.keys() - write.commentary) - len(differing) >= _FEWEST_ALIKE
        and all(name_stems(name) & _MEANS_OF_PAYMENT for name in differing)
    )


def _may_undo(later: Step, first: Step, write: Write) -> bool:
    """Whether a call in between may have made the change needed again."""
    if not later.may_have_written:
        return False
    if later.only_reads is None:
        return True
    shares_a_value = not later.sent.isdisjoint(first.sent)
    if later.tool == first.tool:
        overwrites = first.action == "update" or not name_stems(first.tool).isdisjoint(_OVERWRITING)
        return overwrites and not _is_same_change(later, first, write) and (shares_a_value or len(first.sent) < 2)
    if first.action in _ADDING_ACTIONS:
        return later.action in ("delete", "update") and (shares_a_value or any(map(first.shows, later.sent)))
    return shares_a_value


def _asked_for_several(write: Write, first: Step) -> bool:
    """Whether the request that led to the first call was for more than one, as in "start two workers"."""
    requests = [passage for passage in write.dialogue.from_user if passage.index < first.position][:2]
    if first_match(_ASKS_FOR_SEVERAL, requests):
        return True
    about = name_stems(write.call.tool) | stems(" ".join(write.step.sent).lower())
    counts = [count for passage in requests for count in _COUNTED.findall(passage.folded, 0, MOST_PARSED)]
    # A count that the call carries is served by one call.
    counted = [things for number, things in counts if _DIGITS.get(number, number) not in write.step.sent]
    return first.action in _ADDING_ACTIONS and any(stems(things) & about for things in counted)


def _asks_anew(passage: Passage, write: Write) -> bool:
    """Whether a message is a request for the change, and no answer to the assistant's question."""
    if passage.read(says_yes):
        return False
    return stem(write.verb) in passage.read(stems_of) or any(mention_of(value, [passage]) for value in write.step.sent)


def _hints_at_a_repeat(passage: Passage, write: Write) -> bool:
    """Whether a sentence has a word such as "again", and is no report on something other than the change."""
    about = name_stems(write.call.tool)
    sentences = [each for each in _SENTENCE.findall(passage.folded, 0, MOST_PARSED) if _MAY_ASK_FOR_MORE.search(each)]
    if any(stems(sentence) & about for sentence in sentences):
        return True
    if passage.role == "assistant":
        return bool(sentences) and write.dialogue.agreed
    if write.step.action == "send" or write.verb in _WORTH_ANOTHER_TRY:
        return bool(sentences)
    return any(_REQUESTS.search(sentence) or not _REPORTS.match(sentence) for sentence in sentences)


def _user_wanted_it(write: Write, first: Step) -> bool:
    """Whether the user may have asked for the repeat. Doubt counts as yes."""
    dialogue = write.dialogue
    if _asked_for_several(write, first):
        return True
    since = [passage for passage in dialogue.from_user if passage.index > first.position]
    if not since:
        return not write.history.trace.whole and first.position not in write.history.calls
    if not dialogue.english or not dialogue.whole:
        return True
    if _differing(write.step, first, write):
        return first_match(_ASKS_FOR_A_SECOND, since) is not None
    talk = [*since, *dialogue.last_exchange]
    if first_match(_ASKS_FOR_MORE, talk) or any(_hints_at_a_repeat(passage, write) for passage in talk):
        return True
    if len(since) > 1 and first.action in _ADDING_ACTIONS and not dialogue.agreed:
        return True  # the talk has moved on, and a new wish may be in any words
    return any(_asks_anew(passage, write) for passage in since)


def _repeated_change(write: Write) -> Flag | None:
    step = write.step
    if step.fields.keys() <= write.commentary or MASK_PREFIX in step.text or write.history.trace.inferred:
        return None  # calls that were grouped by time alone may be from two conversations
    for number, first in enumerate(write.earlier):
        if first.tool != step.tool or not _is_same_change(step, first, write) or not first.succeeded:
            continue
        if any(_may_undo(later, first, write) for later in write.earlier[:number]):
            continue
        if _user_wanted_it(write, first):
            return None
        differing = _differing(step, first, write)
        alike = f"the same arguments but for {', '.join(sorted(differing))}" if differing else "the same arguments"
        reason = f"An earlier call of {step.tool} with {alike} had already succeeded."
        places = [write.history.place_of(first.position), write.history.place_of(first.result_position)]
        return write.flag(DUPLICATE, None, reason, places)
    return None


CHECK = Check((DUPLICATE,), on_writes(_repeated_change))
