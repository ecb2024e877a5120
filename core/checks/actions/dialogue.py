"""What the user and the assistant said to each other before a call."""

import re
from collections.abc import Iterable

from ...jsontext import Json
from ...model import MASK_PREFIX
from ..history.steps import MOST_MESSAGES, History
from ..lazy import lazy
from ..text.words import find_phrase, fold, stems
from ..values.assessments import Quote
from ..values.framing import own_words
from ..values.language import is_english
from ..values.passages import MOST_PARSED, Passage, Passages, is_legible

_SAYS_YES = re.compile(
    r"\b(?:yes|yeah|yep|yup|go ahead|proceed|i confirm|confirmed|i agree|i approve|do it|please do|go for it"
    r"|(?:sounds|looks) (?:good|great|fine|right|perfect)|that works|that's (?:right|correct|fine))\b"
    r"|^\W*(?:ok|okay|sure|correct|confirm|alright|absolutely|approved?|y)\b"
)
_RESERVATION = re.compile(
    r"\b(?:but|however|actually|instead|wait|except|rather|also|before|if not|don'?t|do not|skip|otherwise|rest)\b"
)


def says_yes(reply: Passage) -> bool:
    return _SAYS_YES.search(reply.read(own_words)) is not None


def has_reservation(reply: Passage) -> bool:
    """Whether a reply changes or adds anything."""
    return _RESERVATION.search(reply.folded, 0, MOST_PARSED) is not None


def stems_of(passage: Passage) -> frozenset[str]:
    return stems(passage.read(own_words))


def mention_of(value: Json, passages: Iterable[Passage]) -> Quote | None:
    """The first of the passages to hold the value as whole words. `gift_wrap` may be written "gift wrap"."""
    phrase = fold(str(value)).strip().lstrip("#").removesuffix(".0")
    if not phrase:
        return None
    forms = (phrase, phrase.replace("_", " ")) if "_" in phrase else (phrase,)
    for passage in passages:
        for form in forms:
            if form in passage.folded and (start := find_phrase(passage.folded, form)) >= 0:
                return Quote(passage, start, start + len(form))
    return None


def first_match(pattern: re.Pattern[str], passages: Iterable[Passage]) -> Quote | None:
    for passage in passages:
        if found := pattern.search(passage.folded, 0, MOST_PARSED):
            return Quote(passage, *found.span())
    return None


def _in_a_row(newest_first: list[Passage]) -> list[Passage]:
    """The first passage, with those of the same speaker that came directly before it."""
    row = newest_first[:1]
    for passage in newest_first[1:]:
        if (passage.role, passage.index) != (row[-1].role, row[-1].index - 1):
            break
        row.append(passage)
    return row


class Dialogue:
    """The talk up to the user's last message before a call. What the assistant said after that, they never answered."""

    def __init__(self, history: History, passages: Passages, position: int) -> None:
        messages = history.trace.messages
        first = max(0, position - MOST_MESSAGES)
        self._complete = history.trace.whole and history.is_in_sight(position)
        self.spoken: list[Passage] = []  # newest first
        for index in range(position - 1, first - 1, -1):
            role = messages[index].role
            if role == "user" or (role == "assistant" and self.spoken):
                self.spoken.append(passages[index])
        self.from_user = [passage for passage in self.spoken if passage.role == "user"]
        self.request = self.from_user[0] if self.from_user else None

    @lazy
    def whole(self) -> bool:
        """Whether all of it was read, so that what is not in it was never said."""
        if not self._complete or not self.request:
            return False
        return all(map(is_legible, self.spoken))

    @lazy
    def text(self) -> str:
        """All of it, folded, for a quick test of whether something was said at all."""
        return "\n".join(passage.folded for passage in self.spoken)

    @lazy
    def user_text(self) -> str:
        return "\n".join(passage.folded for passage in self.from_user)

    @lazy
    def accepted_text(self) -> str:
        """What the user said, and the proposal that they last agreed to."""
        return f"{self.user_text}\n{self.proposal.folded}" if self.proposal else self.user_text

    @lazy
    def masked(self) -> bool:
        return any(MASK_PREFIX in passage.text for passage in self.spoken)

    @lazy
    def english(self) -> bool:
        return is_english(self.from_user[:4])

    @lazy
    def reply(self) -> list[Passage]:
        """The user's last message, and those that they sent straight before it."""
        return _in_a_row(self.spoken)

    @lazy
    def prompting(self) -> Passage | None:
        """The assistant's message that the user's reply answers."""
        before = self.spoken[len(self.reply) :]
        return before[0] if before and before[0].role == "assistant" else None

    @lazy
    def agreed(self) -> bool:
        """Whether the user's reply has a yes in it."""
        return any(passage.read(says_yes) for passage in self.reply)

    @lazy
    def proposal(self) -> Passage | None:
        """The message that the user last answered, if they agreed to it as it stood."""
        ends_in_yes = self.request is not None and self.request.read(says_yes)
        return self.prompting if ends_in_yes and not any(each.read(has_reservation) for each in self.reply) else None

    @lazy
    def last_exchange(self) -> list[Passage]:
        """The user's reply, and what the assistant had said in one go before it."""
        return self.reply + _in_a_row(self.spoken[len(self.reply) :]) if self.prompting else self.reply
