"""What names and descriptions say about a tool or a parameter."""

import re
import unicodedata
from typing import Literal

from ..text.splitting import split_words
from ..text.words import STOP_WORDS, stem, vocabulary

Quantity = Literal["date", "duration", "amount", "id"]

# Words that can stand for each other. This is narrower than a tool's action: to rename and to move both update.
_SYNONYMS = (
    "get fetch look lookup retrieve",
    "search find query",
    "create add make new",
    "update edit modify change",
    "delete remove",
    "run execute",
    "user customer client",
    "info information detail data record",
)
_MEANINGS = {stem(word): group.split()[0] for group in _SYNONYMS for word in group.split()}
# Stop words that tell one tool from another: `sign_in` from `sign_out`, `get_my_orders` from `get_all_orders`.
_TELLING_STOP_WORDS = vocabulary("all any one me my no not only out before after until")
_QUANTITIES: dict[Quantity, set[str]] = {
    "date": {"date", "datetime", "timestamp", "time", "day", "deadline", "birthday", "dob"},
    "duration": {"duration", "timeout", "ttl", "delay"},
    "amount": {"amount", "price", "cost", "fee", "budget", "salary", "balance", "subtotal"},
    "id": {"id", "ids", "uuid", "sku"},
}
_FREE_TEXT = vocabulary(
    "body command content description expression file filename filepath html input message path paths "
    "dir directory pattern prompt query script selector sql text uri url urls xml"
)
_QUALIFIERS = {"from", "to", "start", "end", "min", "max", "before", "after", "str", "string", "utc"}
_FOREIGN_WORD = re.compile(r"\b(und|der|eine[nr]?|für|les|une|pour|los|una|para|del|uma|het|een)\b")
_LANGUAGE_SAMPLE = 400  # characters
_LEAST_ASCII_SHARE = 0.98  # of the letters of English text


def meanings_in(text: str) -> list[str]:
    """Return the stems that carry meaning, in order, with synonyms made equal."""
    stems = (stem(word) for word in split_words(text) if word not in STOP_WORDS or word in _TELLING_STOP_WORDS)
    return [_MEANINGS.get(word, word) for word in stems]


def is_english(text: str) -> bool:
    """Guess whether a text is English, the only language that the rules about wording know."""
    text = unicodedata.normalize("NFC", text)  # or an accent stands apart from an ASCII letter
    letters = [letter for letter in text[:_LANGUAGE_SAMPLE] if letter.isalpha()]
    ascii_letters = [letter for letter in letters if letter.isascii()]
    return len(ascii_letters) >= _LEAST_ASCII_SHARE * len(letters) and not _FOREIGN_WORD.search(text)


def quantity_of(name: str) -> Quantity | None:
    """Tell from its name what a parameter holds: `start_date` is a date, and `date_format` is not."""
    words = split_words(name)
    if name.lower() in ("since", "until", "when"):
        return "date"
    if len(words) > 1 and words[-1] in ("at", "on") and words[-2].endswith(("ed", "s", "due", "start", "end")):
        return "date"  # `created_at`, `expires_on`
    last = next((word for word in reversed(words) if word not in _QUALIFIERS), "")
    return next((quantity for quantity, names in _QUANTITIES.items() if last in names), None)


def is_free_text(name: str) -> bool:
    """Tell whether a parameter's name says that it holds prose, code or a location, of no set length."""
    return not _FREE_TEXT.isdisjoint(split_words(name)[-1:])
