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


_PART = "morning|afternoon|evening|night|tonight"
_CLOCK = re.compile(
    r"(?P<hour>\d(?<![\d:.,/$]\d)\d?)(?:(?P<mark>[:.h]| 0(?=\d\b)| (?=[0-5]\d\b(?!:))|(?=\d\d ?[ap]m\b))"
    r"(?P<minute>[0-5]?\d)(?::\d\d)?)?(?![\d/]|[.,:]\d)(?P<sharp> ?o\W? ?clock| uhr\b|h\b)?"
    rf"(?: ?(?P<half>[ap])\.? ?m\b|,? (?:in the |at |this |tomorrow |in )?(?P<part>{_PART}|noon)\b)?"
)
_NAMED = re.compile(r"\b(?:noon|midday|midnight)\b")
_LEAD = re.compile(
    rf"\b(?:(?P<part>{_PART}),? (?:at |around |about )?)?"
    r"(?:(?:a )?(?P<by>half|quarter|\d\d?)(?P<unit> min\w*)? (?P<way>past|after|to|till|before) |(?P<half>half) )?$"
)
_LEAD_ENDINGS = tuple(f"{word} " for word in f"{_PART}|at|around|about|past|after|to|till|before|half|,".split("|"))
_POINTS_AT_TIME = ("at ", "@", "around ", "by ", "until ", "till ")
_MAY_POINT = ("from ", "to ", "and ", "between ", "-", "- ", "for ", "it ", "after ", "before ", "about ", "or ")
_NEXT_WORD = re.compile(r" ?([a-z%]+)")
_DAY_ENDINGS = ("day", "tomorrow", "next", "sharp", "ish")
_MEALS = {"breakfast": range(5, 12), "lunch": range(11, 16), "dinner": range(17, 23)}
_AT_MEAL = re.compile(rf"(?<!after )(?<!before )({'|'.join(_MEALS)})(?: for \w+| (?:on )?\w+day| tomorrow)* at $")
_FRACTIONS = {"half": 30, "quarter": 15}


def _halves(hour: int, half: str | None, padded: bool) -> tuple[int, ...]:
    """The hours that a clock reading may mean."""
    if hour > 12 or hour == 0:
        return (hour,)
    if half in ("night", "tonight"):
        return (hour % 12,) if hour == 12 or hour < 5 else (hour + 12,)
    if half == "morning" and hour == 12:
        return (0, 12)
    if half:
        return (hour % 12 + (0 if half in ("a", "morning") else 12),)
    return (hour,) if padded or hour == 12 else (hour, hour + 12)


def _lead(text: str, start: int) -> re.Match[str] | None:
    return _LEAD.search(text, max(0, start - 40), start) if text.endswith(_LEAD_ENDINGS, 0, start) else None


def _shifted(lead: re.Match[str], said: SaidTime) -> list[SaidTime]:
    """Apply "quarter to". "10 to 5" is also two times, so its plain reading is kept."""
    by = lead["by"] or lead["half"]
    offset = _FRACTIONS.get(by) or int(by)
    backwards = lead["way"] in ("to", "till", "before")
    minutes = tuple((minute + (-offset if backwards else offset)) % DAY for minute in said.minutes)
    if backwards and by.isdigit() and not lead["unit"]:
        return [said, SaidTime(lead.start(), said.end, minutes, firm=False)] if offset % 5 == 0 else [said]
    return [SaidTime(lead.start(), said.end, minutes)]


def _firmness(found: re.Match[str], lead: re.Match[str] | None) -> bool | None:
    """For digits with no "pm" or colon to show it: True if they are a time, False if they may be, None if not."""
    text, start, end = found.string, found.start(), found.end()
    after = _NEXT_WORD.match(text, end)
    counts_something = after is not None and after[1] not in STOP_WORDS and not after[1].endswith(_DAY_ENDINGS)
    fraction = lead is not None and (lead["way"] == "past" or bool(lead["half"]) or lead["by"] in _FRACTIONS)
    if fraction or text.endswith(_POINTS_AT_TIME, 0, start):
        return not counts_something and found["mark"] != "."
    if found["mark"] or found["sharp"]:
        return False
    in_range = not start or text.endswith(_MAY_POINT, 0, start) or text.startswith(("-", " -", " to "), end)
    return False if in_range and not counts_something else None


def _clock(found: re.Match[str]) -> list[SaidTime]:
    text, start = found.string, found.start()
    hour, minute = int(found["hour"]), int(found["minute"] or 0)
    if hour > 24 or (start and "a" <= text[start - 1] <= "z" and text[start - 1] != "t"):
        return []
    if text.startswith(("st", "nd", "rd", "th"), found.end()):
        return []
    lead = _lead(text, start)
    half = found["half"] or found["part"] or (lead and lead["part"])
    if found[0] == f"{hour} night" and not text.endswith(_POINTS_AT_TIME, 0, start):
        return []
    firm = bool(half or found["mark"] == ":" or (found["sharp"] or "h") != "h") or _firmness(found, lead)
    if firm is None:
        return []
    hours = _halves(hour, half, padded=found["hour"][0] == "0")
    said = SaidTime(start, found.end(), tuple((hour * 60 + minute) % DAY for hour in hours), firm)
    if lead and (lead["by"] or lead["half"]) and not found["mark"]:
        return _shifted(lead, said)
    if lead and lead["part"]:
        said.start = lead.start()
    return [said]


def read_times(passage: Passage) -> list[SaidTime]:
    prose = passage.read(Prose)
    text = prose.text
    times = [said for found in _CLOCK.finditer(text) for said in _clock(found)] if prose.has_digits else []
    if "noon" in prose.words or "mid" in text:
        for found in _NAMED.finditer(text):
            said = SaidTime(*found.span(), (0 if found[0] == "midnight" else DAY // 2,))
            lead = _lead(text, said.start)
            times += _shifted(lead, said) if lead and lead["by"] else [said]
    for first, second in pairwise(times):
        if text[first.end : second.start].strip() not in ("-", "to"):
            continue
        if first.start < second.start:
            first.firm = second.firm = first.firm or second.firm
        if len(first.minutes) > len(second.minutes):
            # In "3-5pm" the 3 is in the afternoon too.
            first.minutes = (
                tuple(minute for minute in first.minutes if minute < second.minutes[0])[-1:] or first.minutes
            )
    for said in times if not prose.words.isdisjoint(_MEALS) else ():
        if meal := _AT_MEAL.search(text, max(0, said.start - 40), said.start):
            said.minutes = tuple(minute for minute in said.minutes if minute // 60 in _MEALS[meal[1]]) or said.minutes
    for said in times:
        said.start, said.end = prose.place(said.start), prose.place(said.end)
        if passage.folded.endswith(("ing one", "noon one"), 0, said.end):
            said.firm = False  # "the afternoon one" picks an offer
    return times
