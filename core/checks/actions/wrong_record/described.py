"""The user described one record, or agreed to its description, and the call names a sibling of it."""

import re

from ...history.records import ShownRecord, name_stems
from ...text.words import WORD, fold, stems
from ...tool_purpose import ACTIONS
from ...values.assessments import Quote
from ..dialogue import first_match, mention_of, stems_of
from ..writes import Write
from .choices import Choice, Conflict, is_accounted_for, is_ruled_out, sibling_fits
from .marks import Mark, hints_apart, is_figure, is_hinted_at, marks_apart, spellings_of

_NEAR = 30  # characters
_SHORT_ANSWER = 60
_SENTENCE_END = re.compile(r"[.!?;]\s")
_NEXT_WORD = re.compile(r" ([a-z]+)")
_THE_OTHERS = re.compile(
    r"\b(?:(?:the|my) (?:other|rest|remaining)|everything else|(?:original|default|usual|new|next) one)\b"
)
_MOVES_ON = re.compile(r"\b(?:also|other|another|second|next|as well|instead|actually)\b(?!\?)")
_THE_USUAL = re.compile(r"\b(?:original|default|usual)\b([^.!?,\n]{0,30})")


def _answers_a_question(write: Write, kind: frozenset[str]) -> bool:
    """Whether the user's last message is a short answer, or one to "which" of this kind of record."""
    question, reply = write.dialogue.prompting, write.dialogue.request
    if not question or not reply or len(write.dialogue.reply) > 1 or "?" not in question.text:
        return False
    asks_which = "which" in question.folded and not kind.isdisjoint(question.read(stems_of))
    return asks_which or (len(reply.text) <= _SHORT_ANSWER and len(write.dialogue.from_user) > 1)


def _is_about_the_argument(excerpt: Quote, write: Write, choice: Choice) -> bool:
    """An answer or a proposal is about the choice at hand. Any other message must say what kind of thing it means."""
    dialogue = write.dialogue
    kind = name_stems(choice.argument.name) | name_stems(choice.chosen.holder)
    is_latest = excerpt.passage in dialogue.last_exchange
    if is_latest and (dialogue.proposal or _answers_a_question(write, kind)):
        return True
    text = excerpt.passage.folded
    around = stems(text[max(0, excerpt.start - _NEAR) : excerpt.end + _NEAR])
    if around.isdisjoint(name_stems(choice.argument.name) or kind):
        return False
    if dialogue.proposal:
        return True
    leading_words = WORD.findall(_SENTENCE_END.split(text[: excerpt.start])[-1])
    return any(word in (write.verb, "use") or ACTIONS.get(word, "") == write.step.action for word in leading_words)


def _describes_something_else(excerpt: Quote, mark: Mark, choice: Choice) -> bool:
    """Whether a single word belongs to another noun, as "business" does in "five business days"."""
    following = _NEXT_WORD.match(excerpt.passage.folded, excerpt.end)
    if following is None or not excerpt.text.isalpha() or excerpt.text[0].isupper():
        return False
    chosen = choice.chosen
    names = (choice.argument.name, chosen.holder, mark.name, *chosen.traits.values())
    return not any(stems(following[1]) <= name_stems(name) for name in names)


def _picks_a_record(excerpt: Quote, mark: Mark, write: Write, choice: Choice) -> bool:
    if fold(str(mark.value)) in fold(write.step.text):
        return False  # as another argument, it may be the value to be written
    if is_ruled_out(excerpt) or _describes_something_else(excerpt, mark, choice):
        return False
    return _is_about_the_argument(excerpt, write, choice)


def _latest_description(sibling: ShownRecord, write: Write, choice: Choice) -> tuple[Mark, Quote] | None:
    """Where the user told of the sibling or agreed to it, if nobody has spoken of the chosen one since."""
    dialogue = write.dialogue
    marks = marks_apart(sibling, choice.chosen)
    possible = [(mark, spelling) for mark in marks for spelling in spellings_of(mark, sibling)]
    spellings = [(mark, spelling) for mark, spelling in possible if spelling in dialogue.accepted_text]
    if not spellings:
        return None
    marks_said = {mark for mark, _ in spellings}
    if len(marks_said) == 1 and is_figure(marks_said.pop()):
        return None  # a lone date or sum is often background, as in "you last paid on 5 May"
    own = hints_apart(choice.chosen, sibling)
    if is_hinted_at(own, dialogue.accepted_text):
        return None
    for passage in dialogue.spoken:
        if is_hinted_at(own, passage.folded):
            return None
        for mark, spelling in spellings if passage.role == "user" or passage is dialogue.proposal else ():
            excerpt = mention_of(spelling, [passage])
            if excerpt and _picks_a_record(excerpt, mark, write, choice):
                return mark, excerpt
        if passage.role == "user" and _MOVES_ON.search(passage.folded):
            return None  # what they described before this was another matter
    return None


def _points_elsewhere(write: Write, choice: Choice) -> bool:
    """Whether the record was picked by words that describe none, such as "the usual address"."""
    kind = name_stems(choice.argument.name) | name_stems(choice.chosen.holder) | name_stems(choice.chosen.id)
    exchange = write.dialogue.last_exchange
    nouns = [stems(words) for passage in exchange for words in _THE_USUAL.findall(passage.folded)]
    return any(not noun or noun & kind for noun in nouns) or first_match(_THE_OTHERS, exchange) is not None


def _may_serve_several_calls(write: Write, choice: Choice) -> bool:
    """Whether the record only goes with the change, as the account that pays for it does."""
    is_single = write.is_outermost(choice.argument)
    return is_single and write.last_shown is not None and write.last_shown.id != choice.chosen.id


def sibling_was_described(write: Write, choice: Choice) -> Conflict | None:
    text = write.dialogue.accepted_text
    said = {value for value in choice.chosen.traits.values() if is_hinted_at([fold(value)], text)}
    for sibling in choice.siblings:
        if not said.issubset(sibling.attributes.values()):
            continue  # the usual case, and cheap to tell: something was said that only the chosen record has
        found = _latest_description(sibling, write, choice)
        if found is None or _points_elsewhere(write, choice):
            continue
        mark, excerpt = found
        was_proposed = excerpt.passage is write.dialogue.proposal
        if (was_proposed and _may_serve_several_calls(write, choice)) or not is_accounted_for(sibling, write, choice):
            return sibling_fits(write, choice, sibling, mark.name, excerpt)
    return None
