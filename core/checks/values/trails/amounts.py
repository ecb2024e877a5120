"""Find a number among the quantities in a conversation, and tell which of them are about its parameter."""

import re
from collections.abc import Sequence
from functools import lru_cache

from rapidfuzz.distance import Prefix

from ...text.words import STOP_WORDS, find_phrase, stem, stems, vocabulary
from ..arguments import Argument
from ..arithmetic import equals
from ..assessments import Quote
from ..descriptions import CALENDAR_PARTS
from ..grammar.quantities import Quantity, read_quantities
from ..parameters import Parameter
from ..passages import Passage
from ..replies import corrects
from . import Trail

_COUNT_WORDS = vocabulary("number num count quantity qty")
_PEOPLE = stems("person guest adult passenger traveler traveller attendee participant party")  # each stands for another
_RECURRING = vocabulary("interval frequency period every")
_LABEL = re.compile(r"\b((?:[a-z]+[ _])??[a-z]+)(?: (?:of|is|are|was|to|at|be|should|as|about|around))*(?: ?[:=])? ?$")
_PLURAL = re.compile(r"(?:[^sui]s|children)$")
_COUNTED = re.compile(r"number of ([\w-]+)(?: ([\w-]+))?")
_ASKS_HOW_MANY = re.compile(r"\bhow m(?:any|uch)\b")
_MOST_COMPARED = 12  # arguments of one call
_LARGEST_COMMON = 31  # numbers up to this are in any result, by chance
_SHORT_REPLY = 120  # characters


@lru_cache(maxsize=4096)
def is_count(parameter: Parameter) -> bool:
    """Whether it says how many there are of something: `num_rooms`, `replicas`, "The number of seats"."""
    if parameter.dimension:
        return False
    is_plural = _PLURAL.search(parameter.head) is not None
    is_described_so = "number of" in parameter.description or "how many" in parameter.description
    in_name = not parameter.words.isdisjoint(_COUNT_WORDS) and parameter.head != "number"
    return in_name or is_described_so or (is_plural and "[]" not in parameter.path) or counts_people(parameter)


def says_what_it_counts(parameter: Parameter) -> bool:
    return _COUNTED.search(parameter.description) is not None


def counts_people(parameter: Parameter) -> bool:
    return not _PEOPLE.isdisjoint(parameter.topic)


def _any_alike(words: Sequence[str] | frozenset[str], names: frozenset[str]) -> bool:
    """Whether two stems are forms of one word, as "bed" and "bedroom" or "temp" and "temperatur" are."""
    return any(
        word == name or Prefix.similarity(word, name) >= max(3, min(len(word), len(name), 7))
        for word in words
        for name in names
    )


def _label(said: Quantity, passage: Passage) -> frozenset[str]:
    """The stems that introduce a number: "timeout" in "a timeout of 30"."""
    found = _LABEL.search(passage.before(said.start))
    return stems(found[1]) if found and found[1].split()[-1] not in STOP_WORDS else frozenset()


class AmountTrail(Trail[Quantity]):
    def mentions(self, passage: Passage) -> Sequence[Quantity]:
        return passage.read(read_quantities)

    def fits(self, argument: Argument, mention: Quantity, passage: Passage) -> bool:
        if not equals(argument.meaning, mention):
            return self._is_split_up(argument, mention)
        number = argument.meaning.number
        is_telling = abs(number) > _LARGEST_COMMON or number % 1 != 0  # too rare to be there by chance
        return self.is_about(mention, passage) or (is_telling and not self.names_another(mention, passage))

    def competes(self, mention: Quantity, passage: Passage) -> bool:
        # Beside a date, "in 2 days" says when, and not for how long.
        says_when = mention.unit_of("time") and passage.before(mention.start).endswith((" in ", "within "))
        if says_when and any(hasattr(peer.meaning, "day") for peer in self.scene.arguments):
            return False
        return mention.firm and self.is_about(mention, passage)

    def uses(self, peer: Argument, mention: Quantity, passage: Passage) -> bool:
        own = self.argument
        if peer.kind is not own.kind:
            return not peer.parameter.written and super().uses(peer, mention, passage)
        if mention.unit_of(own.meaning.dimension) and is_count(peer.parameter):
            return False
        is_mine = self.names(own, mention, passage) and not self.names(peer, mention, passage)
        return not is_mine and (equals(peer.meaning, mention) or self._is_split_up(peer, mention))

    def outdates(self) -> bool:
        """A number that only shares the value's dimension replaces it only in a short reply or a correction."""
        if not self.conflict or not self.conflict_mention:
            return True
        passage = self.conflict.passage
        if self.names(self.argument, self.conflict_mention, passage):
            return True
        is_one_of_many = sum(peer.parameter is self.argument.parameter for peer in self.scene.arguments) > 1
        is_focused = len(passage.text) < _SHORT_REPLY or passage.role != "user" or corrects(passage)
        return is_focused and not is_one_of_many

    def names(self, argument: Argument, said: Quantity, passage: Passage) -> bool:
        """Whether the words around a number name the argument: "4 replicas", "a timeout of 30"."""
        topic = argument.parameter.topic
        if argument.parameter.head in ("quantity", "qty"):  # of the item beside it
            beside = [peer.value for peer in self.scene.arguments if peer.steps[:-1] == argument.steps[:-1]]
            topic = topic.union(*(stems(value[:60].lower()) for value in beside if type(value) is str))
        counts = is_count(argument.parameter)
        if counts and said.unit_of("money"):
            return False  # "an $80 room" counts no rooms
        # "3 stars" is a `star_rating`, but "two charges" is no `charge`.
        if _any_alike(said.nouns, topic if counts else topic - {stem(argument.parameter.head)}):
            return True
        dimension = argument.meaning.dimension
        is_other_measure = said.units and (counts or (dimension and not said.unit_of(dimension)))
        return not is_other_measure and _any_alike(_label(said, passage), topic)

    def is_about(self, said: Quantity, passage: Passage) -> bool:
        """Whether there is positive evidence that a number was given for this parameter."""
        parameter, dimension = self.argument.parameter, self.argument.meaning.dimension
        if passage.folded.startswith("every", said.start):
            return not parameter.words.isdisjoint(_RECURRING)
        if dimension and said.units:
            return said.unit_of(dimension) is not None or (dimension == "temperature" and bool(said.unit_of("angle")))
        if parameter.head in CALENDAR_PARTS:
            return False  # a part of a date, which "3 days" does not count
        if self.names(self.argument, said, passage):
            return True
        if self.names_another(said, passage):
            return False
        if self._is_described(said, passage):
            return True
        if said.units:
            return said.unit_of("share") is not None and parameter.head in ("rate", "ratio", "fraction", "share")
        if said.nouns:
            return self._counts_the_same(said, passage)
        return self._is_bare_answer(said, passage)

    def _is_described(self, said: Quantity, passage: Passage) -> bool:
        """Whether a short description has the words that introduce the number: `r`, "The interest rate"."""
        parameter = self.argument.parameter
        label = _label(said, passage)
        return len(parameter.about) < 5 and len(label) > 1 and label <= parameter.about

    def _counts_the_same(self, said: Quantity, passage: Passage) -> bool:
        """Whether the description names what is counted, or both count people."""
        parameter = self.argument.parameter
        if not is_count(parameter):
            return f"in {said.nouns[0]}" in parameter.description  # a unit that the grammar does not know
        described = _COUNTED.search(parameter.description)
        counted = map(stem, [*parameter.tool_words[-1:], *(described.groups("") if described else ())])
        return said.nouns[0] in counted or (said.nouns[0] in _PEOPLE and self._may_count_people())

    def _may_count_people(self) -> bool:
        """Whether the parameter speaks of people, or lists the few counts that it takes."""
        parameter = self.argument.parameter
        return not _PEOPLE.isdisjoint(parameter.topic | parameter.about) or "enum" in parameter.schema

    def _is_bare_answer(self, said: Quantity, passage: Passage) -> bool:
        """Whether a number with no noun answers a question about the parameter, or corrects its value."""
        parameter = self.argument.parameter
        if is_count(parameter) and passage.before(said.start).endswith("for "):
            return self._may_count_people()
        if passage.role != "user" or len(passage.text) > _SHORT_REPLY:
            return False
        question = self.scene.question_before(passage)
        is_asked = _ASKS_HOW_MANY.search(question) or ("?" in question and parameter.topic & stems(question))
        return bool(is_asked) or passage.read(corrects)

    def _siblings(self) -> list[Argument]:
        own = self.argument
        return [peer for peer in self.scene.arguments[:_MOST_COMPARED] if peer.kind is own.kind and peer is not own]

    def names_another(self, said: Quantity, passage: Passage) -> bool:
        """Whether the number is named or measured as another argument of the call is, and not as this one."""
        own = self.argument
        for peer in self._siblings():
            dimension = peer.meaning.dimension
            is_measured = dimension != own.meaning.dimension and said.unit_of(dimension) and equals(peer.meaning, said)
            if is_measured or self.names(peer, said, passage):
                return not self.names(own, said, passage) and not said.unit_of(own.meaning.dimension)
        return False

    def loose_source(self) -> Quote | None:
        """Where the user gave the number, since any conflict, though no word ties it to the parameter."""
        own, conflict = self.argument.meaning, self.conflict
        for passage in self.scene.spoken:
            if (conflict and passage.index < conflict.passage.index) or (
                self.source and self.source.passage is passage
            ):
                break
            for said in self.mentions(passage) if self.scene.binds(passage) else ():
                if equals(own, said) and not self._counts_something_else(said, passage):
                    return Quote(passage, said.start, said.end)
        return None

    def _counts_something_else(self, said: Quantity, passage: Passage) -> bool:
        if passage.role != "user" and (said.nouns or said.units):
            return True  # the assistant's "3 offers" and "12 Elm Road"
        if not self.conflict:
            return False
        is_measure = bool(said.units) and (is_count(self.argument.parameter) or bool(self.argument.meaning.unit))
        is_later_aside = bool(said.nouns) and passage is not self.conflict.passage
        return not said.firm or is_measure or is_later_aside or self.names_another(said, passage)

    def _is_split_up(self, argument: Argument, said: Quantity) -> bool:
        """Whether several arguments hold it between them: "5ft 10in" as 5 and 10, or a total as its instalments."""
        number = argument.meaning.number
        if number in said.parts and (argument.meaning.dimension or not said.units):
            peers = [peer.meaning for peer in self.scene.peers if peer.kind is argument.kind]
            held = [peer.number for peer in peers if peer.dimension == argument.meaning.dimension]
            return len(held) > 1 and all(part in held for part in said.parts)
        if "[]" not in argument.parameter.path or argument.meaning.dimension != "money":
            return False
        items = [peer for peer in self.scene.arguments if peer.parameter is argument.parameter]
        shares = [item.meaning.number for item in items if item.kind is argument.kind]
        return len(shares) > 1 and abs(sum(shares) - said.amounts[0]) < 0.005

    def recorded(self, passage: Passage) -> Quote | None:
        number, parameter = abs(self.argument.meaning.number), self.argument.parameter
        is_large = number > _LARGEST_COMMON and parameter.dimension != "time" and not is_count(parameter)
        is_looked_up = passage.role == "result" and passage.index > self.scene.asked_at and not parameter.dimension
        if number % 1 or is_large or is_looked_up:
            return find_number(passage, number)
        return find_number(passage, number, parameter.topic)


def find_number(passage: Passage, number: float, topic: frozenset[str] | None = None) -> Quote | None:
    """Where a passage has the number in digits; given a topic, only beside one of its words."""
    spellings = (f"{number:.2f}", f"{number:,.2f}", str(number)) if number % 1 else (f"{number:.0f}", f"{number:,.0f}")
    for digits in dict.fromkeys(spellings):
        start = -1
        for _ in range(20):
            if (start := find_phrase(passage.folded, digits, start + 1)) < 0:
                break
            end = start + len(digits)
            before, after = passage.before(start, 25).rpartition(",")[2], passage.folded[end : end + 12]
            if topic is None or topic & stems(f"{before} {after.partition(',')[0]}"):
                return Quote(passage, start, end)
    return None
