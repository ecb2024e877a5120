"""Walk back through the conversation to a value's source, noting what the user has asked for since."""

from collections.abc import Sequence
from typing import Generic, Protocol, TypeVar

from ...history.steps import Step
from ...text.words import find_phrase
from ..arguments import Argument
from ..assessments import Assessment, Quote, match, mismatch, outdated
from ..earlier_calls import calls_that_took, finished_another_task, tried_it_out, were_for_other_tasks
from ..leeway import is_bound, is_opened_after
from ..passages import MOST_PARSED, Passage
from ..replies import is_aside, is_proposal, rules_out
from ..scene import Scene


class Mention(Protocol):
    """A place where a passage names a value."""

    start: int
    end: int


M = TypeVar("M", bound=Mention)

_MOST_CONFLICTS = 10  # weighed in one passage


def _repeats(argument: Argument, mention: Mention, passage: Passage) -> bool:
    """Whether the argument holds the mention's very words."""
    said = passage.folded[mention.start : mention.end]
    return len(said) > 1 and find_phrase(str(argument.value)[:2000].lower(), said) >= 0


class Trail(Generic[M]):
    """A subclass says how its kind of value is mentioned, and `follow` does the rest.

    `source` is the latest mention of the value. `conflict` is a mention of another value that came later still, or
    any such mention where there is no source.
    """

    NOUNS: frozenset[str] = frozenset()  # stems by which a user might call any value of this kind

    def __init__(self, argument: Argument, scene: Scene) -> None:
        self.argument = argument
        self.scene = scene
        self.source: Quote | None = None
        self.source_mention: M | None = None
        self.conflict: Quote | None = None
        self.conflict_mention: M | None = None
        self._is_left_open = False  # so that nothing older is a conflict

    def mentions(self, passage: Passage) -> Sequence[M]:
        """Each value of this kind that the passage names."""
        raise NotImplementedError

    def fits(self, argument: Argument, mention: M, passage: Passage) -> bool:
        """Whether the mention gives the argument's value."""
        raise NotImplementedError

    def competes(self, mention: M, passage: Passage) -> bool:
        """Whether a mention that does not fit is about this parameter."""
        raise NotImplementedError

    def recorded(self, passage: Passage) -> Quote | None:
        """Find the value in a result or the system prompt, which are too long to parse for every call."""
        raise NotImplementedError

    def likeliest(self, conflicts: list[M]) -> M:
        """Which of a passage's conflicts was meant for this parameter."""
        return conflicts[-1]

    def outdates(self, conflict: Quote, mention: M) -> bool:
        """Whether the conflict takes the place of the source."""
        return True

    def uses(self, peer: Argument, mention: M, passage: Passage) -> bool:
        """Whether another argument accounts for the mention."""
        if peer.kind is self.argument.kind:
            return self.fits(peer, mention, passage)
        return _repeats(peer, mention, passage)

    def follow(self) -> Assessment | None:
        """Set `source` and `conflict`. Return a match if there is a source and the user has not replaced it."""
        request = self.scene.request
        if not self._find_source(request, self.mentions(request)):
            self._walk_back()
        if self.source is None:
            return None
        if self.conflict is None or self.conflict_mention is None or self.source.passage.role == "system":
            return match(self.source)
        return None if self._replaces_source(self.conflict, self.conflict_mention) else match(self.source)

    def _replaces_source(self, conflict: Quote, mention: M) -> bool:
        if self.conflict_is_bound or is_aside(conflict) or not self.outdates(conflict, mention):
            return False
        return not were_for_other_tasks(self._takers(mention, conflict.passage), self.scene)

    def blame(self, conflict: Quote, *, meaning: str = "", literal: bool = False) -> Assessment:
        """The mismatch for a value that was replaced by the conflict, or that has no source at all."""
        if self.source:
            return outdated(conflict, self.source)
        return mismatch(conflict, self.argument.value, meaning=meaning, literal=literal)

    @property
    def conflict_is_bound(self) -> bool:
        """Whether the conflict is like "after 5pm" or "under $100", which leave the value to the model."""
        return self.conflict is not None and not self.takes_a_bound and is_bound(self.conflict)

    @property
    def takes_a_bound(self) -> bool:
        """Whether the parameter is itself an end of a range."""
        return self.argument.parameter.side is not None

    def _walk_back(self) -> None:
        """Read the passages, newest first, up to the source. A user's words are a better source than a result."""
        for passage in self.scene.passages:
            if passage.role in ("result", "system"):
                self.source = self.source or self._recorded_unless_echoed(passage)
                continue
            if self.source and passage.role != "user":
                continue
            mentions = self.mentions(passage)
            if passage is not self.scene.request and self._find_source(passage, mentions):
                return
            if len(passage.text) > MOST_PARSED:  # such as a pasted document
                self.source = self.recorded(passage) or self.source
            if self.source:
                return
            if mentions and not self.conflict and not self._is_left_open:
                self._find_conflict(passage, mentions[-_MOST_CONFLICTS:])

    def _recorded_unless_echoed(self, passage: Passage) -> Quote | None:
        quote = self.recorded(passage)
        return None if quote and self.scene.is_echo(quote) else quote

    def _find_source(self, passage: Passage, mentions: Sequence[M]) -> bool:
        self.scene.spend(len(mentions), reading=passage)
        for mention in reversed(mentions):
            if self.fits(self.argument, mention, passage):
                self.source, self.source_mention = Quote(passage, mention.start, mention.end), mention
                return True
        return False

    def _find_conflict(self, passage: Passage, mentions: Sequence[M]) -> None:
        if not self.scene.binds(passage) or self.scene.was_acted_on(passage):
            return
        asked_for = [mention for mention in mentions if self._asks_for_a_value(mention, passage)]
        conflicts = [mention for mention in asked_for if not self._is_accounted_for(mention, passage)]
        if not conflicts:
            self._is_left_open = any(self._was_tried(mention, passage) for mention in asked_for)
            return
        mention = self.likeliest(conflicts)
        said, names = Quote(passage, mention.start, mention.end), self.NOUNS or self.argument.parameter.topic
        self._is_left_open = self._was_tried(mention, passage) or is_opened_after(said, names, self.scene)
        if not self._is_left_open:
            self.conflict, self.conflict_mention = said, mention

    def _asks_for_a_value(self, mention: M, passage: Passage) -> bool:
        """Whether the mention asks for a value such as this parameter takes."""
        if not self.competes(mention, passage) or rules_out(passage, mention.start, mention.end):
            return False
        if passage.role != "user" and not is_proposal(passage, mention.start, mention.end):
            return False  # the assistant mentions it in passing, as it does a fee
        return not self.scene.is_framing(passage, mention.start)

    def _is_accounted_for(self, mention: M, passage: Passage) -> bool:
        return self.is_used(mention, passage) or finished_another_task(self._takers(mention, passage), self.scene)

    def _was_tried(self, mention: M, passage: Passage) -> bool:
        return tried_it_out(self._takers(mention, passage), self.scene)

    def _takers(self, mention: M, passage: Passage) -> list[Step]:
        """The earlier calls that sent the mention's value, or its words in a text."""

        def takes(earlier: Argument) -> bool:
            return self.uses(earlier, mention, passage) or (
                earlier.parameter.written and _repeats(earlier, mention, passage)
            )

        return calls_that_took(passage, takes, self.scene)

    def is_used(self, mention: M, passage: Passage) -> bool:
        """Whether any other argument that serves the same request accounts for the mention."""
        self.scene.spend(len(self.scene.peers) // 4)
        return any(self.uses(peer, mention, passage) for peer in self.scene.peers if peer is not self.argument)
