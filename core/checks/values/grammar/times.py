"""Times of day: "17:30", "5pm", "quarter past 6 in the evening", "noon"."""

import re
from itertools import pairwise

from msgspec import Struct

from ...text.words import STOP_WORDS
from ..passages import Passage, Prose

DAY = 24 * 60


class SaidTime(Struct):
    start: int
    end: int
    minutes: tuple[int, ...]  # since midnight; two where "at 5" leaves the half of the day open
    firm: bool = True  # false for a bare number that may be no time at all


_PART_OF_DAY = "morning|afternoon|evening|night|tonight"
_CLOCK = re.compile(
    rf"""
    (?P<hour> \d (?<![\d:.,/$]\d) \d? )
    (?: (?P<mark> [:.h](?=\d\d)                     # 5:30, 5.30, 5h30
                | [ ]0(?=\d\b) | [ ](?=[0-5]\d\b(?!:))  # "five oh five" and "five thirty", in digits
                | (?=\d\d[ ]?[ap]m\b) )             # 530pm
        (?P<minute> [0-5]?\d ) (?: :\d\d )?
    )?
    (?! [\d/] | [.,:]\d | st | nd | rd | th )
    (?: (?P<oclock> [ ]?o\W?[ ]?clock | [ ]uhr\b ) | (?P<h> h\b ) )?
    (?: [ ]? (?P<am_pm> [ap] ) \.?[ ]?m\b
      | ,?[ ] (?: in[ ]the[ ] | at[ ] | this[ ] | tomorrow[ ] | in[ ] )? (?P<part> {_PART_OF_DAY}|noon )\b
    )?
    """,
    re.VERBOSE,
)
_NAMED = re.compile(r"\b(?:noon|midday|midnight)\b")
# What may stand before the hour: "this evening at", "quarter to", "20 minutes past", "half".
_LEAD = re.compile(
    rf"\b(?:(?P<part>{_PART_OF_DAY}),? (?:at |around |about )?)?"
    r"(?:(?:a )?(?P<by>half|quarter|\d\d?)(?P<unit> min\w*)? (?P<way>past|after|to|till|before) |(?P<half>half) )?$"
)
_LEAD_ENDINGS = tuple(
    f"{word} " for word in f"{_PART_OF_DAY}|at|around|about|past|after|to|till|before|half|,".split("|")
)
_BEFORE_TIME = re.compile(r"(?:\b(?:at|around|by|until|till) |@ ?)$")
_BEFORE_NUMBER = re.compile(r"(?:\b(?:from|to|and|between|for|it|after|before|about|or|ok|okay|say|try|maybe) |- ?|^)$")
_NEXT_WORD = re.compile(r" ?([a-z%]+)")
_AFTER_TIME = ("day", "tomorrow", "next", "sharp", "ish")
_FRACTIONS = {"half": 30, "quarter": 15}


def _possible_hours(digits: str, half_of_day: str | None) -> tuple[int, ...]:
    """The hours from 0 to 24 that a clock reading may mean."""
    hour = int(digits)
    if hour > 12 or hour == 0:
        return (hour,)
    if half_of_day in ("night", "tonight"):
        return (hour % 12,) if hour == 12 or hour < 5 else (hour + 12,)
    if half_of_day == "morning" and hour == 12:
        return (0, 12)
    if half_of_day:
        return (hour % 12,) if half_of_day in ("a", "morning") else (hour % 12 + 12,)
    return (hour,) if digits.startswith("0") or hour == 12 else (hour, hour + 12)


def _lead(text: str, start: int) -> re.Match[str] | None:
    return _LEAD.search(text, max(0, start - 40), start) if text.endswith(_LEAD_ENDINGS, 0, start) else None


def _shifted(lead: re.Match[str], said: SaidTime) -> list[SaidTime]:
    """Apply "quarter to" or "20 past". "10 to 5" is also two times, so its plain reading is kept."""
    by = lead["by"] or lead["half"]
    offset = _FRACTIONS.get(by) or int(by)
    is_backwards = lead["way"] in ("to", "till", "before")
    minutes = tuple((minute + (-offset if is_backwards else offset)) % DAY for minute in said.minutes)
    if is_backwards and by.isdigit() and not lead["unit"]:
        return [said, SaidTime(lead.start(), said.end, minutes, firm=False)] if offset % 5 == 0 else [said]
    return [SaidTime(lead.start(), said.end, minutes)]


def _follows(words: re.Pattern[str], found: re.Match[str]) -> bool:
    return words.search(found.string, max(0, found.start() - 10), found.start()) is not None


def _is_time(found: re.Match[str], lead: re.Match[str] | None) -> bool | None:
    """For digits with no "pm" or colon to show it: True if they are a time, False if they may be, None if not."""
    text, end = found.string, found.end()
    after = _NEXT_WORD.match(text, end)
    counts_something = after is not None and after[1] not in STOP_WORDS and not after[1].endswith(_AFTER_TIME)
    has_fraction = lead is not None and (lead["way"] == "past" or bool(lead["half"]) or lead["by"] in _FRACTIONS)
    if has_fraction or _follows(_BEFORE_TIME, found):
        return not counts_something and found["mark"] != "."
    if found["mark"] or found["h"]:
        return False
    in_range = _follows(_BEFORE_NUMBER, found) or text.startswith(("-", " -", " to ", " or "), end)
    return False if in_range and not counts_something else None


def _clock_times(found: re.Match[str]) -> list[SaidTime]:
    """The times that a match of `_CLOCK` stands for: none, one, or the two readings of "10 to 5"."""
    text, start = found.string, found.start()
    ends_a_word = start > 0 and "a" <= text[start - 1] <= "z" and text[start - 1] != "t"  # as in 2026-04-03t10:30
    counts_nights = found[0] == f"{found['hour']} night" and not _follows(_BEFORE_TIME, found)
    if int(found["hour"]) > 24 or ends_a_word or counts_nights:
        return []
    lead = _lead(text, start)
    half_of_day = found["am_pm"] or found["part"] or (lead and lead["part"])
    firm = bool(half_of_day or found["mark"] == ":" or found["oclock"]) or _is_time(found, lead)
    if firm is None:
        return []
    minute = int(found["minute"] or 0)
    minutes = tuple((hour * 60 + minute) % DAY for hour in _possible_hours(found["hour"], half_of_day))
    said = SaidTime(start, found.end(), minutes, firm)
    if lead and (lead["by"] or lead["half"]) and not found["mark"]:
        return _shifted(lead, said)
    if lead and lead["part"]:
        said.start = lead.start()
    return [said]


def _named_times(found: re.Match[str]) -> list[SaidTime]:
    """Read "noon" and "ten past midnight"."""
    said = SaidTime(*found.span(), (0 if found[0] == "midnight" else DAY // 2,))
    lead = _lead(found.string, said.start)
    return _shifted(lead, said) if lead and lead["by"] else [said]


def _join_range(first: SaidTime, second: SaidTime) -> None:
    """Let the 3 of "3-5pm" be a time too, and in the afternoon."""
    if first.start < second.start:
        first.firm = second.firm = first.firm or second.firm
    earlier = [minute for minute in first.minutes if minute < second.minutes[0]]
    if earlier and len(first.minutes) > len(second.minutes):
        first.minutes = (earlier[-1],)


def read_times(passage: Passage) -> list[SaidTime]:
    """The times of day that a passage names."""
    prose = passage.read(Prose)
    text = prose.text
    times = [said for found in _CLOCK.finditer(text) for said in _clock_times(found)] if prose.has_digits else []
    if "noon" in prose.words or "mid" in text:
        times += [said for found in _NAMED.finditer(text) for said in _named_times(found)]
    for first, second in pairwise(times):
        if text[first.end : second.start].strip() in ("-", "to"):
            _join_range(first, second)
    for said in times:
        said.start, said.end = prose.place(said.start), prose.place(said.end)
        if passage.folded.endswith(("ing one", "noon one"), 0, said.end):
            said.firm = False  # "the afternoon one" picks an offer
    return times
