"""Walk back through the conversation to a value's source, noting what the user has asked for since."""

import re
from collections.abc import Sequence
from typing import Generic, Protocol, TypeVar

from .arguments import Argument
from .findings import Finding, Quote, match, outdated
from .lines import Line
from .scene import Scene
from .words import find_phrase


class Mention(Protocol):
    start: int
    end: int


M = TypeVar("M", bound=Mention)

_REJECTS = re.compile(r"\b(?:not|instead of|rather than|except|no longer) (?:(?:on|at|for|in|the|a|to) ){0,2}$")
_REJECT_WORDS = ("not ", " of ", "than ", "except ", "longer ")
CORRECTS = re.compile(r"\b(?:actually|sorry|i meant?|wait|make (?:it|that)|scratch that|instead|change|rather|no,)")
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
        """The finding, if the value has a source."""
        argument, scene = self.argument, self.scene
        for line in scene.lines:
            if line.role in ("result", "system"):
                if self.support is None and (quote := self.recorded(line)):
                    if line.role == "system" or not scene.echoes(line, line.folded[quote.start : quote.end]):
                        self.support = quote
                continue
            if line.index > scene.asked_at or (self.support and line.role != "user"):
                continue  # what the assistant says after the user's last word has no one's consent
            mentions = self.mentions(line)
            fitting = [mention for mention in mentions if self.fits(argument, mention, line)] if mentions else None
            if fitting:
                self.support, self.supporting = Quote(line, fitting[-1].start, fitting[-1].end), fitting[-1]
                if len(mentions) > len(fitting) and line.role == "user" and not self.rival:
                    self._find_correction(line, fitting[-1], mentions)
                break
            if self.support:
                break  # a result had it, and the request before that did not
            if mentions and not self.rival and scene.binds(line):
                self._find_rival(line, mentions)
        if self.support is None:
            return None
        if self.rival and self.support.line.role != "system" and not self.rival_is_bound:
            return outdated(self.rival, self.support)
        return match(self.support)

    @property
    def rival_is_bound(self) -> bool:
        """ "After 5pm" and "under $100" leave the value to the model."""
        rival = self.rival
        return (
            rival is not None
            and not self.argument.parameter.side
            and bool(_BOUND.search(rival.line.before(rival.start)))
        )

    def _find_rival(self, line: Line, mentions: Sequence[M]) -> None:
        peers = [peer for peer in self.scene.peers if peer is not self.argument]
        for mention in reversed(mentions[-20:]):
            if not self.competes(mention, line) or _REJECTS.search(line.before(mention.start)):
                continue
            if not any(self.uses(peer, mention, line) for peer in peers):
                self.rival, self.rivalling = Quote(line, mention.start, mention.end), mention
                return

    def uses(self, peer: Argument, mention: M, line: Line) -> bool:
        """Whether another argument accounts for the mention."""
        if peer.kind is self.argument.kind:
            return self.fits(peer, mention, line)
        said = line.folded[mention.start : mention.end]
        return isinstance(peer.value, str) and len(said) > 2 and find_phrase(peer.value[:2000].lower(), said) >= 0

    def _find_correction(self, line: Line, support: M, mentions: Sequence[M]) -> None:
        """In one breath: "at 3, no, make it 4", "Tuesday, not Monday", "move it from 3 to 4"."""
        lead = line.before(support.start, 80)
        others = [mention for mention in mentions if mention.start >= support.end or mention.end <= support.start]
        if not (any(word in lead[-20:] for word in _REJECT_WORDS) and _REJECTS.search(lead)):
            moved = lead.endswith(("from ", "from the ")) and not self.argument.parameter.side and _MOVES.search(lead)
            cue = None if moved else CORRECTS.search(line.folded, support.end, support.end + 80)
            if not moved and not cue:
                return
            after = cue.end() if cue else support.end
            others = [mention for mention in others if after <= mention.start < after + 25]
        self._find_rival(line, others)


def find_literal(line: Line, phrase: str) -> Quote | None:
    at = find_phrase(line.folded, phrase)
    return Quote(line, at, at + len(phrase)) if at >= 0 else None


def find_source(scene: Scene, phrase: str) -> Quote | None:
    """The latest place where the user wrote the phrase, or else the latest where the model could have read it."""
    other = None
    for line in scene.lines:
        if line.role == "user" or (other is None and (line.role != "assistant" or line.index < scene.asked_at)):
            if phrase in line.folded and (quote := find_literal(line, phrase)):
                if line.role == "user":
                    return quote
                other = quote
    return other


def corrects(line: Line) -> bool:
    return CORRECTS.search(line.folded, 0, 300) is not None or line.folded.startswith("no ")
