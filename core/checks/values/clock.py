"""Check a time of day against the times in a conversation."""

import re
from collections.abc import Sequence

from .arguments import Argument
from .findings import CHOSEN, WORKED_OUT, Finding, Quote, mismatch, unchecked, unsupported
from .grammar.quantities import read_quantities
from .grammar.times import DAY, SaidTime, read_times
from .lines import Line
from .trail import Trail

_NAMES_ZONE = re.compile(
    r"\b(?:utc|gmt|[ecmp][sd]?t|[ce]es?t|[bij]st|ae[sd]t|eastern|pacific|central|time ?zone|\w+ time\b(?<!what time)(?<!the time))\b"
)
_VAGUE = re.compile(
    r"\b(?:morning|afternoon|evening|tonight|lunch\w*|dinner|breakfast|now|asap|soon|earl\w+|late\w*|all.day|any ?time"
    r"|in (?:\S+ ){1,3}(?:minutes?|hours?)|ago|(?:last|past|next) (?:\S+ )?(?:minutes?|hours?))\b"
)
_SEARCHES = re.compile(r"\b(?:if|otherwise|earliest|latest|free|available|slot)\b")
_WHOLE_DAY = (0, DAY - 1)


class ClockTrail(Trail[SaidTime]):
    def mentions(self, line: Line) -> Sequence[SaidTime]:
        return line.read(read_times)

    def fits(self, argument: Argument, mention: SaidTime, line: Line) -> bool:
        return getattr(argument.meaning, "minutes", None) in mention.minutes

    def uses(self, peer: Argument, mention: SaidTime, line: Line) -> bool:
        return self.fits(peer, mention, line)

    def competes(self, mention: SaidTime, line: Line) -> bool:
        return mention.firm

    def recorded(self, line: Line) -> Quote | None:
        minutes = self.argument.meaning.minutes
        clock = f"{minutes // 60:02}:{minutes % 60:02}"
        at = line.folded.find(clock)
        if at >= 0 and line.folded[at - 1 : at] != ":":
            return Quote(line, at, at + 5)
        if "am" in line.folded or "pm" in line.folded or clock[1:] in line.folded:
            for said in line.read(read_times):
                if said.firm and minutes in said.minutes:
                    return Quote(line, said.start, said.end)
        return None

    def _is_offset(self) -> bool:
        """Whether it is a named time plus or minus a named length."""
        minutes, scene = self.argument.meaning.minutes, self.scene
        anchors = {minute for line in scene.user_lines[:6] for said in line.read(read_times) for minute in said.minutes}
        anchors |= {getattr(peer.meaning, "minutes", None) for peer in scene.arguments if peer is not self.argument}
        for line in scene.user_lines[:6]:
            shifts = self.argument.parameter.side == "to" or re.search(
                "before|after|later|earl|back|forward|by ", line.folded
            )
            for quantity in line.read(read_quantities) if shifts else ():
                if quantity.unit and quantity.unit.dimension == "time":
                    length = quantity.amounts[0] * quantity.unit.size / 60
                    if length < DAY and anchors & {(minutes - length) % DAY, (minutes + length) % DAY}:
                        return True
        return False

    def _wrong_length(self) -> Finding | None:
        """An end that is not the start plus the one length that the user gave."""
        starts = [
            peer.meaning
            for peer in self.scene.arguments
            if peer.parameter.side == "from" and peer.kind is self.argument.kind
        ]
        request = self.scene.request
        if not request or len(starts) != 1 or starts[0].minutes is None:
            return None
        lengths = [q for q in request.read(read_quantities) if q.unit and q.unit.name in ("hours", "minutes")]
        if len(lengths) != 1 or not request.before(lengths[0].start).endswith(("for ", " a ")):
            return None
        length = (self.argument.meaning.minutes - starts[0].minutes) % DAY
        quote = Quote(request, lengths[0].start, lengths[0].end)
        return Finding("mismatch", f"{quote.told}, but it ends {length} minutes after it starts.", quote)

    def _in_another_zone(self) -> bool:
        meaning, scene = self.argument.meaning, self.scene
        if not self.rivalling or all((meaning.minutes - minute) % 15 for minute in self.rivalling.minutes):
            return False
        if meaning.offset is not None:
            # A local offset means a local clock, unless the user spoke of another zone.
            return meaning.offset == 0 or any(_NAMES_ZONE.search(line.folded) for line in scene.user_lines[:3])
        texts = [self.argument.parameter.description, *self.argument.parameter.words]
        return any("utc" in text for text in texts) or bool(
            self.rival and _NAMES_ZONE.match(self.rival.line.folded, self.rival.end + 1)
        )

    def check(self) -> Finding:
        argument, scene = self.argument, self.scene
        finding = self.follow()
        if finding and finding.verdict == "match":
            return finding
        if self._is_offset() or self.rival_is_bound:
            return WORKED_OUT
        if self._in_another_zone():
            return unchecked("It may be the same moment in another time zone.", self.rival)
        if finding:
            return finding
        if (
            argument.meaning.day
            and argument.meaning.minutes in _WHOLE_DAY
            and (argument.parameter.side or not self.rival)
        ):
            return CHOSEN
        if self.rival:
            searched = scene.research and _SEARCHES.search(self.rival.line.folded)
            return WORKED_OUT if searched else mismatch(self.rival, argument.value)
        if argument.parameter.side == "to":
            return self._wrong_length() or CHOSEN
        if argument.meaning.day or scene.research or any(_VAGUE.search(line.folded) for line in scene.user_lines[:3]):
            return CHOSEN
        return unsupported(argument.value)
