"""What names and descriptions say about a tool or a parameter."""

import re
from collections.abc import Iterable
from typing import Literal

Quantity = Literal["date", "duration", "amount", "id"]


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")
_FILLER = word_set("a an the of for to in on by from with and or its this that is are tool given specific up their")
_SYNONYMS = {
    word: group.split()[0]
    for group in (
        "get fetch look lookup retrieve",
        "search find query",
        "create add make new",
        "update edit modify change",
        "delete remove",
        "run execute",
        "user customer client",
        "info information detail data record",
    )
    for word in group.split()
}
_QUANTITIES: dict[Quantity, set[str]] = {
    "date": {"date", "datetime", "timestamp", "time", "day", "deadline", "birthday", "dob"},
    "duration": {"duration", "timeout", "ttl", "delay"},
    "amount": {"amount", "price", "cost", "fee", "budget", "salary", "balance", "subtotal"},
    "id": {"id", "ids", "uuid", "sku"},
}
_FREE_TEXT = word_set(
    "body command content description expression file filename filepath html input message path paths "
    "dir directory pattern prompt query script selector sql text uri url urls xml"
)
_QUALIFIERS = {"from", "to", "start", "end", "min", "max", "before", "after", "str", "string", "utc"}


def words_of(text: str) -> list[str]:
    """The lower-case words of a name in any style, or of a sentence."""
    return [word.lower() for word in _WORD.findall(text)]


def meaning_of(text: str) -> frozenset[str]:
    """The words that carry meaning, with common synonyms made equal."""
    stems = (word.removesuffix("s") if word.removesuffix("s") in _SYNONYMS else word for word in words_of(text))
    return frozenset(_SYNONYMS.get(word, word) for word in stems if word not in _FILLER)


def is_english(text: str) -> bool:
    """Rules about wording know only English, and keep quiet about other languages."""
    letters = [letter for letter in text[:400] if letter.isalpha()]
    return sum(map(str.isascii, letters)) >= 0.98 * len(letters) and not re.search(
        r"\b(und|der|eine[nr]?|für|les|une|pour|los|una|para|del|uma|het|een)\b", text
    )


def quantity_of(name: str) -> Quantity | None:
    """What a parameter holds, going by its name: `start_date` is a date, and `date_format` is not."""
    words = words_of(name)
    if name.lower() in ("since", "until", "when"):
        return "date"
    if len(words) > 1 and words[-1] in ("at", "on") and words[-2].endswith(("ed", "s", "due", "start", "end")):
        return "date"
    last = next((word for word in reversed(words) if word not in _QUALIFIERS), "")
    return next((quantity for quantity, names in _QUANTITIES.items() if last in names), None)


def is_free_text(name: str) -> bool:
    """Whether a parameter's name says that it holds prose, code or a location, of no set length."""
    return not _FREE_TEXT.isdisjoint(words_of(name)[-1:])


def lacking(paths: list[str], what: str) -> list[tuple[str, str]]:
    """One hit for all of them: a tool that lacks something once usually lacks it everywhere."""
    if len(paths) > 1:
        return [("", f"{listed(paths)} have {what}.")]
    return [(path, f"It has {what}.") for path in paths]


def listed(names: Iterable[str], most: int = 4) -> str:
    """The first few names as code, and a count of the rest."""
    quoted = [f"`{name}`" for name in names]
    if len(quoted) > most + 1:
        quoted[most:] = [f"{len(quoted) - most} more"]
    return " and ".join(filter(None, (", ".join(quoted[:-1]), *quoted[-1:])))
