"""People, places, titles and categories: short text that the user, not the model, is meant to choose."""

import json
import re

from msgspec import Struct

from ....jsontext import Json
from ...text.words import STOP_WORDS, fold, stem, stems, vocabulary
from ..arguments import Argument
from ..assessments import CHOSEN, Assessment, Quote, copied_example, match, mismatch, outdated, unchecked, unsupported
from ..choices import chosen_instead
from ..grammar.dates import read_dates
from ..parameters import Parameter
from ..passages import MOST_PARSED, passage_of
from ..replies import corrects, is_proposal
from ..scene import Scene
from ..sources import find_literal, find_source, refusal
from ..spelling import find_loosely, proper_names, words_of

RANK = 60

_LONGEST = 80
_WHO_OR_WHERE = stems(
    "city town location place destination origin departure address recipient person contact customer user"
)
_PLACES = vocabulary("city town location")
_NEVER_TECHNICAL = vocabulary("city town recipient customer user")  # a name even in lower case
_OF_SOFTWARE = vocabulary("agent tool function method class table database schema sheet button app")
_INFERRED = vocabulary(
    "country state region province language lang locale currency zone timezone tz symbol ticker unit units"
)
_CREATES = vocabulary("create new make generate save write")
_TECHNICAL = re.compile(r"[_/\\<>{}=*@]|\w\.\w{2}|[a-z][A-Z].*[a-z][A-Z]")
_CATEGORIES = vocabulary("category categories subcategory genre type kind class")
_DETERMINER = re.compile(
    r"^(?:best|each|every|many|much|more|most|other|same|good|find|show|list|make|give)$|(?:est|ed)$"
)
_PAST = re.compile(r"\b(?:i|we) (?:was|were|\w+ed) \w+ $")
_ROLES = {"in": "in", "near": "in", "around": "in", "from": "from", "leaving": "from", "to": "to"}
_ROLES |= dict.fromkeys(("at", "by", "with", "for", "see", "called", "named"), "other")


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


def _respelled(argument: Argument, scene: Scene) -> Quote | None:
    """Where the conversation has the name in another spelling, or in part."""
    name = argument.meaning
    escaped = json.dumps(argument.value)[1:-1].lower()  # as a JSON result spells "Zoë"
    if escaped != name.text and (quote := find_source(scene, escaped)):
        return quote
    # "It is number 45, not 43" changes one part of an address that is on record.
    number, _, rest = name.text.partition(" ")
    if number.isdigit() and rest and find_source(scene, rest):
        given = (find_literal(passage, number) for passage in scene.user_passages)
        if quote := next(filter(None, given), None):
            return quote
    # In "Paris, France" the model added the rest.
    first = words_of(name.text.partition(",")[0]) or name.words
    if first != name.words and (quote := find_source(scene, " ".join(first))):
        return quote
    for passage in scene.passages:
        if passage.role == "user" or (
            passage.role == "assistant" and passage.index < scene.asked_at and len(first) > 1
        ):
            scene.spend(reading=passage)
            quote = find_loosely(passage, first, in_part=passage.role == "user")
            if quote and stem(fold(quote.text)) not in argument.parameter.about:  # "hotel" names no hotel
                return quote
        elif passage.role != "assistant" and len(first) > 1 and all(word in passage.folded for word in first):
            quotes = [quote for word in first if (quote := find_literal(passage, word))]
            start, end = min((q.start for q in quotes), default=0), max((q.end for q in quotes), default=0)
            if len(quotes) == len(first) and end - start < 3 * _LONGEST:
                return Quote(passage, start, end)
    return None


def _frame(quote: Quote, parameter: Parameter) -> set[str]:
    """The words around a name that show its role: "in Oslo", "written by Ibsen", "a Thai restaurant"."""
    lead = quote.passage.before(quote.start)
    before, after = lead.removesuffix("the ").split()[-2:], quote.passage.folded[quote.end : quote.end + 20].split()[:1]
    roles = {_ROLES[word] for word in before[-1:] if word in _ROLES and not _PAST.search(lead)}
    verbs = {word[:4] for word in before} & {word[:4] for word in parameter.topic if len(word) > 3}
    return roles | verbs | {f"{noun} after" for noun in stems(" ".join(after)) & parameter.about}


def _replacement(argument: Argument, source: Quote, scene: Scene) -> Quote | None:
    """A name that was given later in the same role, and that no argument uses."""
    name, parameter = argument.meaning, argument.parameter
    frame: set[str] = {parameter.side} if parameter.side else _frame(source, parameter)
    names = [peer for peer in scene.arguments if peer.kind is argument.kind]
    if not parameter.words.isdisjoint(_PLACES) and sum(bool(peer.parameter.side) for peer in names) < 2:
        frame.add("in")
    for passage in scene.spoken:
        if passage.index <= source.passage.index or (scene.binds(passage) and name.text in passage.folded):
            break
        if passage.role == "user" and find_loosely(passage, name.words):
            break
        if passage.role != "user" and not scene.binds(passage):
            continue
        for span in passage.read(proper_names):
            quote = Quote(passage, span.start, span.end)
            if passage.role != "user" and not is_proposal(passage, span.start, span.end):
                continue
            shared = frame & _frame(quote, parameter)
            has_same_role = shared - {"other"} or (shared and corrects(passage))
            if has_same_role and not _is_used(quote, scene):
                return None if find_loosely(passage, name.words) else quote
    return None


def _unused_names(scene: Scene) -> list[Quote]:
    """Names that the user lately gave or agreed to, and that no argument uses."""
    passages = [passage for passage in scene.spoken[:6] if scene.binds(passage)]
    quotes = [Quote(passage, span.start, span.end) for passage in passages for span in passage.read(proper_names)[:10]]
    return [quote for quote in quotes if not _is_used(quote, scene)]


def _may_imply(name: Quote, value: str) -> bool:
    """Whether the model may know the value from this name: "the Louvre" is in Paris, and "Munich" is München."""
    described = name.passage.before(name.start).endswith((" at the ", " near the ", " capital of "))
    return described or (name.text.isalpha() and value.isalpha() and fold(name.text[:3]) == fold(value[:3]))


def _was_the_users_to_give(value: str, parameter: Parameter, scene: Scene) -> bool:
    """Whether a name that is nowhere in the conversation was invented, and not the model's to choose."""
    if _TECHNICAL.search(value) or not parameter.words.isdisjoint(_OF_SOFTWARE):
        return False
    unused = _unused_names(scene)
    from_user = [name for name in unused if name.passage.role == "user"]
    is_capitalised = any(word[0].isupper() for word in value.split())
    is_described = fold(value) in parameter.description
    # Lower case hints at a keyword such as "home", unless the user gave a name that nothing uses.
    displaces_a_name = bool(from_user) and not scene.research and value not in STOP_WORDS and not is_described
    if not parameter.topic.isdisjoint(_WHO_OR_WHERE):
        is_name = is_capitalised or parameter.head in _NEVER_TECHNICAL or displaces_a_name
        return is_name and not any(_may_imply(name, value) for name in unused)
    takes_name = bool(parameter.head == "name" and parameter.topic) or "name of" in parameter.description
    if is_described or not (is_capitalised or (displaces_a_name and takes_name)):
        return False
    if parameter.head in _CATEGORIES:
        # Sorting the user's words into a category is the model's job, unless the user seems to have named one.
        spoke_of_it = any(find_literal(passage, parameter.head) for passage in scene.user_passages[:2])
        named_one = any(name.text.isalpha() and not name.text.isupper() for name in from_user)
        return parameter.only_reads and (spoke_of_it or named_one)
    if parameter.head == "name" and not _CREATES.isdisjoint(parameter.tool_words):
        return bool(unused) and not scene.research
    return bool(unused or takes_name or parameter.about & _WHO_OR_WHERE)


def _is_used(quote: Quote, scene: Scene) -> bool:
    """Whether a name is a date, or is held by an argument that serves the same request."""
    scene.spend(len(scene.peers))
    said = passage_of(quote.text)
    if said.read(read_dates):
        return True
    texts = [words_of(fold(peer.value[:500])) for peer in scene.peers if isinstance(peer.value, str)]
    return any(words and (find_loosely(said, words[:10]) or said.folded in " ".join(words)) for words in texts)


def _overruled(argument: Argument, source: Quote, scene: Scene) -> Assessment | None:
    """Flag a name that the user ruled out, or has since replaced."""
    passage = source.passage
    if passage is scene.request:
        return refusal(argument, source, scene)
    if passage.index > scene.asked_at or scene.research:
        return None
    # A name that the user gives later may be the same thing as a code, or the place where an address is.
    is_plain_name = not argument.value.isupper() and not argument.value[0].isdigit()
    later = (is_plain_name and _replacement(argument, source, scene)) or chosen_instead(argument, scene, source)
    return outdated(later, source) if later else None


def _in_place_of_the_users_words(argument: Argument, scene: Scene) -> Assessment | None:
    """For a value with no source: it is the description's example, or another sort than the one that was named."""
    parameter, name, request = argument.parameter, argument.meaning, scene.request
    if not request or scene.research or not parameter.required or parameter.is_default(argument.value):
        return None
    # Examples of one word serve as options, and one with capitals may be a fact that the model knows.
    if argument.value in parameter.examples and len(name.words) > 1 and argument.value.islower():
        return copied_example(argument.value)
    if parameter.head not in _CATEGORIES or name.text in parameter.description or len(name.text) < 4:
        return None
    # "Sandy soil" gives the `soil_type`. But in "a sales chart" for `draw_chart`, the word says what it is to show.
    for noun in sorted(parameter.words - _CATEGORIES - set(parameter.tool_words)):
        found = re.search(rf"\b([a-z]{{4,}}) {re.escape(noun)}s?\b", request.folded[:MOST_PARSED])
        if found and found[1] not in STOP_WORDS and not _DETERMINER.search(found[1]):
            quote = Quote(request, *found.span(1))
            return None if _is_used(quote, scene) else mismatch(quote, argument.value)
    return None


def check(argument: Argument, scene: Scene) -> Assessment:
    parameter, value = argument.parameter, argument.value.strip()
    if quote := find_source(scene, argument.meaning.text) or _respelled(argument, scene):
        return _overruled(argument, quote, scene) or match(quote)
    if not parameter.words.isdisjoint(_INFERRED) or (value.isupper() and len(value) < 6):
        return unchecked("It is a code or a fact that the model is expected to know.")
    if found := _in_place_of_the_users_words(argument, scene):
        return found
    return unsupported(value) if _was_the_users_to_give(value, parameter, scene) else CHOSEN


def differ(sent: Argument, stored: Argument) -> bool:
    """Tools put names in their own form, so only one that was cut off in the middle of a word counts."""
    whole, kept = sent.meaning.text, stored.meaning.text
    return (
        len(kept) >= 8 and whole.startswith(kept) and whole[len(kept) - 1 : len(kept) + 1].isalpha() and whole != kept
    )
