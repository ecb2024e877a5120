"""The user described one record, or agreed to it, and the call names its sibling."""

import re

from ...text.words import WORD, fold, stems
from ...tool_purpose import ACTIONS
from ...values.assessments import shown
from ...values.passages import Passage
from ..dialogue import Excerpt, first_match, mention_of, stems_of
from ..records import Record, is_state, is_trait, name_stems
from ..writes import Write
from .choices import Choice, Conflict, distinct_traits, is_named, is_ruled_out

_NEAR = 30  # characters
_SHORT_ANSWER = 60
_SENTENCE_END = re.compile(r"[.!?;]\s")
_POINTS_ELSEWHERE = re.compile(r"\b(?:original|default|usual|(?:the|my) (?:other|rest|remaining)|everything else)\b")


def _answers_a_question(write: Write, kind: frozenset[str]) -> bool:
    """Whether the user's last message is a short answer, or one to "which" of this kind of record."""
    question, reply = write.dialogue.prompting, write.dialogue.request
    if not question or not reply or "?" not in question.text:
        return False
    asks_which = "which" in question.folded and not kind.isdisjoint(question.read(stems_of))
    return asks_which or (len(reply.text) <= _SHORT_ANSWER and len(write.dialogue.from_user) > 1)


def _is_about_the_argument(excerpt: Excerpt, write: Write, choice: Choice) -> bool:
    """An answer or a proposal is about the choice at hand. A request must say what to do with the record."""
    kind = name_stems(choice.argument.name) | name_stems(choice.chosen.holder)
    if write.dialogue.proposal or _answers_a_question(write, kind):
        return True
    text = excerpt.passage.folded
    around = stems(text[max(0, excerpt.start - _NEAR) : excerpt.end + _NEAR])
    leading_words = WORD.findall(_SENTENCE_END.split(text[: excerpt.start])[-1])
    has_verb = any(word in (write.verb, "use") or ACTIONS.get(word, "") == write.step.action for word in leading_words)
    return has_verb and not around.isdisjoint(kind)


def _traits_said(sibling: Record, write: Write, choice: Choice, passages: list[Passage]) -> dict[str, Excerpt]:
    arguments = fold(write.step.text)
    said: dict[str, Excerpt] = {}
    for name, value in distinct_traits(sibling, choice.chosen).items():
        excerpt = None if is_state(name) else mention_of(value, passages)
        if excerpt is None or fold(value) in arguments:
            continue  # as another argument, it may be the value to be written
        if not is_ruled_out(excerpt) and _is_about_the_argument(excerpt, write, choice):
            said[name] = excerpt
    return said


def _has_its_own_call(sibling: Record, write: Write) -> bool:
    return any(sibling.id in step.sent for step in [*write.earlier, *write.later] if not step.only_reads)


def _fits_wholly(sibling: Record, chosen: Record, said: dict[str, Excerpt]) -> bool:
    traits = distinct_traits(sibling, chosen)
    return all(name in said for name, value in traits.items() if value != sibling.id and not is_state(name))


def _agreed_by_id(write: Write, choice: Choice) -> tuple[Record, dict[str, Excerpt]] | None:
    """The user said yes to one sibling's id, and no call took that sibling."""
    dialogue = write.dialogue
    if not dialogue.agreed or mention_of(choice.chosen.id, dialogue.last_exchange):
        return None
    named = [
        (sibling, excerpt)
        for sibling in choice.siblings
        if is_trait(sibling.id) and (excerpt := mention_of(sibling.id, dialogue.last_exchange))
    ]
    unused = [(sibling, excerpt) for sibling, excerpt in named if not _has_its_own_call(sibling, write)]
    if len(unused) != 1:
        return None
    sibling, excerpt = unused[0]
    if is_ruled_out(excerpt) or (excerpt.passage.role != "user" and not dialogue.proposal):
        return None
    traits = [value for value in distinct_traits(choice.chosen, sibling).values() if value != choice.chosen.id]
    if traits and all(mention_of(value, dialogue.last_exchange) for value in traits):
        return None  # the chosen one was described in words
    return sibling, {sibling.id_name or "id": excerpt}


def _described_by_traits(write: Write, choice: Choice) -> tuple[Record, dict[str, Excerpt]] | None:
    """The last exchange tells of one sibling, and nothing that the user said or agreed to tells of the chosen one."""
    dialogue, chosen = write.dialogue, choice.chosen
    agreed = [dialogue.proposal] if dialogue.proposal else []
    latest = dialogue.from_user[:1] + agreed
    described = [(each, said) for each in choice.siblings if (said := _traits_said(each, write, choice, latest))]
    if len(described) > 1:
        described = [(each, said) for each, said in described if _fits_wholly(each, chosen, said)]
    if len(described) != 1:
        return None
    sibling, said = described[0]
    if is_named(chosen, sibling, dialogue.from_user + agreed) or first_match(_POINTS_ELSEWHERE, latest):
        return None
    in_proposal = any(mention_of(each.text, agreed) for each in said.values())
    return (sibling, said) if in_proposal or not _has_its_own_call(sibling, write) else None


def sibling_was_described(write: Write, choice: Choice) -> Conflict | None:
    dialogue, chosen = write.dialogue, choice.chosen
    agreed = [dialogue.proposal] if dialogue.proposal else []
    if not choice.siblings or dialogue.masked or mention_of(chosen.id, dialogue.from_user + agreed):
        return None
    described = _agreed_by_id(write, choice) or _described_by_traits(write, choice)
    if described is None:
        return None
    sibling, said = described
    name = next((name for name in said if name in chosen.traits), next(iter(said)))
    excerpt = said[name]
    own = chosen.traits.get(name, chosen.id)
    differs = f"{shown(chosen.id)} has {name} {shown(own)}" if own != chosen.id else f"the call names {shown(own)}"
    told = "said" if excerpt.passage.role == "user" else "agreed to"
    fits = "" if sibling.traits[name] == sibling.id else f", which fits {shown(sibling.id)}"
    reason = f"The user {told} {shown(excerpt.text)}{fits}, but {differs}."
    places = [excerpt.place, write.history.place_in(chosen, own), write.history.place_in(sibling)]
    return Conflict(choice.argument, reason, places)
