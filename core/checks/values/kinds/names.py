"""People, places, titles and categories: short text that the user, not the model, is meant to choose."""

import json
import re

from msgspec import Struct

from ....jsontext import Json
from ...text.words import STOP_WORDS, WORD, fold, stem, stems, vocabulary
from ..arguments import Argument
from ..assessments import CHOSEN, Assessment, Quote, copied_example, match, mismatch, outdated, unchecked, unsupported
from ..directions import gives_no_direction
from ..earlier_calls import calls_that_took, were_for_other_tasks
from ..grammar.dates import read_dates
from ..parameters import Parameter
from ..passages import MOST_PARSED, Passage, passage_of
from ..replies import corrects, is_aside, is_proposal
from ..scene import Scene
from ..sources import find_literal, find_source
from ..spelling import find_loosely, proper_names, words_of

RANK = 60

_LONGEST = 80
_OF_SOFTWARE = vocabulary("agent tool function method class table database schema sheet button app")
_INFERRED = vocabulary(
    "country state region province language lang locale currency zone timezone tz symbol ticker unit units"
)
_TITLES = vocabulary("dr doctor prof professor mr mrs ms miss")
_CREATES = vocabulary("create new make generate save write")
_CATEGORIES = vocabulary("category categories subcategory genre type kind class")
_TECHNICAL = re.compile(r"[_/\\<>{}=*@]|\w\.\w{2}|[a-z][A-Z].*[a-z][A-Z]")
_DETERMINER = re.compile(
    r"^(?:best|each|every|many|much|more|most|other|same|good|find|show|list|make|give)$|(?:est|ed)$"
)
_PAST = re.compile(r"\b(?:i|we) (?:was|were|\w+ed) \w+ $")
_ROLES = {"in": "in", "near": "in", "around": "in", "from": "from", "leaving": "from", "to": "to"}
_ROLES |= dict.fromkeys(("at", "by", "with", "for", "see", "called", "named"), "other")
_KNOWN = unchecked("It is a code or a fact that the model is expected to know.")


class Name(Struct):
    text: str  # folded
    words: list[str]


def suits(parameter: Parameter, form: type) -> bool:
    return form is str and not parameter.written


def read(value: Json, parameter: Parameter) -> Name | None:
    if len(value) > _LONGEST:
        return None
    text = fold(value.strip())
    words = words_of(text)
    return Name(text, words) if 0 < len(words) <= 10 else None


def _find_scattered(passage: Passage, words: list[str]) -> Quote | None:
    """Where a record has all the words close together, as it has a first and a last name."""
    quotes: list[Quote] = []
    for word in words:
        if not (quote := find_literal(passage, word)):
            return None
        quotes.append(quote)
    start, end = min(quote.start for quote in quotes), max(quote.end for quote in quotes)
    return Quote(passage, start, end) if end - start < 3 * _LONGEST else None


def _respelled(argument: Argument, scene: Scene) -> Quote | None:
    """Where the conversation has the name in another spelling, or in part."""
    name = argument.meaning
    escaped = json.dumps(argument.value)[1:-1].lower()  # as a JSON result spells "Zoë"
    if escaped != name.text and (quote := find_source(scene, escaped)):
        return quote
    # "It is number 45, not 43" changes one part of an address that is on record.
    number, _, street = name.text.partition(" ")
    if number.isdigit() and street and find_source(scene, street) and (quote := find_source(scene, number)):
        return quote
    # In "Paris, France" the model added the rest.
    words = words_of(name.text.partition(",")[0]) or name.words
    if len(words) > 1 and words[0] in _TITLES:
        words = words[1:]  # "Doc Hale" is Dr. Hale
    if words != name.words and (quote := find_source(scene, " ".join(words))):
        return quote
    for passage in scene.passages:
        if passage.role == "user" or (passage.role == "assistant" and len(words) > 1):
            scene.spend(reading=passage)
            quote = find_loosely(passage, words, in_part=passage.role == "user")
            if quote and stem(fold(quote.text)) not in argument.parameter.about:  # "hotel" names no hotel
                return quote
        elif len(words) > 1 and (quote := _find_scattered(passage, words)):
            return quote
    return None


def _holds(argument: Argument, name: Passage) -> bool:
    words = words_of(fold(argument.value[:500])) if isinstance(argument.value, str) else []
    return bool(words) and (name.folded in " ".join(words) or find_loosely(name, words[:10]) is not None)


def _is_used(quote: Quote, argument: Argument, scene: Scene) -> bool:
    """Whether a name is a date, or is held by another argument that serves the same request."""
    scene.spend(len(scene.peers))
    said = passage_of(quote.text)
    return any(_holds(peer, said) for peer in scene.peers if peer is not argument) or bool(said.read(read_dates))


def _is_for_another_task(quote: Quote, scene: Scene) -> bool:
    """Whether the name has been sent to a tool that is about something else."""
    said = passage_of(quote.text)
    return were_for_other_tasks(calls_that_took(quote.passage, lambda earlier: _holds(earlier, said), scene), scene)


def _roles(quote: Quote, parameter: Parameter) -> set[str]:
    """The words around a name that show its role: "in Oslo", "written by Ibsen", "a Thai restaurant"."""
    before = quote.lead.removesuffix("the ").split()[-2:]
    next_word = "".join(quote.passage.folded[quote.end : quote.end + 20].split()[:1])
    roles = {f"{noun} after" for noun in stems(next_word) & parameter.about}
    roles |= {word[:4] for word in before} & {word[:4] for word in parameter.topic if len(word) > 3}
    if before and before[-1] in _ROLES and not _PAST.search(quote.lead):
        roles.add(_ROLES[before[-1]])
    if parameter.head == "name":
        roles.discard("in")  # a hotel's name is not replaced by the city that it is in
    if parameter.side and gives_no_direction(quote):
        roles -= {"from", "to"}
    return roles


def _replacement(argument: Argument, source: Quote, scene: Scene) -> Quote | None:
    """A name that was given after the source in the same role, and that no argument uses."""
    name, parameter = argument.meaning, argument.parameter
    # A name that the user gives later may be the same thing as a code, or the place where an address is.
    if source.passage.index >= scene.asked_at or scene.research or argument.value.isupper() or name.text[0].isdigit():
        return None
    roles: set[str] = {parameter.side} if parameter.side else _roles(source, parameter)
    for passage in scene.spoken:
        if passage.index <= source.passage.index:
            break
        if not scene.binds(passage):
            continue
        if name.text in passage.folded or (passage.role == "user" and find_loosely(passage, name.words)):
            break
        for quote in passage.read(proper_names):
            shared = roles & _roles(quote, parameter)
            has_same_role = shared - {"other"} or (shared and corrects(passage))
            is_asked_for = passage.role == "user" or is_proposal(passage, quote.start, quote.end)
            if has_same_role and is_asked_for and not _is_used(quote, argument, scene):
                stands = find_loosely(passage, name.words) or is_aside(quote) or _is_for_another_task(quote, scene)
                return None if stands else quote
    return None


def _may_imply(name: Quote, value: str) -> bool:
    """Whether the model may know the value from this name, which may be a landmark, a nickname or an acronym."""
    said, meant = fold(name.text).removesuffix("'s"), fold(value)
    if name.lead.endswith((" at the ", " near the ", " in the ", " capital of ")) or f", {said}" in meant:
        return True  # "the Louvre" is in Paris, and "Japan's capital" is "Tokyo, Japan"
    if name.text.isupper() and len(said) > 3 and said[0] == meant[0]:
        return True
    # "Munich" is München and "Man U" is Manchester United, but a whole word in common shows nothing.
    first_word = said.split()[0]
    return any(word[:3] == first_word[:3] and word != first_word for word in meant.split())


def _is_proper_name(value: str) -> bool:
    """Whether it is capitalised as a name is, and not as a phrase that the model composed: "Spare keys"."""
    words = [word for word in WORD.findall(value) if len(word) > 3 and word not in STOP_WORDS] or WORD.findall(value)
    capitalised = sum(word[0].isupper() for word in words)
    return capitalised > len(words) / 2


def _is_invented(argument: Argument, scene: Scene) -> bool:
    """Whether a name that is nowhere in the conversation was the user's to give, and not the model's to choose."""
    value, parameter = argument.value.strip(), argument.parameter
    if not _is_proper_name(value) or _TECHNICAL.search(value) or not parameter.words.isdisjoint(_OF_SOFTWARE):
        return False
    if passage_of(value).read(read_dates):
        return False  # "on weekdays" gives Monday
    if fold(value) in parameter.description and "," not in value:
        return False  # the description offers it, unless it only shows a layout such as "City, Country"
    names = [name for passage in scene.spoken[:6] if scene.binds(passage) for name in passage.read(proper_names)[:10]]
    unused = [name for name in names if not _is_used(name, argument, scene)]
    if any(_may_imply(name, peer.value) for name in unused for peer in scene.arguments if peer.kind is argument.kind):
        return False
    if parameter.head in _CATEGORIES:
        # Sorting the user's words into a category is the model's job, unless the user seems to have named one.
        spoke_of_it = any(find_literal(passage, parameter.head) for passage in scene.user_passages[:2])
        named_one = any(name.passage.role == "user" and name.text.isalpha() and name.text.istitle() for name in unused)
        return parameter.only_reads and (spoke_of_it or named_one)
    if parameter.head == "name" and not _CREATES.isdisjoint(parameter.tool_words):
        return not scene.research and any(not scene.was_answered(name.passage) for name in unused)
    takes_name = (parameter.head == "name" and bool(parameter.topic)) or "name of" in parameter.description
    return bool(unused) or takes_name


def _sort_named(argument: Argument, scene: Scene) -> Quote | None:
    """The word that the request has before the noun of a category: "sandy" in "sandy soil", for `soil_type`."""
    parameter = argument.parameter
    # In "a sales chart" for `draw_chart`, the word says what it is to show, so the tool's own nouns are left out.
    for noun in sorted(parameter.words - _CATEGORIES - set(parameter.tool_words)):
        found = re.search(rf"\b([a-z]{{4,}}) {re.escape(noun)}s?\b", scene.request.folded[:MOST_PARSED])
        if found and found[1] not in STOP_WORDS and not _DETERMINER.search(found[1]):
            quote = Quote(scene.request, *found.span(1))
            return None if _is_used(quote, argument, scene) else quote
    return None


def check(argument: Argument, scene: Scene) -> Assessment:
    name, parameter, value = argument.meaning, argument.parameter, argument.value.strip()
    if source := find_source(scene, name.text) or _respelled(argument, scene):
        later = _replacement(argument, source, scene)
        return outdated(later, source) if later else match(source)
    if value.isupper() or not parameter.words.isdisjoint(_INFERRED):
        return _KNOWN
    if parameter.required and not scene.research and not parameter.is_default(value):
        # Examples of one word serve as options, and one with capitals may be a fact that the model knows.
        if value in parameter.examples and len(name.words) > 1 and value.islower():
            return copied_example(value)
        is_free_category = parameter.head in _CATEGORIES and name.text not in parameter.description
        if is_free_category and len(value) > 3 and (sort := _sort_named(argument, scene)):
            return mismatch(sort, value)
    return unsupported(value) if _is_invented(argument, scene) else CHOSEN


def differ(sent: Argument, stored: Argument) -> bool:
    """Tools put names in their own form, so only another currency code, or a name cut off in mid-word, counts."""
    whole, kept = sent.meaning.text, stored.meaning.text
    if sent.parameter.head == "currency" and len(whole) == len(kept) == len("usd"):
        return whole != kept
    is_cut_off = 8 <= len(kept) < len(whole) and whole.startswith(kept)
    return is_cut_off and whole[len(kept) - 1 : len(kept) + 1].isalpha()
