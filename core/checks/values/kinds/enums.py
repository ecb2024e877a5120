"""One of the options that the definition lists. It is suspect only where the user named another."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct

from ....jsontext import Json
from ....text_caches import cached_for_batch
from ...previews import asks_for_a_preview
from ...text.words import SHORT_NOT, STOP_WORDS, fold, name_words, stem, stems, vocabulary
from ...tool_purpose import ACTIONS
from ..arguments import Argument
from ..assessments import CHOSEN, Assessment, Quote
from ..grammar.dates import read_dates
from ..parameters import Parameter
from ..passages import MOST_PARSED, Passage, passage_of
from ..scene import Scene
from ..sources import find_literal
from ..spelling import has_with_typo, words_of
from ..trails import Trail

RANK = 50

_MOST_OPTIONS = 100
# The options of such a parameter say how to do something, in words that users also use for other things.
_MANNERS = vocabulary("mode action method operation command op format sort order direction output encoding by")
_EVERYDAY = STOP_WORDS | vocabulary(
    "none other default auto new first last full find look search get good place make time top"
)
_NEGATED = re.compile(rf"(?:\b(?:not|no|non|without)|{SHORT_NOT})\W(?:\w+ ){{0,2}}$")
_REFUSAL = re.compile(r"\b(?:no|without(?: any)?|(?:not|don'?t) (?:want|need)(?: any)?) (?P<refused>\w+)")
_BEFORE_VERB = re.compile(r"(?:^|[.!?,] |\b(?:please|and|then|you|to) )$")
_AFTER_VERB = re.compile(r" (?:the|an?|my|it|this|that|them|all|me)\b")
_NEXT_WORDS = re.compile(r"(?: [a-z]+){1,2}")


class _Wording(NamedTuple):
    """One way to name an option."""

    words: str
    option: str


class _OptionMention(Struct):
    start: int
    end: int
    option: str
    whole: bool  # false for "premium" standing for "Premium Economy"


@cached_for_batch
def _in_words(option: str) -> str:
    """`NEXT_DAY` and `nextDay` are both "next day"."""
    return " ".join(name_words(option) if option.replace("_", "").isalpha() else words_of(fold(option)))


@lru_cache(maxsize=4096)
def _wordings(parameter: Parameter) -> list[_Wording]:
    """Each option in full, longest first, and then each word that only one option has."""
    options = {_in_words(option[:80]) for option in parameter.options[:_MOST_OPTIONS]} - {""}
    wordings = [_Wording(option, option) for option in sorted(options, key=lambda option: (-len(option), option))]
    uses = Counter(word for option in options for word in option.split())
    for option in sorted(options):
        for word in option.split():
            is_general = word in _EVERYDAY or stem(word) in parameter.topic | parameter.about
            if uses[word] == 1 and len(word) > 3 and word != option and not is_general:
                wordings.append(_Wording(word, option))
    return wordings


def _with_any_ending(word: str) -> str:
    return f"{word.removesuffix('s')}(?:s|es|ly)?" if len(word) > 3 else word


@lru_cache(maxsize=4096)
def _pattern(parameter: Parameter) -> re.Pattern[str]:
    """A pattern with one group for each of the parameter's wordings."""
    wordings = _wordings(parameter)
    groups = ["(" + r"[\W_]?".join(map(_with_any_ending, wording.words.split())) + ")" for wording in wordings]
    first_letters = "".join({re.escape(wording.words[0]) for wording in wordings})  # the engine skips to these
    return re.compile(rf"\b(?=[{first_letters}])(?:{'|'.join(groups)})\b")


def suits(parameter: Parameter, form: type) -> bool:
    return form is str and bool(_wordings(parameter))


def read(value: Json, parameter: Parameter) -> str | None:
    is_option = "enum" in parameter.schema or value in parameter.options
    return (_in_words(value[:80]) or None) if is_option else None


def _options_in(passage: Passage, parameter: Parameter) -> Sequence[_OptionMention]:
    mentions: list[_OptionMention] = []
    for found in _pattern(parameter).finditer(passage.folded, 0, MOST_PARSED):
        words, option = _wordings(parameter)[(found.lastindex or 1) - 1]
        mentions.append(_OptionMention(*found.span(), option, whole=words == option))
    if _Wording("none", "none") in _wordings(parameter):
        for found in _REFUSAL.finditer(passage.folded, 0, MOST_PARSED):
            if stem(found["refused"]) in parameter.topic:
                mentions.append(_OptionMention(*found.span(), "none", whole=True))
    offers_a_choice = passage.role == "assistant" and len(mentions) > 1 and " or " in passage.folded
    return () if offers_a_choice else mentions


class _OptionTrail(Trail[_OptionMention]):
    def mentions(self, passage: Passage) -> Sequence[_OptionMention]:
        return self.scene.conversation.memo(_options_in, passage, self.argument.parameter)

    def fits(self, argument: Argument, mention: _OptionMention, passage: Passage) -> bool:
        return mention.option == argument.meaning

    def competes(self, mention: _OptionMention, passage: Passage) -> bool:
        lead, parameter = passage.before(mention.start), self.argument.parameter
        if mention.option == "none":
            return not passage.folded.startswith("none", mention.start)  # "no subtitles" asks for it
        if mention.option in _EVERYDAY or len(mention.option) < 2 or _NEGATED.search(lead):
            return False
        if mention.option in ACTIONS and mention.option in parameter.tool_words:
            return False  # "book" asks for `book_flight`, and for none of its options
        if _BEFORE_VERB.search(lead) and _AFTER_VERB.match(passage.folded, mention.end):
            return False  # "open the file" does not ask for the state `open`
        if not parameter.topic.isdisjoint(stems(passage.folded[max(0, mention.start - 20) : mention.end + 20])):
            return True
        if not mention.whole:
            return passage.text[mention.start].isupper() or mention.end - mention.start > 7
        if parameter.head in ("unit", "units") and any(map(str.isdigit, lead[-10:])):
            return False  # the model may convert "5 miles" into another unit
        if parameter.head in _MANNERS:
            return lead.endswith("using ")
        return not self._describes_something_else(mention, passage)

    def _describes_something_else(self, mention: _OptionMention, passage: Passage) -> bool:
        """Whether the option qualifies a noun that the definition lacks: "low disk space", "the buy rating"."""
        parameter = self.argument.parameter
        following = _NEXT_WORDS.match(passage.folded, mention.end)
        nouns = stems(following[0]) if following else frozenset()
        is_adjective = len(nouns) == 2 or (len(nouns) == 1 and passage.before(mention.start).endswith(" the "))
        return is_adjective and nouns.isdisjoint(parameter.about | stems(" ".join(parameter.tool_words)))

    def recorded(self, passage: Passage) -> Quote | None:
        return find_literal(passage, fold(self.argument.value))


def _takes_a_step(argument: Argument) -> bool:
    """Whether the parameter chooses between a preview and the real thing, which the model does one after the other."""
    name = str(argument.steps[-1])
    return any(asks_for_a_preview(name, option) for option in argument.parameter.options)


def _may_be_said_otherwise(argument: Argument, conflict: Quote, scene: Scene) -> bool:
    """Whether the user has since named the option with a typo or, if it is a weekday, as "tomorrow" or by a date."""
    is_weekday = bool(passage_of(argument.meaning).read(read_dates))
    for passage in scene.user_passages:
        if passage.index < conflict.passage.index:
            break
        scene.spend(reading=passage)
        days = [passage.folded[said.start : said.end] for said in passage.read(read_dates) if said.weekday is None]
        # "Today, Friday" names one day twice.
        if is_weekday and any(day != "today" or passage is not conflict.passage for day in days):
            return True
        if has_with_typo(passage, argument.meaning):
            return True
    return False


def check(argument: Argument, scene: Scene) -> Assessment:
    trail = _OptionTrail(argument, scene)
    if found := trail.follow():
        return found
    if not trail.conflict or trail.conflict.lead.endswith(("than ", "above ", "below ", "least ")):
        return CHOSEN
    if argument.value not in argument.parameter.options and fold(trail.conflict.text) in fold(argument.value):
        return CHOSEN  # it holds the user's option with others, which is the schema's to refuse
    if _takes_a_step(argument) or _may_be_said_otherwise(argument, trail.conflict, scene):
        return CHOSEN
    if not trail.source and sum(peer.parameter is argument.parameter for peer in scene.arguments) > 1:
        return CHOSEN  # among several items, the user's word may be a loose name for any
    return trail.blame(trail.conflict)


def differ(sent: Argument, stored: Argument) -> bool:
    """A status that has moved on is the tool's work, and no change to what it was sent."""
    is_option = any(wording.option == stored.meaning for wording in _wordings(sent.parameter))
    return is_option and stored.meaning != sent.meaning and sent.parameter.head not in ("status", "state")
