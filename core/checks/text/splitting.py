"""Split a name in any style and any script, or a sentence, into its words."""

import re
import unicodedata

# Each character stands for its class: A upper case, a lower case, s the letter s, 9 a digit, x a letter without case,
# and j one of a script that is written without spaces.
_WORD = re.compile(
    r"""
      A{2,}s(?![as])    # an acronym's plural, as in userIDs
    | A+(?![as])        # an acronym, as in getHTTPStatus
    | A?[as]+
    | 9+
    | j{1,2}
    | x+
    """,
    re.VERBOSE,
)
_MOST_REMEMBERED = 50_000  # characters; text from outside could hold every one that Unicode has


def _class_of(character: str) -> str:
    if character.isdecimal():
        return "9"
    if character.isupper():
        return "A"
    if character == "s":
        return "s"
    if character.islower() or "\u0300" <= character <= "\u036f":  # an accent that was typed apart from its letter
        return "a"
    if not unicodedata.category(character).startswith(("L", "M")):
        return " "
    return "j" if "\u3040" <= character <= "\u9fff" else "x"


class _Classes(dict[int, str]):
    """A table for `str.translate`, filled as characters turn up."""

    def __missing__(self, code: int) -> str:
        found = _class_of(chr(code))
        if len(self) < _MOST_REMEMBERED:
            self[code] = found
        return found


_CLASSES = _Classes()


def split_words(text: str) -> list[str]:
    """The words in lower case: `getHTTPStatus_codes` is get, http, status, codes.

    Chinese and Japanese fall into pairs of characters.
    """
    return [text[word.start() : word.end()].lower() for word in _WORD.finditer(text.translate(_CLASSES))]
