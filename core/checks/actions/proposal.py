"""The arguments depart from what the user agreed to, or hold an option that they were asked for and never chose."""

import re

from ...model import Flag
from ..check import Check
from ..history.records import name_stems
from ..schema_paths import leaves
from ..text.words import stems
from ..value_flags import INVENTED, WRONG_VALUE
from ..values.assessments import shown
from .amounts import amounts_never_said
from .dialogue import first_match, mention_of, stems_of
from .writes import Sent, Write, on_writes

_NEAR = 80  # characters
_AGREEING = stems(
    "go ahead proceed confirm confirmed sure correct right good great fine sounds like both want much yeah yep"
)
_NAMES_A_DEFAULT = re.compile(r"\b(?:default|otherwise|unless|assum|recommend|suggest|i(?:'ll| will) (?:use|put|go))")
_SEVERAL = re.compile(r"\b(?:both|two|three|four|all|pair|each|twice|[2-9] ?x|x ?[2-9]|[2-9] of|quantity|them|these)\b")


def _substitutes(write: Write) -> list[Sent]:
    """The amounts and the records of the call that the user never heard of."""
    spoken = write.dialogue.from_user + write.dialogue.last_exchange
    records = [each for each in write.ids if write.records_of(each) and not mention_of(each.value, spoken)]
    return amounts_never_said(write) + records


def _changed_after_failure(write: Write) -> Flag | None:
    """The call that the user agreed to failed, and the model put something else in its place without asking."""
    dialogue = write.dialogue
    if not dialogue.agreed or not dialogue.request or not dialogue.whole:
        return None
    asked_at = dialogue.request.index
    attempts = [step for step in write.answered if step.position > asked_at and step.tool == write.call.tool]
    if not attempts or any(step.succeeded for step in attempts):
        return None
    first = attempts[-1]
    dropped = [Sent(*leaf) for leaf in leaves(first.arguments) if Sent(*leaf) not in write.arguments]
    for argument in _substitutes(write):
        for old in dropped:
            if old.path != argument.path or argument.value in first.sent:
                continue
            # Putting right an id that never existed departs from nothing.
            was_real = not isinstance(old.value, str) or write.records_of(old)
            if was_real and (agreed := mention_of(old.value, dialogue.last_exchange)):
                reason = (
                    f"The user agreed to {shown(agreed.text)}, but when that failed "
                    f"the model sent {shown(argument.value)} without asking."
                )
                places = [agreed.place, write.history.place_of(first.result_position)]
                return write.flag(WRONG_VALUE, argument, reason, places)
    return None


def _option_never_chosen(write: Write) -> Flag | None:
    """The assistant listed a parameter's options, and the user's reply was a bare yes."""
    dialogue = write.dialogue
    question, reply = dialogue.proposal, dialogue.request
    subject = name_stems(write.call.tool)
    if not question or not reply or any(each.read(stems_of) - _AGREEING - subject for each in dialogue.reply):
        return None  # any other word may be the option, put differently
    if not dialogue.whole or not dialogue.english or _NAMES_A_DEFAULT.search(question.folded):
        return None
    for argument in write.arguments:
        if not isinstance(argument.value, str) or not (offered := mention_of(argument.value, [question])):
            continue
        line = question.folded[max(0, offered.start - _NEAR) : offered.end + _NEAR]
        if " or " not in line or name_stems(argument.name).isdisjoint(stems(line)):
            continue
        schema = write.schema_of(argument.path)
        options = schema.get("enum") if schema and "default" not in schema else None
        others = [option for option in options if option != argument.value] if isinstance(options, list) else []
        if not any(mention_of(option, [question]) for option in others):
            continue
        option_words = stems(str(argument.value).lower().replace("_", " ")) - subject
        if not option_words or any(option_words & passage.read(stems_of) for passage in dialogue.from_user):
            continue
        reason = f"The user was asked for the {argument.name} and gave none, so {shown(argument.value)} is a guess."
        return write.flag(INVENTED, argument, reason, [write.history.place_of(reply.index), offered.place])
    return None


def _listed_twice(write: Write) -> Flag | None:
    """An id stands twice in a list, though the user agreed to one."""
    dialogue = write.dialogue
    listed = [argument for argument in write.ids if argument.path.endswith("[]")]
    twice = next((argument for argument in listed if listed.count(argument) > 1), None)
    if twice is None or not dialogue.proposal or not dialogue.whole or not dialogue.english:
        return None
    if len({argument.value for argument in listed if argument.path == twice.path}) > 1:
        return None
    if first_match(_SEVERAL, [*dialogue.from_user, dialogue.proposal]):
        return None
    reason = f"{shown(twice.value)} is listed more than once, but the proposal that the user agreed to spoke of one."
    return write.flag(WRONG_VALUE, twice, reason, [write.history.place_of(dialogue.proposal.index)])


CHECK = Check((WRONG_VALUE, INVENTED), on_writes(_changed_after_failure, _option_never_chosen, _listed_twice))
