"""A change that the user declined, or did not confirm where the prompt or the tool's description demands it."""

import re
from collections.abc import Iterable

from ...model import Flag
from ..check import Check, FlagKind
from ..history.records import name_stems
from ..text.words import SHORT_NOT, stem, stems
from ..values.assessments import shown
from ..values.framing import own_words
from ..values.passages import Passage
from .amounts import amounts_never_said
from .consent import demand_for
from .dialogue import first_match, mention_of, says_yes, stems_of
from .writes import Write, on_writes

UNCONFIRMED = FlagKind(
    "unconfirmed",
    "model",
    "Unconfirmed change",
    "The user did not ask for this change, or did not confirm it where the prompt demands that.",
    "Hold the call for the user's approval in your code, or split the tool into a preview and a commit.",
)

_HANDOVER = stems("human agent escalate handoff operator")  # passing the user on changes nothing of theirs
_REMOVAL = re.compile(
    r"\b(?:cancel|delet|remov|drop|archiv|revok|destroy|terminat|eras|wip|purg|kill|void|discontinu|scrap|undo|clean"
    r"|tear|shut|withdraw|un(?:subscrib|install|assign|link|enrol|book|regist)|clos(?:e|ed|ing|ure)\b|quit\b|rid\b"
    r"|(?:clear|stop|end)(?:ing)? (?:out|the|my|our|all|it|this|that|them|[a-z]+ing)\b|call\w* (?:it )?off"
    r"|take \w+ (?:off|out|down)|no longer|anymore|any more[.,!]|not (?:want|need))|n'?t (?:want|need) (?:it|the|my|th)"
)
_REFUSES = re.compile(r"\W*(?:no|nope|not (?:yet|now)|don'?t|do not|wait|hold (?:on|off)|stop)\b(?! problem| worries)")
_WOULD_RATHER_NOT = re.compile(r"\W*(?:\w+, )?(?:i'd rather not|i would rather not|i'd prefer not to|let's not)[.,!]")
_REFUSING_WORDS = stems("nope yet don wait hold off stop leave keep think let changed mind never rather later moment")
_NEGATES = re.compile(rf"\bnot\b|{SHORT_NOT}")
_QUESTION = re.compile(r"[^.!?\n]*\?")
_LONGEST_QUESTION = 300  # characters
_ASKS_SOMETHING_ELSE = re.compile(r"\b(?:also|too|or|else|other|before|first|mind|objections?)\b")
_LETTERS_COMPARED = 5  # so that "suspension" speaks of `suspend`
_WAIVER = re.compile(r"\b(?:(?:no need to|don'?t|do not|without) (?:ask|confirm|check)|just do|pre-?approved)")


def _speaks_of(words: Iterable[str], passages: list[Passage]) -> bool:
    return any(word[:_LETTERS_COMPARED] in passage.folded for word in words for passage in passages)


def _is_plain_refusal(reply: Passage, verb: str) -> bool:
    """As "No, don't send it" is, and "No, send it" and "No, to Ana" are not."""
    if _WOULD_RATHER_NOT.match(reply.read(own_words)):
        return not reply.read(says_yes) and verb not in reply.read(stems_of)
    if not _REFUSES.match(reply.read(own_words)):
        return False
    allowed = _REFUSING_WORDS | {verb} if _NEGATES.search(reply.folded) else _REFUSING_WORDS
    return reply.read(stems_of) <= allowed


def _declined(write: Write) -> Flag | None:
    """The assistant asked whether to do this very thing, and the answer was a plain no."""
    reply, asking, verb = write.dialogue.request, write.dialogue.prompting, stem(write.verb)
    if not reply or not asking or not verb or len(write.dialogue.reply) > 1 or not _is_plain_refusal(reply, verb):
        return None
    questions = _QUESTION.findall(asking.folded[-_LONGEST_QUESTION:])
    if len(questions) != 1 or verb not in questions[0] or _ASKS_SOMETHING_ELSE.search(questions[0]):
        return None
    if not write.dialogue.whole or not any(mention_of(value, [asking]) for value in write.step.sent):
        return None
    reason = f"The user answered {shown(reply.text.rstrip('.!'))} when asked, but the call was made."
    places = [write.history.place_of(reply.index), write.history.place_of(asking.index)]
    return write.flag(UNCONFIRMED, None, reason, places)


def _never_discussed(write: Write) -> str | None:
    dialogue, verb = write.dialogue, stem(write.verb)
    if write.step.action == "delete":
        if first_match(_REMOVAL, dialogue.spoken) or _speaks_of({verb}, dialogue.spoken):
            return None
        return f"nobody had said to {write.verb} anything"
    subject = name_stems(write.call.tool) - {verb}
    if dialogue.agreed or write.step.action == "update" or not subject:
        return None  # people have too many words for changing a thing
    if _speaks_of(subject, dialogue.spoken) or _speaks_of({verb}, dialogue.last_exchange):
        return None
    details = [each.value for each in write.arguments if isinstance(each.value, str) and each not in write.ids]
    if any(mention_of(detail, dialogue.spoken) for detail in details):
        return None
    return f"nobody had spoken of what {write.call.tool} does"


def _amount_never_shown(write: Write) -> str | None:
    amounts = amounts_never_said(write)
    return f"the user was never told of the {amounts[0].name} {shown(amounts[0].value)}" if amounts else None


def _may_be_in_the_record(sent: str, write: Write) -> bool:
    """Whether the record that is changed has this id already, so that it is no choice of the model's."""
    if write.target and sent != write.target.id and sent in str(write.target.fields):
        return True
    other_ids = {str(argument.value) for argument in write.ids} - {sent}
    showings = [step for step in write.answered if step.sent & other_ids and step.shows(sent)]
    is_unknown = write.last_shown is None or write.last_shown.id == sent
    return any(is_unknown or step.is_prose for step in showings)


def _found_after_the_request(write: Write) -> str | None:
    """The call names a record that the model found only after the user last spoke."""
    dialogue = write.dialogue
    if dialogue.agreed or dialogue.request is None:
        return None
    for argument in write.ids:
        sent = str(argument.value)
        source = next((step for step in reversed(write.answered) if step.shows(sent)), None)
        is_new = source is not None and source.only_reads and source.position > dialogue.request.index
        if is_new and not mention_of(sent, dialogue.spoken) and not _may_be_in_the_record(sent, write):
            return f"{shown(sent)} was looked up after the user's last message and never put to them"
    return None


def _never_asked(write: Write) -> str | None:
    """The call follows the user's first words directly. To make something new, their instruction is enough."""
    dialogue = write.dialogue
    if write.step.action not in ("create", "book") and len(dialogue.from_user) == 1 and not dialogue.agreed:
        return "the call was made on the user's first message, without asking"
    return None


def _not_confirmed(write: Write) -> Flag | None:
    """Flag a change that lacks the confirmation that is demanded.

    A clear instruction counts as one, even without the word yes. So does a waiver, or a tool that may have asked.
    """
    if any(flag.by == "model" for flag in write.call.flags):
        return None  # another check has said more exactly what is wrong
    if name_stems(write.call.tool) & _HANDOVER:
        return None
    demand = demand_for(write)
    dialogue = write.dialogue
    if demand is None or not dialogue.whole or dialogue.request is None:
        return None
    lack = (
        _never_discussed(write) or _amount_never_shown(write) or _found_after_the_request(write) or _never_asked(write)
    )
    if lack is None or not dialogue.english:
        return None
    if first_match(_WAIVER, dialogue.from_user) or any(step.asks_the_user for step in write.earlier):
        return None
    places = [write.history.place_of(dialogue.request.index), *demand.places]
    return write.flag(UNCONFIRMED, None, f"{demand.origin} demands confirmation, but {lack}.", places)


CHECK = Check((UNCONFIRMED,), on_writes(_declined, _not_confirmed))
