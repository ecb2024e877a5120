"""A message of the conversation, with what the grammars have read in it so far."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from ...masks import ANY_MASK
from ...model import MASK_PREFIX, Role
from ..check import Context
from ..text.words import fold
from .grammar.numerals import NUMBER_WORDS, Shifts, in_digits

T = TypeVar("T")

MOST_PARSED = 6000  # characters of one message that the grammars read: about a thousand words
MOST_SEARCHED = 200_000  # and that are searched for literal text
REDACTED = "__REDACTED__"

_LETTERS_ONLY = bytes(byte if 97 <= byte <= 122 else 32 for byte in range(256))
_DIGITS = re.compile("[0-9][0-9]*")
_ESCAPE = re.compile(r"\\(?:n|u[0-9a-f]{4})")
_MOST_NUMBERS = 1000  # more is a table, not prose


class TooLong(Exception):
    """There is more to weigh than a call has time for."""


class Passage:
    """Traces that have the same message at the same index share one, so it knows nothing else of its trace."""

    __slots__ = ("_read", "folded", "index", "role", "text", "tool")

    def __init__(self, index: int, role: Role, text: str, tool: str = "") -> None:
        self.index = index
        self.role = role
        self.text = text
        self.tool = tool
        self.folded = fold(text[:MOST_SEARCHED])
        self._read: dict[Callable[[Passage], Any], Any] = {}

    def read(self, reader: Callable[["Passage"], T]) -> T:
        """What the reader finds in this passage. It runs once, however many calls ask."""
        found = self._read.get(reader)
        if found is None:
            found = self._read[reader] = reader(self)
        return found

    def before(self, start: int, length: int = 40) -> str:
        """The folded text that leads up to a position."""
        return self.folded[max(0, start - length) : start]


class Passages(dict[int, Passage]):
    """The passages of one trace by their indexes, each made when it is first asked for."""

    def __init__(self, context: Context) -> None:
        self._messages = context.trace.messages
        self._memo = context.memo

    def __missing__(self, index: int) -> Passage:
        message = self._messages[index]
        passage = self[index] = self._memo(Passage, index, message.role, message.text, message.tool)
        return passage


def is_encoded(passage: Passage) -> bool:
    """Whether a user's words came in JSON with escapes, which hide some of them from the grammars."""
    return passage.role == "user" and passage.text.startswith('{"') and _ESCAPE.search(passage.folded) is not None


def is_legible(passage: Passage, longest: int = MOST_PARSED) -> bool:
    """Whether all of it can be read, so that what is not found in it was not said there."""
    return len(passage.text) <= longest and REDACTED not in passage.text and not is_encoded(passage)


def plain_words(passage: Passage) -> set[str]:
    """The passage's runs of the letters a to z. A table of bytes finds them several times faster than a pattern."""
    as_bytes = passage.folded[:MOST_PARSED].encode("ascii", "replace")
    return set(as_bytes.translate(_LETTERS_ONLY).decode().split())


class Prose:
    """A passage as the grammars see it: folded, with numbers in digits. `words` tells which rules are worth trying."""

    __slots__ = ("has_digits", "shifts", "text", "words")

    def __init__(self, passage: Passage) -> None:
        self.text = passage.folded[:MOST_PARSED]
        if MASK_PREFIX in self.text:  # a mask's digits are a digest, which nobody said
            self.text = ANY_MASK.sub(lambda mask: "#" * len(mask[0]), self.text)
        if len(self.text) > 2 * _MOST_NUMBERS and len(_DIGITS.findall(self.text)) > _MOST_NUMBERS:
            raise TooLong
        self.words = passage.read(plain_words)
        self.shifts: Shifts = []
        if said := self.words & NUMBER_WORDS:
            self.text, self.shifts = in_digits(self.text, said)
        self.has_digits = _DIGITS.search(self.text) is not None

    def place(self, position: int) -> int:
        """The same position in the message."""
        for start, shift in reversed(self.shifts):
            if position >= start:
                return position + shift
        return position


def passage_of(text: str) -> Passage:
    """An argument such as "next Friday", to be read as a user's words are."""
    return Passage(-1, "user", text)
