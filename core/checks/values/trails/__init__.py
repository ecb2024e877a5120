"""Walk back through the conversation to a value's source, noting what the user has asked for since."""

import re
from collections.abc import Sequence
from typing import Generic, Protocol, TypeVar

from ...text.words import find_phrase
from ..arguments import Argument
from ..assessments import Assessment, Quote, match, outdated
from ..passages import MOST_PARSED, Passage
from ..replies import CORRECTS, LONGEST_PROPOSAL, corrects, is_proposal, picked, qualifies, rules_out
from ..scene import Scene
from ..sources import duplicates_of


class Mention(Protocol):
    start: int
    end: int


M = TypeVar("M", bound=Mention)

_MOST_CONFLICTS = 10  # weighed in one passage

_MOVES = re.compile(r"\b(?:change|move|reschedule|switch|push|update|increase|reduce|raise|lower)\b.*\bfrom (?:the )?$")
_BOUND = re.compile(
    r"\b(?:after|before|by|under|over|above|below|within|between|than|least|most|up to|max\w*|min(?:imum)?|past|or"
    r"|between \S+(?: \S+)? and) (?:the )?$"
)


class Trail(Generic[M]):
    """A kind says how its values are mentioned, and `follow` does the rest.

    `source` is the latest mention of the value. `conflict` is a mention of another value that came later still, or
    any such mention where there is no source.
    """

    shift: re.Pattern[str] | None = None  # words that move a value without naming another: "a day later"

    def __init__(self, argument: Argument, scene: Scene) -> None:
        self.argument = argument
        self.scene = scene
        self.source: Quote | None = None
        self.source_mention: M | None = None
        self.conflict: Quote | None = None
        self.conflict_mention: M | None = None
        self.assessment: Assessment | None = None  # that the value is outdated, unless the kind can excuse it

    def mentions(self, passage: Passage) -> Sequence[M]:
        raise NotImplementedError

    def fits(self, argument: Argument, mention: M, passage: Passage) -> bool:
        raise NotImplementedError

    def competes(self, mention: M, passage: Passage) -> bool:
        """Whether a mention that does not fit is about this parameter."""
        return True

    def recorded(self, passage: Passage) -> Quote | None:
        """The value in a result or the system prompt, which are too long to parse for every call."""
        raise NotImplementedError

    def follow(self) -> Assessment | None:
        """A match, if the value has a source and the user has not asked for another since."""
        request = self.scene.request
        if not request or not self._find_source(request, self.mentions(request)):
            self._walk_back()
        elif not self.conflict and self.source:
            return match(self.source)
        if self.source is None:
            return None
        if self.conflict and self.source.passage.role != "system" and not self.conflict_is_bound and self.outdates():
            self.assessment = outdated(self.conflict, self.source)
            return None
        if not self.conflict and (later := self._shift_since(self.source)):
            self.conflict, self.assessment = later, outdated(later, self.source)
            return None
        return match(self.source)

    def _walk_back(self) -> None:
        scene, aside = self.scene, None
        for passage in scene.passages:
            if passage.role in ("result", "system"):
                self.source = self.source or self._recorded_afresh(passage)
                continue
            if passage.index > scene.asked_at or (self.source and passage.role != "user"):
                continue  # what the assistant says after the user's last word has no one's consent
            mentions = self.mentions(passage)
            if passage is not scene.request and self._find_source(passage, mentions):
                break
            if len(passage.text) > MOST_PARSED:  # such as a pasted document
                self.source = self.recorded(passage) or self.source
            if self.source:
                break
            if (
                mentions
                and not self.conflict
                and scene.binds(passage)
                and (conflict := self._conflict_among(mentions, passage))
            ):
                if passage.role == "user" or is_proposal(passage, conflict.start, conflict.end):
                    self._set_conflict(passage, conflict)
                elif len(passage.text) <= LONGEST_PROPOSAL:
                    aside = aside or (passage, conflict)
        # What the assistant mentions in passing, such as a fee, does not overrule the user's own words.
        if aside and not self.conflict and not (self.source and self.source.passage.role == "user"):
            self._set_conflict(*aside)

    def _shift_since(self, source: Quote) -> Quote | None:
        request = self.scene.request
        if not self.shift or not request or source.passage.index >= request.index or not request.read(corrects):
            return None
        alone = sum(peer.kind is self.argument.kind for peer in self.scene.arguments) == 1
        found = self.shift.search(request.folded, 0, 200) if alone and not self.scene.research else None
        return Quote(request, *found.span()) if found else None

    def outdates(self) -> bool:
        """Whether the conflict takes the place of the source."""
        return True

    @property
    def conflict_is_bound(self) -> bool:
        """Whether it is like "after 5pm" or "under $100", which leave the value to the model."""
        if self.conflict is None or self.argument.parameter.side or self.conflict.passage.role != "user":
            return False
        return _BOUND.search(self.conflict.passage.before(self.conflict.start)) is not None

    def _recorded_afresh(self, passage: Passage) -> Quote | None:
        quote = self.recorded(passage)
        echoed = (
            quote and passage.role == "result" and self.scene.echoes(passage, passage.folded[quote.start : quote.end])
        )
        return None if echoed else quote

    def _find_source(self, passage: Passage, mentions: Sequence[M]) -> bool:
        self.scene.spend(len(mentions), reading=passage)
        for mention in reversed(mentions):
            if self.fits(self.argument, mention, passage):
                self.source, self.source_mention = Quote(passage, mention.start, mention.end), mention
                if len(mentions) > 1 and not self.conflict:
                    self._find_conflict_beside(passage, mention, mentions[-_MOST_CONFLICTS:])
                return True
        return False

    def _set_conflict(self, passage: Passage, mention: M) -> None:
        self.conflict, self.conflict_mention = Quote(passage, mention.start, mention.end), mention

    def _conflict_among(self, mentions: Sequence[M], passage: Passage) -> M | None:
        if self.scene.was_acted_on(passage):
            return None
        for mention in reversed(mentions[-_MOST_CONFLICTS:]):
            if not self.competes(mention, passage) or rules_out(passage, mention.start, mention.end):
                continue
            self.scene.spend(len(self.scene.peers) // 4)
            others = (peer for peer in self.scene.peers if peer is not self.argument)
            if not any(self.uses(peer, mention, passage) for peer in others):
                return mention
        return None

    def uses(self, peer: Argument, mention: M, passage: Passage) -> bool:
        """Whether another argument accounts for the mention."""
        if peer.kind is self.argument.kind:
            return self.fits(peer, mention, passage)
        said = passage.folded[mention.start : mention.end]
        return isinstance(peer.value, str) and len(said) > 1 and find_phrase(peer.value[:2000].lower(), said) >= 0

    def _find_conflict_beside(self, passage: Passage, source: M, mentions: Sequence[M]) -> None:
        """The passage that names the value names others too, and may prefer one of them."""
        reply = self.scene.reply_to(passage) if passage.role != "user" else None
        if reply and (place := picked(reply, len(mentions))) is not None:
            conflict = (
                None
                if self.fits(self.argument, mentions[place], passage)
                else self._conflict_among([mentions[place]], passage)
            )
        elif passage.role == "user" or self.scene.binds(passage):
            conflict = self._correction(passage, source, mentions) if passage.read(qualifies) else None
            conflict = conflict or self._displaced_by_duplicate(passage, source, mentions)
        else:
            return
        if conflict:
            self._set_conflict(passage, conflict)

    def _displaced_by_duplicate(self, passage: Passage, source: M, mentions: Sequence[M]) -> M | None:
        """Two parameters hold a value that was said once. The other value that was said belongs to one of them."""
        own = self.argument
        duplicates = duplicates_of(own, self.scene)
        if len(duplicates) != 1 or duplicates[0].parameter is own.parameter:
            return None
        side, other_side = own.parameter.side, duplicates[0].parameter.side
        others = [one for one in mentions if not self.fits(own, one, passage)]
        if len(others) != len(mentions) - 1 or (side and side == other_side):
            return None
        if side or other_side:
            comes_second = side == "to" or other_side == "from"
        else:
            order = [peer.steps for peer in self.scene.arguments]
            comes_second = order.index(own.steps) > order.index(duplicates[0].steps)
        return self._conflict_among([one for one in others if (one.start > source.start) == comes_second], passage)

    def _correction(self, passage: Passage, source: M, mentions: Sequence[M]) -> M | None:
        """In one breath: "at 3, no, make it 4", "Tuesday, not Monday", "move it from 3 to 4"."""
        lead = passage.before(source.start, 80)
        if rules_out(passage, source.start, source.end):
            first, last = 0, len(passage.folded)
        elif passage.role != "user":
            return None
        elif lead.endswith(("from ", "from the ")) and not self.argument.parameter.side and _MOVES.search(lead):
            first, last = source.end, source.end + 10
        elif cue := CORRECTS.search(passage.folded, source.end, source.end + 80):
            after = cue[0] == "instead" and not passage.folded.startswith(" of", cue.end())  # "the 4th instead"
            first, last = source.end if after else cue.end(), cue.end() + 25
        else:
            return None
        others = [one for one in mentions if first <= one.start < last and not self.fits(self.argument, one, passage)]
        return self._conflict_among(others, passage)
