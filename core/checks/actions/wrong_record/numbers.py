"""The user named a record by a number: of a phone, an account or a device, or by its last digits."""

import re

from ....jsontext import Json
from ....model import MASK_PREFIX
from ...history.records import DATE, ShownRecord, is_state, name_stems
from ...text.words import stems
from ...values.assessments import Quote, shown
from ...values.passages import MOST_PARSED, Passage
from ..dialogue import mention_of
from ..writes import Sent, Write
from .choices import Choice, Conflict, distinct_traits, is_ruled_out, was_picked_by_user
from .unread import listed_beside

_LONG_NUMBER = re.compile(r"\d(?:[ ().-]{0,2}\d){6,19}")
_NOT_DIGIT = re.compile(r"\D")
_DIGITS_COMPARED = 7  # from the end, since people leave out a country's or an area's code
_MOST_LISTED = 30
_ENDING_IN = re.compile(r"\b([a-z]+) (?:that |which )?end(?:ing|s) (?:in|with) \W{0,4}(\d{4})\b")
_SOMEBODY_ELSE = re.compile(r"\b(?:his|hers?|theirs)\b")
_SOME_OTHER = re.compile(r"\b(?:all|both|every|each|other|another|second|\w+'s) (?:of )?(?:my |our |the )?([a-z]+)")


def _last_digits(value: Json) -> str | None:
    """Of a value that is a long number."""
    if isinstance(value, str) and _LONG_NUMBER.fullmatch(value.lstrip("+(")) and not DATE.match(value):
        return _NOT_DIGIT.sub("", value)[-_DIGITS_COMPARED:]
    return None


def _numbers_of(record: ShownRecord) -> dict[str, str]:
    """The last digits of its long numbers, by their fields."""
    values = {name: value for name, value in record.traits.items() if value != record.id}
    return {name: digits for name, value in values.items() if (digits := _last_digits(value))}


def _long_numbers(passage: Passage) -> dict[str, Quote]:
    matches = _LONG_NUMBER.finditer(passage.folded, 0, MOST_PARSED)
    return {digits: Quote(passage, *found.span()) for found in matches if (digits := _last_digits(found[0]))}


def _numbers_given(write: Write) -> dict[str, Quote]:
    given: dict[str, Quote] = {}
    for passage in write.dialogue.from_user:
        given |= passage.read(_long_numbers)
    return given


def _numbers_called(name: str, write: Write) -> set[str | None]:
    """What earlier calls and their records had under that name."""
    values = [step.fields.get(name) for step in write.answered]
    for step in write.answered:
        if step.shows(name):
            values += [record.attributes.get(name) for record in step.records.values()]
    return set(map(_last_digits, values))


def _is_one_of_several(record: ShownRecord, write: Write) -> bool:
    """Whether a result listed its id among others, which the model may never have read."""
    holders = [holder for step in write.answered if step.shows(record.id) for holder in step.records.values()]
    lists = [value for holder in holders for value in holder.fields.values() if isinstance(value, list)]
    return any(len(members) > 1 and record.id in members for members in lists)


def _spoke_of_another(argument: Sent, write: Write) -> bool:
    """People give their own number to say who they are, and may then speak of another record, or of all."""
    others = stems(" ".join(_SOME_OTHER.findall(write.dialogue.user_text)))
    if others & name_stems(argument.name) or _SOMEBODY_ELSE.search(write.dialogue.user_text):
        return True
    return was_picked_by_user(str(argument.value), write)


def _meant_otherwise(write: Write, choice: Choice) -> bool:
    from_user = write.dialogue.from_user
    if _spoke_of_another(choice.argument, write):
        return True
    traits = [trait for sibling in choice.siblings for trait in distinct_traits(choice.chosen, sibling).items()]
    return any(
        mention_of(value, from_user) for name, value in set(traits) if not is_state(name) and value != choice.chosen.id
    )


def number_differs(write: Write, choice: Choice) -> Conflict | None:
    """The user gave a number of some kind, and the chosen record has another number of that kind."""
    dialogue, chosen = write.dialogue, choice.chosen
    given = _numbers_given(write)
    own = _numbers_of(chosen) if given else {}
    if not own:
        return None
    agreed = dialogue.proposal.read(_long_numbers) if dialogue.proposal else {}
    if any(digits in given or digits in agreed for digits in own.values()):
        return None
    if not choice.siblings and not _is_one_of_several(chosen, write):
        return None
    written = set(map(_last_digits, write.step.sent))  # a new number that the call is to store
    for name in own:
        known = _numbers_called(name, write) - written
        excerpt = next((excerpt for digits, excerpt in given.items() if digits in known), None)
        if excerpt and not _meant_otherwise(write, choice):
            value = chosen.traits[name]
            reason = f"The user gave {shown(excerpt.text)}, but {shown(chosen.id)} has {name} {shown(value)}."
            return Conflict(choice.argument, reason, [excerpt.place, write.history.place_in(chosen, value)])
    return None


def _read_beside(argument: Sent, write: Write) -> list[ShownRecord]:
    """The records whose ids a result listed beside the argument, and which no change names."""
    sent = str(argument.value)
    others = [other for step in write.answered if step.shows(sent) for other in listed_beside(sent, step)]
    records = [record for other in others[:_MOST_LISTED] for record in write.records_of(Sent(argument.path, other))]
    changes = [step for step in [write.step, *write.earlier, *write.later] if records and not step.only_reads]
    return [record for record in records if not any(record.id in step.sent for step in changes)]


def number_fits_another(write: Write) -> Conflict | None:
    """One record of a list has the user's number, and the call names another, whose number was never read."""
    given = _numbers_given(write)
    for argument in write.ids if given else ():
        if any(record.listed_with or _numbers_of(record) for record in write.records_of(argument)):
            continue
        for record in _read_beside(argument, write):
            excerpt = next((given[digits] for digits in _numbers_of(record).values() if digits in given), None)
            if excerpt and not is_ruled_out(excerpt) and not _spoke_of_another(argument, write):
                reason = (
                    f"The user gave {shown(excerpt.text)}, which fits {shown(record.id)}, "
                    f"but the call names {shown(argument.value)}."
                )
                return Conflict(argument, reason, [excerpt.place, write.history.place_in(record)])
    return None


def ending_never_seen(write: Write) -> Conflict | None:
    """The user named a record by its last digits, and the model sent an id without ever finding those digits."""
    dialogue = write.dialogue
    passage = next(
        (each for each in dialogue.from_user if " end" in each.folded and _ENDING_IN.search(each.folded)), None
    )
    if passage is None or (found := _ENDING_IN.search(passage.folded)) is None:
        return None
    noun, digits = found.groups()
    excerpt = Quote(passage, *found.span())
    if is_ruled_out(excerpt) or digits in write.step.text:
        return None
    if any(digits in step.text or step.shows(digits) or step.shows(MASK_PREFIX) for step in write.answered):
        return None
    for argument in write.ids:
        sent = str(argument.value)
        is_that_kind = stems(noun) & (name_stems(sent) | name_stems(argument.name))
        source = next((step for step in write.answered if step.shows(sent)), None)
        if is_that_kind and source and not mention_of(sent, dialogue.spoken):
            reason = f"The user named the {shown(excerpt.text)}, and no result ties those digits to {shown(sent)}."
            return Conflict(argument, reason, [excerpt.place, write.history.place_of(source.result_position, sent)])
    return None
