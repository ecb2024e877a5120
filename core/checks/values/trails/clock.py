"""Check a time of day against the times in a conversation."""

import re
from collections.abc import Sequence

from ...text.words import WORD
from ..arguments import Argument
from ..assessments import CHOSEN, WORKED_OUT, Assessment, Quote, mismatch, unchecked, unsupported
from ..grammar.quantities import read_quantities
from ..grammar.times import DAY, SaidTime, read_times
from ..passages import Passage
from . import Trail

# In minutes east of UTC.
ZONE_OFFSETS = frozenset((*range(-660, 841, 60), -210, -150, 210, 270, 330, 345, 390, 570, 630, 765, 825))

_NAMES_ZONE = re.compile(
    r",? \(?(?:(?i:utc|gmt|[ecmp][sd]?t|[ce]es?t|[bij]st|ae[sd]t"
    r"|(?:eastern|pacific|central)(?! [a-z]{5})|(?:my|local|their) time)"
    r"|(?:[A-Z]\w+ ){1,2}time)\b"
)
# People say "EST" all year round, so each name has its winter and its summer offset.
_ZONES = {
    name: (hours * 60, hours * 60 + 60)
    for hours, names in {0: "utc gmt bst", 1: "cet cest", -5: "et est edt eastern", -8: "pt pst pdt pacific"}.items()
    for name in names.split()
}
_SHIFTS = re.compile(r"\b(?:before|after|later|earlier|early|back|forward|by)\b")
_VAGUE = re.compile(
    r"\b(?:morning|afternoon|evening|tonight|lunch\w*|dinner|breakfast|now|asap|soon|earl\w+|late\w*|all.day|any ?time"
    r"|in (?:\S+ ){1,3}(?:minutes?|hours?)|ago|(?:last|past|next) (?:\S+ )?(?:minutes?|hours?))\b"
)
_SEARCHES = re.compile(r"\b(?:if|otherwise|earliest|latest|free|available|slot)\b")
_WHOLE_DAY = (0, DAY - 1)


def _lengths(passage: Passage) -> list[tuple[Quote, int]]:
    """The lengths of time under a day that a passage names, in minutes."""
    return [
        (Quote(passage, said.start, said.end), round(minutes))
        for said in passage.read(read_quantities)[:10]
        if (unit := said.unit_of("time"))
        if 1 <= (minutes := said.amounts[0] * unit.size / 60) < DAY
    ]


def _zone_after(time: Quote) -> tuple[int, ...]:
    """The offsets of the zone that is named with a time, if it is a well-known one."""
    word = WORD.search(time.passage.folded, time.end, time.end + 12)
    return _ZONES.get(word[0], ()) if word and _NAMES_ZONE.match(time.passage.text, time.end) else ()


class ClockTrail(Trail[SaidTime]):
    shift = re.compile(r"\b(?:half an|an|\w+) (?:hours?|min\w*) (?:later|earlier)\b")

    def mentions(self, passage: Passage) -> Sequence[SaidTime]:
        return passage.read(read_times)

    def fits(self, argument: Argument, mention: SaidTime, passage: Passage) -> bool:
        return getattr(argument.meaning, "minutes", None) in mention.minutes

    def uses(self, peer: Argument, mention: SaidTime, passage: Passage) -> bool:
        return self.fits(peer, mention, passage)

    def competes(self, mention: SaidTime, passage: Passage) -> bool:
        return mention.firm

    def recorded(self, passage: Passage) -> Quote | None:
        minutes = self.argument.meaning.minutes
        clock = f"{minutes // 60:02}:{minutes % 60:02}"
        at = passage.folded.find(clock)
        if at >= 0 and passage.folded[at - 1 : at] != ":":
            return Quote(passage, at, at + 5)
        if "am" in passage.folded or "pm" in passage.folded or clock[1:] in passage.folded:
            for said in passage.read(read_times):
                if said.firm and minutes in said.minutes:
                    return Quote(passage, said.start, said.end)
        return None

    def _is_offset(self) -> bool:
        """Whether it is a named time plus or minus a named length."""
        argument, passages = self.argument, self.scene.user_passages[:6]
        is_end = argument.parameter.side == "to"
        lengths = {
            length
            for passage in passages
            if is_end or _SHIFTS.search(passage.folded)
            for _, length in _lengths(passage)
        }
        if not is_end and lengths and (self.scene.research or not self.conflict):
            return True  # "an hour before my flight"
        anchors = {minute for passage in passages for said in passage.read(read_times) for minute in said.minutes}
        anchors |= {getattr(peer.meaning, "minutes", None) for peer in self.scene.arguments if peer is not argument}
        return any(
            (argument.meaning.minutes + sign * length) % DAY in anchors for length in lengths for sign in (1, -1)
        )

    def _wrong_length(self) -> Assessment | None:
        """An end that is not the start plus the one length that the user gave."""
        own, request = self.argument, self.scene.request
        starts = [peer for peer in self.scene.arguments if peer.parameter.side == "from" and peer.kind is own.kind]
        lengths = _lengths(request) if request and not own.parameter.only_reads else []
        if len(starts) != 1 or starts[0].meaning.minutes is None or len(lengths) != 1:
            return None
        quote = lengths[0][0]
        if not quote.passage.before(quote.start).endswith(("for ", " a ")):
            return None
        length = (own.meaning.minutes - starts[0].meaning.minutes) % DAY
        return Assessment("mismatch", f"{quote.told}, but it ends {length} minutes after it starts.", quote)

    def _in_another_zone(self) -> bool:
        """Whether the value may be the conflicting time, moved by a real zone's offset."""
        meaning, scene = self.argument.meaning, self.scene
        if not self.conflict or not self.conflict_mention:
            return False
        east = meaning.offset or 0
        apart = {(minute - meaning.minutes + east) % DAY for minute in self.conflict_mention.minutes}
        named = _zone_after(self.conflict)
        possible = frozenset(named) if named and meaning.offset is not None else ZONE_OFFSETS - {720}
        if possible.isdisjoint(apart | {minutes - DAY for minutes in apart}):
            return False
        parameter = self.argument.parameter
        in_utc = meaning.offset == 0 or "utc" in parameter.words or "utc" in parameter.description
        in_utc = in_utc or any(peer.value == "UTC" for peer in scene.arguments)
        return (
            in_utc
            or _NAMES_ZONE.search(self.conflict.passage.text, self.conflict.end, self.conflict.end + 40) is not None
        )

    def check(self) -> Assessment:
        argument, scene = self.argument, self.scene
        if found := self.follow():
            said, offset = found.quote, argument.meaning.offset
            if said and offset is not None and (named := _zone_after(said)) and offset not in named:
                return Assessment("mismatch", f"{said.told} in a named time zone, but the value is in another.", said)
            return found
        if self._is_offset() or self.conflict_is_bound:
            return WORKED_OUT
        if self._in_another_zone():
            return unchecked("It may be the same moment in another time zone.", self.conflict)
        if self.assessment:
            return self.assessment
        if (
            argument.meaning.day
            and argument.meaning.minutes in _WHOLE_DAY
            and (argument.parameter.side or not self.conflict)
        ):
            return CHOSEN
        if self.conflict:
            searched = scene.research and _SEARCHES.search(self.conflict.passage.folded)
            return WORKED_OUT if searched else mismatch(self.conflict, argument.value)
        if argument.parameter.side == "to":
            return self._wrong_length() or CHOSEN
        if (
            argument.meaning.day
            or scene.research
            or any(_VAGUE.search(passage.folded) for passage in scene.user_passages[:3])
        ):
            return CHOSEN
        return unsupported(argument.value)
