"""Two values that the user did give, each in the other's place."""

import re
from itertools import product
from typing import NamedTuple

from ..text.words import fold, vocabulary
from .arguments import Argument
from .arithmetic import Amount
from .assessments import Assessment, Quote, shown
from .directions import side_at
from .parameters import Side
from .passages import Passage
from .replies import LONGEST_PROPOSAL
from .scene import Scene
from .sources import find_literal

_ENDS_OF_A_SPAN = ({"start", "end"}, {"starts", "ends"}, {"begin", "end"})
_ZONES = ("zone", "timezone", "tz")
_WHEN = vocabulary("date day time")
_BOTH_WAYS = re.compile(r"\b(?:back|return\w*|round.?trip|reverse|other way|vice versa|opposite|undo|refund|revert)\b")


class _End(NamedTuple):
    """An argument that is one end of a journey or a range."""

    number: int  # among the call's arguments
    argument: Argument
    source: Quote


def _last_called(end: _End, scene: Scene) -> tuple[Side, Passage] | None:
    """Which end the value was last called, and where."""
    phrase = fold(end.source.text)
    for passage in scene.spoken:
        quote = find_literal(passage, phrase)
        if quote and (side := side_at(quote, scene)) and not scene.is_framing(passage, quote.start):
            return side, passage
    return None


def _may_be_way_back(start: Argument, end: Argument, passage: Passage, scene: Scene) -> bool:
    """Whether the user may have asked for the other direction, in the passage that gave the ends or after it."""
    if scene.was_answered(passage):
        return True
    if any("return" in argument.parameter.words for argument in scene.arguments):
        return False
    starts = [peer.value for peer in scene.peers if peer.parameter.path == start.parameter.path]
    if end.value in starts:
        return True  # another call or leg goes the way that was asked for
    has_other_legs = len(starts) > 1
    for later in scene.user_passages:
        cue = _BOTH_WAYS.search(later.folded) if later.index >= passage.index else None
        # "A round trip from A to B" still starts at A.
        if cue and (later is not passage or has_other_legs or not cue[0].startswith("round")):
            return True
    return False


def _are_called_the_other_way(start: _End, end: _End, scene: Scene) -> bool:
    """Whether the latest passage that gives either value a side gives it the opposite one."""
    agreeing: list[Passage] = []
    opposing: list[Passage] = []
    for one in (start, end):
        if called := _last_called(one, scene):
            side, passage = called
            (agreeing if side == one.argument.parameter.side else opposing).append(passage)
    if not opposing:
        return False
    latest = max(opposing, key=lambda passage: passage.index)
    if any(passage.index >= latest.index for passage in agreeing):
        return False
    # The ends may be those of some other journey, if a long message names many or records gave them.
    in_summary = any(passage.role != "user" and len(passage.text) > LONGEST_PROPOSAL for passage in opposing)
    from_records = start.source.passage.role == end.source.passage.role == "result" and len(opposing) < 2
    if in_summary or from_records or not scene.english:
        return False
    return not _may_be_way_back(start.argument, end.argument, latest, scene)


def _are_swapped(start: _End, end: _End, scene: Scene) -> bool:
    first, last = start.argument, end.argument
    if first.kind is not last.kind or first.value == last.value or _item_numbers(first) != _item_numbers(last):
        return False
    differing_words = first.parameter.words ^ last.parameter.words
    if first.day != last.day:
        return bool(first.day and last.day and first.day > last.day) and differing_words.isdisjoint(("old", "new"))
    if differing_words == {"min", "max"} and isinstance(first.meaning, Amount):
        return first.meaning.number > last.meaning.number
    # A stay begins with arriving and ends with leaving, so those words tell only places apart.
    return first.parameter.words.isdisjoint(_WHEN) and _are_called_the_other_way(start, end, scene)


def _ends_before_it_starts(start: Argument, end: Argument, scene: Scene) -> bool:
    """Whether the end is earlier on the same day, as when a night's end is given the evening's date."""
    if start.minutes is None or end.minutes is None or not start.day or start.day != end.day:
        return False
    is_one_span = start.parameter.words ^ end.parameter.words in _ENDS_OF_A_SPAN
    if not is_one_span or _item_numbers(start) != _item_numbers(end) or "24:00" in str(end.value):
        return False
    zones = {str(argument.value) for argument in scene.arguments if argument.parameter.head in _ZONES}
    return len(zones) <= 1 and start.meaning.offset == end.meaning.offset and end.minutes < start.minutes


def _item_numbers(argument: Argument) -> list[int]:
    """Which item of each array the argument is in. Each leg of a journey has its own two ends."""
    return [step for step in argument.steps if isinstance(step, int)]


def mark_swaps(scene: Scene, assessments: list[Assessment]) -> None:
    """Replace the assessments of each start and end that are in each other's place, or in the wrong order."""
    ends: dict[Side, list[_End]] = {"from": [], "to": []}
    for number, argument in enumerate(scene.arguments):
        side, assessment = argument.parameter.side, assessments[number]
        if side and assessment.verdict == "match" and assessment.quote:
            ends[side].append(_End(number, argument, assessment.quote))
    for start, end in product(ends["from"], ends["to"]):
        if _are_swapped(start, end, scene):
            reason = (
                f"{start.argument.parameter.path} and {end.argument.parameter.path} are swapped: "
                f"it should be from {shown(end.argument.value)} to {shown(start.argument.value)}."
            )
            assessments[start.number] = Assessment("mismatch", reason, start.source)
            assessments[end.number] = Assessment("mismatch", reason, end.source)
        elif _ends_before_it_starts(start.argument, end.argument, scene):
            reason = f"It ends at {shown(end.argument.value)}, before it starts at {shown(start.argument.value)}."
            assessments[end.number] = Assessment("mismatch", reason, end.source)
