"""Find a name as people really write it: shortened, as initials, or with a slip of the finger."""

import re
from collections.abc import Collection

from rapidfuzz.distance import OSA, Prefix

from ..text.words import STOP_WORDS, fold, stem
from .assessments import Quote
from .framing import own_words
from .passages import MOST_PARSED, Passage

_TOKEN = re.compile(r"[^\W_]+")
_DOT_IN_INITIALS = re.compile(r"(?<=\b[a-z])\.(?=[a-z]\b)")
_DIGIT = re.compile(r"\d")
_CAPITALISED = re.compile(r"\b[A-ZÀ-Þ][\w'&-]*(?:(?: (?:of|the|de|la|and))? (?!I\b)[A-ZÀ-Þ][\w'&-]*){0,6}")
_STARTS_SENTENCE = re.compile(r"(?:^|[.!?:\n])\W*$")
_SHORTEST_MISTYPED = 6  # letters; with fewer, a slip often makes another word


def words_of(folded: str) -> list[str]:
    return _TOKEN.findall(_DOT_IN_INITIALS.sub("", folded) if "." in folded else folded)


def _tokens(passage: Passage) -> list[re.Match[str]]:
    return list(_TOKEN.finditer(passage.folded, 0, MOST_PARSED))


def proper_names(passage: Passage) -> list[Quote]:
    """Runs of capitalised words, less the capital that only starts a sentence."""
    names: list[Quote] = []
    unframed = passage.read(own_words)
    for found in _CAPITALISED.finditer(passage.text, 0, MOST_PARSED):
        start, (first, _, rest) = found.start(), found[0].partition(" ")
        if unframed[start] == " ":
            continue
        starts_sentence = _STARTS_SENTENCE.search(unframed[max(0, start - 4) : start]) and not first.isupper()
        if starts_sentence or first.partition("'")[0] == "I":
            start += len(first) + 1
            if not rest[:1].isupper():
                continue
        if passage.folded[start : found.end()].partition("'")[0] not in STOP_WORDS:
            names.append(Quote(passage, start, found.end()))
    return names


def _alike(said: str, word: str) -> bool:
    """Whether they are the same word but for its ending or a typo."""
    shorter = min(len(said), len(word))
    if said == word or (shorter > 2 and stem(said) == stem(word)):
        return True
    if shorter < 4 or said[0] != word[0] or not word.isalpha() or len(said) == len(word) == 4:
        return False
    typos = 1 if shorter < 9 else 2
    return OSA.distance(said, word, score_cutoff=typos) <= typos


def has_with_typo(passage: Passage, word: str) -> bool:
    """Whether the passage has a long word with a slip of the finger."""
    said = (token[0] for token in passage.read(_tokens))
    return len(word) >= _SHORTEST_MISTYPED and any(_alike(one, word) and stem(one) != stem(word) for one in said)


def _shortens(said: str, word: str, capitalised: bool) -> bool:
    """Whether what was said is the start of the word, as "Chris" is of Christopher, or nearly: "Italy", Italian."""
    shared = Prefix.similarity(said, word) if word.isalpha() else 0
    if shared == len(said):
        return shared >= (3 if capitalised else 5)
    return shared >= 4 and len(said) - shared <= min(3, shared - 2) and said not in STOP_WORDS


def _is_drawn_from(said: str, word: str) -> bool:
    """Whether a few letters all stand in the word, in their order, as "Rd" does in Road."""
    letters = iter(word)
    return 1 < len(said) < 5 and said.isalpha() and all(letter in letters for letter in said)


def _abbreviates(written: str, words: list[str]) -> bool:
    """Whether it is the words' initials, perhaps with a letter more ("NYC"), or is drawn from one word ("ATL")."""
    said, initials = written.lower(), "".join(word[0] for word in words if word not in ("of", "the", "and"))
    if len(initials) > 1 and said == initials:
        return written.isupper() or said not in STOP_WORDS
    if not 2 <= len(said) <= 4 or said in STOP_WORDS:
        return False
    if len(initials) <= 1:
        return written.isupper() and len(said) > 2 and said[0] == initials and _is_drawn_from(said, words[0])
    if written.isupper():
        return said[:-1] == initials or initials.endswith(said)
    return said[:-1] == initials and set(said[1:-1]).isdisjoint("aeiou")


def _is_enough(quote: Quote, heard: Collection[str], telling: list[str]) -> bool:
    """Whether the words heard stand for the whole name. "Rio" does, but the "Port" of another port does not."""
    passage, missing = quote.passage, [word for word in telling if word not in heard]
    if len(missing) > 3 * len(heard) or (telling[0] in missing and not set(heard) & set(words_of(fold(quote.text)))):
        return False
    if not all(map(str.isalpha, missing)) and _DIGIT.search(passage.folded, max(0, quote.start - 8), quote.end + 8):
        return False  # "12 Baker Street" is not 21 Baker Street
    if quote.text[0].isupper():
        around = [name for name in passage.read(proper_names) if name.start < quote.end and quote.start < name.end]
        return all(name.end - name.start <= len(quote.text) + len("'s") for name in around)
    if quote.text in heard and len(quote.text) == 2:
        return True  # initials that are part of the name
    previous = "".join(words_of(quote.lead)[-1:])
    if telling[0] in missing and previous and previous not in STOP_WORDS and not previous.endswith("ing"):
        return False
    return sum(map(len, heard)) >= sum(map(len, missing))


def find_loosely(passage: Passage, words: list[str], *, in_part: bool = True) -> Quote | None:
    """Where the passage names what the words name, without spelling it the same way."""
    joined, initials = "".join(words), "".join(word[0] for word in words)
    split_in_two = (joined, initials, words[0][0] + words[-1])  # "Sun Set", "L.A.", "E. coli"
    telling = [word for word in words if word not in STOP_WORDS] or words
    tokens = passage.read(_tokens)
    heard: dict[str, re.Match[str]] = {}
    for number, token in enumerate(tokens):
        said = token[0]
        if said[0] not in initials:
            continue
        written = passage.text[token.start() : token.end()]
        if (len(said) < 6 and _abbreviates(written, words)) or (len(words) > 1 and _alike(said, joined)):
            return Quote(passage, *token.span())
        if number + 1 < len(tokens) and said + tokens[number + 1][0] in split_in_two:
            return Quote(passage, token.start(), tokens[number + 1].end())
        for word in telling if said not in STOP_WORDS else ():
            if word[0] != said[0]:
                continue
            ends_name = bool(heard) and word == words[-1] and _is_drawn_from(said, word)  # "Elm Rd"
            capitalised = written[0].isupper() or passage.text.startswith("-", token.end())
            if ends_name or _alike(said, word) or _shortens(said, word, capitalised):
                heard.setdefault(word, token)
    if not heard:
        return None
    quote = Quote(passage, min(token.start() for token in heard.values()), max(token.end() for token in heard.values()))
    return quote if len(heard) == len(set(telling)) or (in_part and _is_enough(quote, heard, telling)) else None
