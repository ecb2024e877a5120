"""Find a number among the quantities in a conversation, and tell which of them are about its parameter."""

import re
from collections.abc import Collection, Sequence

from msgspec.structs import replace
from rapidfuzz.distance import Prefix

from ...text.words import STOP_WORDS, find_phrase, stem, stems, vocabulary
from ..arguments import Argument
from ..arithmetic import equals, in_own_unit, is_slip
from ..assessments import Quote
from ..grammar.quantities import Quantity, read_quantities
from ..passages import Passage
from ..replies import corrects
from . import Trail

_RECURRING = vocabulary("interval frequency period every")
_LABEL = re.compile(
    r"\b(?P<label>(?:[a-z]+[ _])??[a-z]+)"
    r"(?: (?:of|is|are|was|to|at|be|should|as|about|around|actually|really))*(?: ?[:=])? ?$"
)
_NAMES_AN_ID = stems("id number phone zip postcode code pin reference account")
_SMALLEST_ID = 1000
_COUNTED = re.compile(r"number of ([\w-]+)(?: ([\w-]+))?")
_ASKS_HOW_MANY = re.compile(r"\bhow m(?:any|uch)\b")
# "2 hours before" and "3 degrees warmer" are distances from some other value.
_OFFSET = re.compile(r" (?:before|after|ago|(?!per|over|under|other)[a-z]{3,}er)\b(?= ?(?:$|[.,;!?(\n]|than|the|my))")
_MOST_COMPARED = 12  # arguments of one call
LARGEST_COMMON = 31  # numbers up to this are in any result, by chance
_SHORT_REPLY = 120  # characters


def _any_alike(words: Collection[str], names: Collection[str]) -> bool:
    """Whether any two of the stems are forms of one word, as "bed" and "bedroom" or "temp" and "temperatur" are."""
    for word in words:
        for name in names:
            enough_letters = max(3, min(len(word), len(name), 7))
            if word == name or Prefix.similarity(word, name) >= enough_letters:
                return True
    return False


def label_of(said: Quantity, passage: Passage) -> frozenset[str]:
    """The stems that introduce a number: "timeout" in "a timeout of 30"."""
    if said.label is None:
        found = _LABEL.search(passage.before(said.start))
        is_label = found is not None and found["label"].split()[-1] not in STOP_WORDS
        said.label = stems(found["label"]) if found and is_label else frozenset()
    return said.label


class AmountTrail(Trail[Quantity]):
    def mentions(self, passage: Passage) -> Sequence[Quantity]:
        return passage.read(read_quantities)

    def fits(self, argument: Argument, mention: Quantity, passage: Passage) -> bool:
        if not equals(argument.meaning, mention):
            return self._is_split_up(argument, mention)
        number = argument.meaning.number
        is_rare = abs(number) > LARGEST_COMMON or number % 1 != 0
        return self._is_about(mention, passage) or (is_rare and not self._names_another(mention, passage))

    def competes(self, mention: Quantity, passage: Passage) -> bool:
        # Beside a date, "in 2 days" says when, and not for how long.
        says_when = mention.unit_of("time") and passage.before(mention.start).endswith((" in ", "within "))
        if says_when and any(peer.day for peer in self.scene.arguments):
            return False
        if mention.units and _OFFSET.match(passage.folded, mention.end):
            return False
        return mention.firm and self._is_about(mention, passage)

    def uses(self, peer: Argument, mention: Quantity, passage: Passage) -> bool:
        own = self.argument
        if peer.kind is not own.kind:
            return not peer.parameter.written and super().uses(peer, mention, passage)
        if mention.unit_of(own.meaning.dimension) and peer.parameter.is_count:
            return False
        if self._is_distance_to(peer, mention):
            return True
        if not equals(peer.meaning, mention) and not self._is_split_up(peer, mention):
            return False
        return self.names(peer, mention, passage) or not self.names(own, mention, passage)

    def likeliest(self, conflicts: list[Quantity]) -> Quantity:
        slips = [said for said in conflicts if is_slip(self.argument.meaning, said)]
        return (slips or conflicts)[-1]

    def outdates(self, conflict: Quote, mention: Quantity) -> bool:
        """A number that only shares the value's dimension replaces it only in a short reply or a correction."""
        passage = conflict.passage
        if self.names(self.argument, mention, passage):
            return True
        is_one_of_many = sum(peer.parameter is self.argument.parameter for peer in self.scene.arguments) > 1
        is_focused = len(passage.text) < _SHORT_REPLY or passage.role != "user" or corrects(passage)
        return is_focused and not is_one_of_many

    def recorded(self, passage: Passage) -> Quote | None:
        """A small whole number counts only beside a word of the parameter's name, unless it was just looked up."""
        number, parameter = abs(self.argument.meaning.number), self.argument.parameter
        is_large = number > LARGEST_COMMON and parameter.dimension != "time" and not parameter.is_count
        is_looked_up = passage.role == "result" and passage.index > self.scene.asked_at and not parameter.dimension
        if number % 1 or is_large or is_looked_up:
            return find_number(passage, number)
        return find_number(passage, number, parameter.topic)

    def names(self, argument: Argument, said: Quantity, passage: Passage) -> bool:
        """Whether the words around a number name the argument: "4 replicas", "a timeout of 30"."""
        parameter, dimension = argument.parameter, argument.meaning.dimension
        if parameter.is_count and said.unit_of("money"):
            return False  # "an $80 room" counts no rooms
        # "3 stars" is a `star_rating`, but "two charges" is no `charge`.
        countable = parameter.topic if parameter.is_count else parameter.topic - {stem(parameter.head)}
        if (said.units or not dimension) and _any_alike(said.nouns, countable):
            return True
        is_other_measure = said.units and (parameter.is_count or (dimension and not said.unit_of(dimension)))
        return not is_other_measure and _any_alike(label_of(said, passage), parameter.topic)

    def _is_about(self, said: Quantity, passage: Passage) -> bool:
        """Whether there is positive evidence that a number was given for this parameter."""
        parameter, dimension = self.argument.parameter, self.argument.meaning.dimension
        if passage.folded.startswith("every", said.start):
            return not parameter.words.isdisjoint(_RECURRING)
        if dimension and said.units:
            return said.unit_of(dimension) is not None or (dimension == "temperature" and bool(said.unit_of("angle")))
        if parameter.is_calendar_part:
            return False  # "3 days" is no `day` of the month
        if self.names(self.argument, said, passage):
            return True
        if self._names_another(said, passage):
            return False
        if said.units:
            return said.unit_of("share") is not None and parameter.head in ("rate", "ratio", "fraction", "share")
        if said.nouns:
            return self._is_counted(said.nouns[0])
        if parameter.is_count and passage.before(said.start).endswith("for "):  # "a table for 4"
            return sum(peer.parameter.is_count for peer in self.scene.arguments) == 1
        is_id = said.amount >= _SMALLEST_ID and not label_of(said, passage).isdisjoint(_NAMES_AN_ID)
        return not is_id and self._is_bare_answer(passage)

    def _is_counted(self, noun: str) -> bool:
        """Whether the description or the tool's name says that the parameter counts this noun."""
        parameter = self.argument.parameter
        if not parameter.is_count:
            return f"in {noun}" in parameter.description  # a unit that the grammar does not know
        counted = list(parameter.tool_words[-1:])
        if described := _COUNTED.search(parameter.description):
            counted += described.groups("")
        return noun in map(stem, counted)

    def _is_bare_answer(self, passage: Passage) -> bool:
        """Whether a short reply answers a question about the parameter, or corrects a value."""
        if passage.role != "user" or len(passage.text) > _SHORT_REPLY:
            return False
        question = self.scene.question_before(passage)
        if "%" in question and self.argument.meaning.dimension != "share":
            return False  # it may be a percentage too
        parameter = self.argument.parameter
        if _ASKS_HOW_MANY.search(question):
            return parameter.head != "number" or bool(parameter.topic & stems(question))  # not a `room_number`
        is_asked = "?" in question and parameter.topic & stems(question)
        return bool(is_asked) or (passage.read(corrects) and self._is_the_one_to_correct())

    def _is_the_one_to_correct(self) -> bool:
        """Whether a bare number in a correction can be for no other argument: there is none, or this is the count."""
        own = self.argument
        others = [peer for peer in self.scene.arguments if peer.kind is own.kind and peer is not own]
        return not others or (own.parameter.is_count and not any(peer.parameter.is_count for peer in others))

    def _names_another(self, said: Quantity, passage: Passage) -> bool:
        """Whether the number is named or measured as another argument of the call is, and not as this one."""
        own = self.argument
        for peer in self.scene.arguments[:_MOST_COMPARED]:
            if peer.kind is not own.kind or peer is own:
                continue
            dimension = peer.meaning.dimension
            is_measured = dimension != own.meaning.dimension and said.unit_of(dimension) and equals(peer.meaning, said)
            if is_measured or self.names(peer, said, passage):
                return not self.names(own, said, passage) and not said.unit_of(own.meaning.dimension)
        return False

    def loose_source(self) -> Quote | None:
        """Where the user gave the number, since any conflict, though no word ties it to the parameter."""
        for passage in self.scene.spoken:
            is_before_conflict = self.conflict and passage.index < self.conflict.passage.index
            if is_before_conflict or (self.source and self.source.passage is passage):
                break
            for said in self.mentions(passage):
                if equals(self.argument.meaning, said) and not self._counts_something_else(said, passage):
                    return Quote(passage, said.start, said.end)
        return None

    def _counts_something_else(self, said: Quantity, passage: Passage) -> bool:
        if passage.role != "user":
            is_aside = (said.nouns or said.units) and not passage.before(said.start).endswith("for ")
            if is_aside or not self.scene.binds(passage):
                return True  # the assistant's "3 offers" and "12 Elm Road", but not its "for 3 people"
        if not self.conflict:
            return False
        is_measure = bool(said.units) and (self.argument.parameter.is_count or bool(self.argument.meaning.unit))
        is_later_aside = bool(said.nouns) and passage is not self.conflict.passage and not corrects(passage)
        if is_later_aside and not _ASKS_HOW_MANY.search(self.scene.question_before(passage)):
            return True  # after "How many?", the 2 of "only 2 tonight" is the answer
        return not said.firm or is_measure or self._names_another(said, passage)

    def _is_distance_to(self, other_end: Argument, said: Quantity) -> bool:
        """Whether the value and the other end of its range lie so far apart: "45 seconds, from 23:10"."""
        own = self.argument
        if {own.parameter.side, other_end.parameter.side} != {"from", "to"}:
            return False
        return equals(replace(own.meaning, number=abs(own.meaning.number - other_end.meaning.number)), said)

    def _is_split_up(self, argument: Argument, said: Quantity) -> bool:
        """Whether several arguments hold it between them: "5ft 10in" as 5 and 10, or a total as its instalments."""
        own = argument.meaning
        if own.number in said.parts and (own.dimension or not said.units):
            amounts = [peer.meaning for peer in self.scene.peers if peer.kind is argument.kind]
            held = [amount.number for amount in amounts if amount.dimension == own.dimension]
            return len(held) > 1 and all(part in held for part in said.parts)
        if not own.dimension or not said.unit_of(own.dimension):
            return False
        items = [peer for peer in self.scene.peers if peer.parameter is argument.parameter]
        shares = [item.meaning.number for item in items if item.kind is argument.kind]
        return len(shares) > 1 and abs(sum(shares) - in_own_unit(own, said)) < 0.005


def find_number(passage: Passage, number: float, topic: frozenset[str] | None = None) -> Quote | None:
    """Where a passage has the number in digits; given a topic, only beside one of its words."""
    spellings = (f"{number:.2f}", f"{number:,.2f}", str(number)) if number % 1 else (f"{number:.0f}", f"{number:,.0f}")
    for digits in dict.fromkeys(spellings):
        start = -1
        for _ in range(20):
            if (start := find_phrase(passage.folded, digits, start + 1)) < 0:
                break
            end = start + len(digits)
            before = passage.before(start, 25).rpartition(",")[2]
            after = passage.folded[end : end + 12].partition(",")[0]
            if topic is None or topic & stems(f"{before} {after}"):
                return Quote(passage, start, end)
    return None
