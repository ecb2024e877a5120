"""Words at the two ends of an everyday scale. Whoever asks for one end does not want the other."""

from .findings import Quote
from .lines import MOST_PARSED, Line
from .words import NEGATED, WORD, stem, stems

_SCALES = (
    ("small smaller smallest tiny mini", "large larger largest big bigger biggest huge"),
    ("cheap cheaper cheapest inexpensive", "expensive luxury premium"),
    ("slow slowest economy", "fast fastest express overnight"),
    ("low lowest minor trivial", "high highest urgent critical"),
    ("beginner novice easy", "advanced expert difficult"),
    ("ascending asc oldest", "descending desc newest"),
    ("cool cooling", "heat heating warm"),
    ("public", "private"),
    ("indoor indoors", "outdoor outdoors"),
    ("enable activate", "disable deactivate"),
    ("accept approve", "decline reject deny"),
    ("buy purchase", "sell"),
)
_OPPOSITES = {
    word: (stems(own), stems(other)) for scale in _SCALES for own, other in (scale, scale[::-1]) for word in stems(own)
}


def opposite_said(line: Line, meant: frozenset[str]) -> Quote | None:
    """Where a line asks for the other end from these stems, and does not speak of their own end."""
    ends = [_OPPOSITES[word] for word in meant if word in _OPPOSITES]
    if len(ends) != 1:
        return None
    (own, other), opposite = ends[0], None
    for found in WORD.finditer(line.folded, 0, MOST_PARSED):
        if (word := stem(found[0])) in own:
            return None
        if word in other and not line.folded.startswith((" enough", "-"), found.end()):
            lead = line.before(found.start())
            if NEGATED.search(lead) or lead.endswith(("too ", "how ", "less ", "least ")):
                return None
            opposite = Quote(line, *found.span())
    return opposite
