"""Walk back through the conversation to a value's source, noting what the user has asked for since."""

import re
from collections.abc import Sequence
from typing import Generic, Protocol, TypeVar

from ..arguments import Argument
from ..findings import Finding, Quote, match, outdated
from ..lines import MOST_PARSED, Line
from ..scene import Scene, asks_to_confirm
from ..words import find_phrase


class Mention(Protocol):
    start: int
    end: int


M = TypeVar("M", bound=Mention)

_MOST_RIVALS = 10  # weighed in one line

_SENTENCE_END = re.compile(r"\?|[.!](?= [a-z]|\n|$)")
_OFFERS = re.compile(r"\b(?:instead|sorry|unable|unavailable|not available|taken|closest|nearest|alternativ)")
_REJECTS = re.compile(r"\b(?:not|instead of|rather than|except|no longer) (?:(?:on|at|for|in|the|a|to) ){0,2}$")
_CORRECTS = re.compile(r"\b(?:actually|sorry|i meant?|wait|make (?:it|that)|scratch that|instead|change|rather|no,)")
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
        scene, aside = self.scene, None
        for line in scene.lines:
            if line.role in ("result", "system"):
                self.support = self.support or self._recorded_afresh(line)
                continue
            if line.index > scene.asked_at or (self.support and line.role != "user"):
                continue  # what the assistant says after the user's last word has no one's consent
            mentions = self.mentions(line)
            if mentions and self._find_support(line, mentions):
                break
            if len(line.text) > MOST_PARSED:  # such as a pasted document
                self.support = self.recorded(line) or self.support
            if self.support:
                break
            if mentions and not self.rival and scene.binds(line) and (rival := self._rival_among(mentions, line)):
                if line.role == "user" or is_proposal(line, rival):
                    self._set_rival(line, rival)
                else:
                    aside = aside or (line, rival)
        # What the assistant mentions in passing, such as a fee, does not overrule the user's own words.
        if aside and not self.rival and not (self.support and self.support.line.role == "user"):
            self._set_rival(*aside)
        if self.support is None:
            return None
        if self.rival and self.support.line.role != "system" and not self.rival_is_bound and self.outdates():
            self.finding = outdated(self.rival, self.support)
            return None
        return match(self.support)

    def outdates(self) -> bool:
        """Whether the rival takes the place of the support."""
        return True

    @property
    def rival_is_bound(self) -> bool:
        """Whether it is like "after 5pm" or "under $100", which leave the value to the model."""
        if self.rival is None or self.argument.parameter.side:
            return False
        return _BOUND.search(self.rival.line.before(self.rival.start)) is not None

    def _recorded_afresh(self, line: Line) -> Quote | None:
        quote = self.recorded(line)
        echoed = quote and line.role == "result" and self.scene.echoes(line, line.folded[quote.start : quote.end])
        return None if echoed else quote

    def _find_support(self, line: Line, mentions: Sequence[M]) -> bool:
        for mention in reversed(mentions):
            if self.fits(self.argument, mention, line):
                self.support, self.supporting = Quote(line, mention.start, mention.end), mention
                if len(mentions) > 1 and line.role == "user" and not self.rival:
                    self._find_correction(line, mention, mentions)
                return True
        return False

    def _set_rival(self, line: Line, mention: M) -> None:
        self.rival, self.rivalling = Quote(line, mention.start, mention.end), mention

    def _rival_among(self, mentions: Sequence[M], line: Line) -> M | None:
        for mention in reversed(mentions[-_MOST_RIVALS:]):
            if not self.competes(mention, line) or _REJECTS.search(line.before(mention.start)):
                continue
            if not any(self.uses(peer, mention, line) for peer in self.scene.peers if peer is not self.argument):
                return mention
        return None

    def uses(self, peer: Argument, mention: M, line: Line) -> bool:
        """Whether another argument accounts for the mention."""
        if peer.kind is self.argument.kind:
            return self.fits(peer, mention, line)
        said = line.folded[mention.start : mention.end]
        return isinstance(peer.value, str) and len(said) > 1 and find_phrase(peer.value[:2000].lower(), said) >= 0

    def _find_correction(self, line: Line, support: M, mentions: Sequence[M]) -> None:
        """In one breath: "at 3, no, make it 4", "Tuesday, not Monday", "move it from 3 to 4"."""
        lead = line.before(support.start, 80)
        if _REJECTS.search(lead[-30:]):
            first, last = 0, len(line.folded)
        elif lead.endswith(("from ", "from the ")) and not self.argument.parameter.side and _MOVES.search(lead):
            first, last = support.end, support.end + 10
        elif cue := _CORRECTS.search(line.folded, support.end, support.end + 80):
            first, last = cue.end(), cue.end() + 25
        else:
            return
        others = [one for one in mentions if first <= one.start < last and not self.fits(self.argument, one, line)]
        if rival := self._rival_among(others, line):
            self._set_rival(line, rival)


def is_proposal(line: Line, mention: Mention) -> bool:
    """Whether the assistant asks about this very value, or offers it in the place of another."""
    sentence_end = _SENTENCE_END.search(line.folded, mention.end)
    return (sentence_end is not None and sentence_end[0] == "?") or bool(
        _OFFERS.search(line.folded, 0, mention.start) or line.read(asks_to_confirm)
    )


def find_literal(line: Line, phrase: str) -> Quote | None:
    at = find_phrase(line.folded, phrase)
    return Quote(line, at, at + len(phrase)) if at >= 0 else None


def find_source(scene: Scene, phrase: str) -> Quote | None:
    """The latest place where the user wrote the phrase, or else the latest where the model could have read it."""
    other = None
    for line in scene.lines:
        wanted = line.role == "user" or (other is None and (line.role != "assistant" or line.index < scene.asked_at))
        if wanted and phrase in line.folded and (quote := find_literal(line, phrase)):
            if line.role == "user":
                return quote
            other = quote
    return other


def corrects(line: Line) -> bool:
    return _CORRECTS.search(line.folded, 0, 300) is not None or line.folded.startswith("no ")
