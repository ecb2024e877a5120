"""Walk back through the conversation to a value's source, noting what the user has asked for since."""

import re
from collections.abc import Sequence
from typing import Generic, Protocol, TypeVar

from ...text.words import find_phrase
from ..arguments import Argument
from ..findings import Finding, Quote, match, outdated
from ..lines import MOST_PARSED, Line
from ..replies import CORRECTS, corrects, is_proposal, picked, qualifies, rules_out
from ..scene import Scene
from ..sources import twins_of


class Mention(Protocol):
    start: int
    end: int


M = TypeVar("M", bound=Mention)

_MOST_RIVALS = 10  # weighed in one line

_MOVES = re.compile(r"\b(?:change|move|reschedule|switch|push|update|increase|reduce|raise|lower)\b.*\bfrom (?:the )?$")
_BOUND = re.compile(
    r"\b(?:after|before|by|under|over|above|below|within|between|than|least|most|up to|max\w*|min(?:imum)?|past|or"
    r"|between \S+(?: \S+)? and) (?:the )?$"
)


class Trail(Generic[M]):
    """A kind says how its values are mentioned, and `follow` does the rest.

    `support` is the latest mention of the value. `rival` is a mention of another value that came later still, or
    any such mention where there is no support.
    """

    shift: re.Pattern[str] | None = None  # words that move a value without naming another: "a day later"

    def __init__(self, argument: Argument, scene: Scene) -> None:
        self.argument = argument
        self.scene = scene
        self.support: Quote | None = None
        self.supporting: M | None = None
        self.rival: Quote | None = None
        self.rivalling: M | None = None
        self.finding: Finding | None = None  # that the value is outdated, unless the kind can excuse it

    def mentions(self, line: Line) -> Sequence[M]:
        raise NotImplementedError

    def fits(self, argument: Argument, mention: M, line: Line) -> bool:
        raise NotImplementedError

    def competes(self, mention: M, line: Line) -> bool:
        """Whether a mention that does not fit is about this parameter."""
        return True

    def recorded(self, line: Line) -> Quote | None:
        """The value in a result or the system prompt, which are too long to parse for every call."""
        raise NotImplementedError

    def follow(self) -> Finding | None:
        """A match, if the value has a source and the user has not asked for another since."""
        request = self.scene.request
        if not request or not self._find_support(request, self.mentions(request)):
            self._walk_back()
        elif not self.rival and self.support:
            return match(self.support)
        if self.support is None:
            return None
        if self.rival and self.support.line.role != "system" and not self.rival_is_bound and self.outdates():
            self.finding = outdated(self.rival, self.support)
            return None
        if not self.rival and (later := self._shift_since(self.support)):
            self.rival, self.finding = later, outdated(later, self.support)
            return None
        return match(self.support)

    def _walk_back(self) -> None:
        scene, aside = self.scene, None
        for line in scene.lines:
            if line.role in ("result", "system"):
                self.support = self.support or self._recorded_afresh(line)
                continue
            if line.index > scene.asked_at or (self.support and line.role != "user"):
                continue  # what the assistant says after the user's last word has no one's consent
            mentions = self.mentions(line)
            if line is not scene.request and self._find_support(line, mentions):
                break
            if len(line.text) > MOST_PARSED:  # such as a pasted document
                self.support = self.recorded(line) or self.support
            if self.support:
                break
            if mentions and not self.rival and scene.binds(line) and (rival := self._rival_among(mentions, line)):
                if line.role == "user" or is_proposal(line, rival.start, rival.end):
                    self._set_rival(line, rival)
                else:
                    aside = aside or (line, rival)
        # What the assistant mentions in passing, such as a fee, does not overrule the user's own words.
        if aside and not self.rival and not (self.support and self.support.line.role == "user"):
            self._set_rival(*aside)

    def _shift_since(self, support: Quote) -> Quote | None:
        request = self.scene.request
        if not self.shift or not request or support.line.index >= request.index or not request.read(corrects):
            return None
        alone = sum(peer.kind is self.argument.kind for peer in self.scene.arguments) == 1
        found = self.shift.search(request.folded, 0, 200) if alone and not self.scene.research else None
        return Quote(request, *found.span()) if found else None

    def outdates(self) -> bool:
        """Whether the rival takes the place of the support."""
        return True

    @property
    def rival_is_bound(self) -> bool:
        """Whether it is like "after 5pm" or "under $100", which leave the value to the model."""
        if self.rival is None or self.argument.parameter.side or self.rival.line.role != "user":
            return False
        return _BOUND.search(self.rival.line.before(self.rival.start)) is not None

    def _recorded_afresh(self, line: Line) -> Quote | None:
        quote = self.recorded(line)
        echoed = quote and line.role == "result" and self.scene.echoes(line, line.folded[quote.start : quote.end])
        return None if echoed else quote

    def _find_support(self, line: Line, mentions: Sequence[M]) -> bool:
        self.scene.spend(len(mentions), reading=line)
        for mention in reversed(mentions):
            if self.fits(self.argument, mention, line):
                self.support, self.supporting = Quote(line, mention.start, mention.end), mention
                if len(mentions) > 1 and not self.rival:
                    self._find_rival_beside(line, mention, mentions[-_MOST_RIVALS:])
                return True
        return False

    def _set_rival(self, line: Line, mention: M) -> None:
        self.rival, self.rivalling = Quote(line, mention.start, mention.end), mention

    def _rival_among(self, mentions: Sequence[M], line: Line) -> M | None:
        for mention in reversed(mentions[-_MOST_RIVALS:]):
            if not self.competes(mention, line) or rules_out(line, mention.start, mention.end):
                continue
            self.scene.spend(len(self.scene.peers) // 4)
            users = [peer for peer in self.scene.peers if peer is not self.argument and self.uses(peer, mention, line)]
            if not users or self.is_spare(mention, mentions, users, line):
                return mention
        return None

    def is_spare(self, mention: M, mentions: Sequence[M], users: list[Argument], line: Line) -> bool:
        """Whether a value was named once for each of two parameters, though only the other holds it."""
        return False

    def uses(self, peer: Argument, mention: M, line: Line) -> bool:
        """Whether another argument accounts for the mention."""
        if peer.kind is self.argument.kind:
            return self.fits(peer, mention, line)
        said = line.folded[mention.start : mention.end]
        return isinstance(peer.value, str) and len(said) > 1 and find_phrase(peer.value[:2000].lower(), said) >= 0

    def _find_rival_beside(self, line: Line, support: M, mentions: Sequence[M]) -> None:
        """The line that names the value names others too, and may prefer one of them."""
        reply = self.scene.reply_to(line) if line.role != "user" else None
        if reply and (place := picked(reply, len(mentions))) is not None:
            rival = (
                None if self.fits(self.argument, mentions[place], line) else self._rival_among([mentions[place]], line)
            )
        elif line.role == "user" or self.scene.binds(line):
            rival = self._correction(line, support, mentions) if line.read(qualifies) else None
            if not rival and self.scene.has_sides:
                rival = self._left_by_twin(line, support, mentions)
        else:
            return
        if rival:
            self._set_rival(line, rival)

    def _left_by_twin(self, line: Line, support: M, mentions: Sequence[M]) -> M | None:
        """Two ends hold one value, which was said once. The other value that was said belongs to one of them."""
        own = self.argument
        twins = twins_of(own, self.scene)
        if len(twins) != 1 or (side := own.parameter.side) == (other_side := twins[0].parameter.side):
            return None
        others = [one for one in mentions if not self.fits(own, one, line)]
        if len(others) != len(mentions) - 1:
            return None
        is_end = side == "to" or other_side == "from"
        return self._rival_among([one for one in others if (one.start > support.start) == is_end], line)

    def _correction(self, line: Line, support: M, mentions: Sequence[M]) -> M | None:
        """In one breath: "at 3, no, make it 4", "Tuesday, not Monday", "move it from 3 to 4"."""
        lead = line.before(support.start, 80)
        if rules_out(line, support.start, support.end):
            first, last = 0, len(line.folded)
        elif line.role != "user":
            return None
        elif lead.endswith(("from ", "from the ")) and not self.argument.parameter.side and _MOVES.search(lead):
            first, last = support.end, support.end + 10
        elif cue := CORRECTS.search(line.folded, support.end, support.end + 80):
            after = cue[0] == "instead" and not line.folded.startswith(" of", cue.end())  # "the 4th instead"
            first, last = support.end if after else cue.end(), cue.end() + 25
        else:
            return None
        others = [one for one in mentions if first <= one.start < last and not self.fits(self.argument, one, line)]
        return self._rival_among(others, line)
