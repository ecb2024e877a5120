"""A list lacks what was asked for, or loses members that nobody mentioned."""

import re

from ...jsontext import Json
from ...model import MASK_PREFIX, Flag
from ..check import Check, FlagKind
from ..history.records import ShownRecord, is_trait, name_stems, shape_of
from ..schema_paths import leaves
from ..text.words import SHORT_NOT, fold
from ..values.assessments import Quote, shown
from ..values.passages import Passage
from .dialogue import first_match, mention_of, stems_of
from .writes import Sent, Write, on_writes

OMITTED = FlagKind(
    "omitted",
    "model",
    "Omitted member",
    "A list lacks what was asked for, or loses members that nobody mentioned.",
    "Say in the parameter's description that the list must be complete, or offer tools that add and remove one member.",
)

_MOST_MEMBERS = 50
_MOST_REQUESTS = 3  # of the user's messages, from the last
_REPLACING_VERBS = ("update", "set", "replace", "modify", "edit", "change")
_NEAR = 60  # characters
_SHORTENS = re.compile(
    r"\b(?:only|just|remov\w*|delet\w*|drop\w*|cancel\w*|clear\w*|replac\w*|swap\w*|instead|except|rid|off|out|reset"
    rf"|fewer|single|no longer|not|without|exactly|overwrit\w*)\b|{SHORT_NOT}"
)
_ADDS = re.compile(r"\b(?:add|adding|include|append|invite)\b")
_ITEM = re.compile(r"#?[\w.+-]{0,40}[\d@][\w.@-]{0,60}(?<![.-])")  # an id or an address
_JOINS = re.compile(r", ?|,? (?:and|&|y|und|et|e) ")
_EXCEPTS = re.compile(rf"\b(?:not|except|but|skip|if|unless|whichever|which|those|only|either)\b|{SHORT_NOT}")
_WORD = re.compile(r"[#\w.+@-]+")


def _lists(write: Write) -> list[Sent]:
    return [
        Sent(write.step.prefix + name, value)
        for name, value in write.step.fields.items()
        if isinstance(value, list) and 0 < len(value) <= _MOST_MEMBERS
    ]


def _labels(member: Json, others: list[Json]) -> list[Json]:
    """The values that tell a member from the others in its list."""
    shared = [value for other in others if other is not member for _, value in leaves(other)]
    return [value for _, value in leaves(member) if (is_trait(value) or value is member) and value not in shared]


def _wish_to_add(argument: Sent, write: Write) -> Quote | None:
    """Words such as "add", followed by the list's name or by one of the members sent."""
    names = [*name_stems(argument.name), *(fold(value) for _, value in leaves(argument.value) if is_trait(value))]
    for passage in write.dialogue.from_user[:_MOST_REQUESTS]:
        for adding in _ADDS.finditer(passage.folded):
            following = passage.folded[adding.end() : adding.end() + _NEAR]
            if any(name in following for name in names):
                return Quote(passage, *adding.span())
    return None


def _lost_labels(argument: Sent, record: ShownRecord, write: Write) -> list[Json]:
    """Of the stored members that neither the call nor its result has. Empty if anybody spoke of one."""
    stored = record.fields.get(argument.path)
    if not isinstance(stored, list) or len(stored) > _MOST_MEMBERS:
        return []
    after = write.step.record(record.id)
    kept = fold(str([argument.value, after and after.fields.get(argument.path)]))
    lost: list[Json] = []
    for member in stored:
        labels = _labels(member, stored)
        if not any(fold(str(label)) in kept for label in labels):
            lost += labels
    return [] if any(mention_of(label, write.dialogue.from_user) for label in lost) else lost


def _loses_members(write: Write) -> Flag | None:
    """The user asked to add to a list, and the one that takes its place lacks some of what it held."""
    lists = _lists(write)
    if not lists or write.verb not in _REPLACING_VERBS or (record := write.target) is None:
        return None
    dialogue = write.dialogue
    if not dialogue.whole or MASK_PREFIX in write.step.text:
        return None
    for argument in lists:
        lost = _lost_labels(argument, record, write)
        adding = _wish_to_add(argument, write) if lost else None
        if adding is None or not dialogue.english:
            continue
        said = dialogue.from_user[:_MOST_REQUESTS] + dialogue.last_exchange
        # Before the wish to add, such words count only where they are about the list.
        about_it = [
            each
            for each in said
            if each.index >= adding.passage.index or name_stems(argument.name) & each.read(stems_of)
        ]
        if not first_match(_SHORTENS, about_it):
            reason = f"The user asked to add, but the list replaces one that also held {shown(lost[0])}."
            return write.flag(OMITTED, argument, reason, [write.history.place_in(record, lost[0]), adding.place])
    return None


def _enumerations(passage: Passage) -> list[list[Quote]]:
    """Each run of ids or addresses of one shape, as in "T-1, T-2 and T-3"."""
    runs: list[list[Quote]] = []
    for word in _WORD.finditer(passage.folded):
        if found := _ITEM.match(passage.folded, *word.span()):
            item = Quote(passage, *found.span())
            last = runs[-1][-1] if runs else None
            follows = last and _JOINS.fullmatch(passage.folded, last.end, item.start)
            if last and follows and shape_of(last.text) == shape_of(item.text):
                runs[-1].append(item)
            else:
                runs.append([item])
    return runs


def _is_accounted_for(item: str, request: Passage, write: Write) -> bool:
    """Whether another call took it, or a result or the assistant spoke of it and may have given a reason."""
    looked_up = any(step.only_reads and step.position > request.index for step in write.earlier)
    if looked_up and not write.dialogue.english:
        return True  # the request may have set a condition
    since = write.history.trace.messages[request.index + 1 : write.call.position + 1]
    texts = [message.text for message in since] + [step.text for step in write.later]
    return any(item in fold(text) for text in texts)


def _lacks_a_member(write: Write) -> Flag | None:
    """The user listed ids or addresses, and the call has several of them, while no call has the rest."""
    lists = _lists(write)
    request = write.dialogue.request if lists else None
    if request is None or not write.dialogue.whole or _EXCEPTS.search(request.folded):
        return None
    for argument in lists:
        members = {fold(str(member)).lstrip("#") for member in argument.value}
        for run in request.read(_enumerations):
            lacking = [item for item in run if fold(item.text).lstrip("#") not in members]
            if len(run) - len(lacking) < 2 or not lacking:
                continue
            if not _is_accounted_for(fold(lacking[0].text).lstrip("#"), request, write):
                reason = f"The user listed {shown(lacking[0].text)} with the others, but {argument.path} lacks it."
                return write.flag(OMITTED, argument, reason, [lacking[0].place])
    return None


CHECK = Check((OMITTED,), on_writes(_lacks_a_member, _loses_members))
