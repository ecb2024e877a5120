"""Numbers with their units: "2 desks", "€1.200,50", "1h30", "an hour and a half", "a fortnight"."""

import re

from msgspec import Struct

from ..lines import Line, Prose
from ..words import FUNCTION_WORDS, stem, vocabulary
from .dates import read_dates
from .numerals import readings_of
from .times import read_times
from .units import SECOND_MEANING, UNITS, Unit


class Quantity(Struct):
    start: int
    end: int
    amounts: tuple[float, ...]  # each reading of the digits, likeliest first
    unit: Unit | None = None
    other_unit: Unit | None = None
    nouns: tuple[str, ...] = ()  # stems of the words after it: what it counts
    pieces: tuple[float, ...] = ()  # what a careless parser makes of "1h30": 1, 30, 130 or 1.3
    firm: bool = True  # false for "the one" and "a room", which may count nothing


_IN_WORDS = {
    "half a": 0.5,
    "half an": 0.5,
    "a half": 0.5,
    "half": 0.5,
    "quarter of a": 0.25,
    "quarter of an": 0.25,
    "a quarter of an": 0.25,
    "a quarter": 0.25,
    "3 quarters of a": 0.75,
    "3 quarters of an": 0.75,
    "half a dozen": 6,
    "a dozen": 12,
    "a couple of": 2,
    "a couple": 2,
    "a pair of": 2,
    "both": 2,
    "twice": 2,
    "a single": 1,
    "once": 1,
}
_SCALES = {"k": 1e3, "grand": 1e3, "hundred": 100, "thousand": 1e3, "million": 1e6, "bn": 1e9, "billion": 1e9}
_SCALES["dozen"] = 12
_WORD_CUES = vocabulary("half quarter dozen couple pair both twice single once fortnight") | {
    word for word, unit in UNITS.items() if len(word) > 2 and not word.endswith("s")
}

_DIGITS = r"\d{1,3}(?:[ ']\d{3})+(?:[.,]\d\d?)?(?!\d)|\d{1,18}(?:[.,]\d{1,18}){0,6}|\.\d{1,18}"
_TAIL = (
    rf"(?P<half> and a half| 1/2)?(?: ?(?P<scale>{'|'.join(_SCALES)})\b)?"
    r"(?:[ -]?(?P<word>[a-z]+|[$€£¥₹¢%°]))?(?P<half_after> and a (?:half|quarter)\b)?"
)
_SIGN = r"(?P<minus>(?<![\w%])-|\bminus |\bnegative )?(?:(?P<currency>[$€£¥₹]|\b(?:usd|eur|gbp|chf)) ?)?"
_NUMBER = rf"(?<![\d.])(?P<digits>{_DIGITS})(?:(?P<over>[/:])(?P<under>\d\d?)\b)?"
_PHRASE = rf"\b(?P<phrase>{'|'.join(sorted(_IN_WORDS, key=len, reverse=True))}|an?)\b"
_WITH_DIGITS = re.compile(rf"(?=[-\d.$€£¥₹mnuegc]){_SIGN}{_NUMBER}(?P<phrase>(?!))?{_TAIL}")
_WITH_WORDS = re.compile(rf"{_SIGN}(?:{_PHRASE}|{_NUMBER}){_TAIL}")
_NOUNS = re.compile(r"[ -]?([a-z]+)(?:[ -]([a-z]+))?")
_PRONOUN_LEAD = re.compile(r"\b(?:the|this|that|which|another|any|other|no|different|good|each|\w+est)(?: \w+)? $")
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")
_SUBUNIT = {"hours": 60, "minutes": 60, "feet": 12, "euros": 100, "dollars": 100, "pounds": 100}


def _nouns(text: str, position: int) -> tuple[str, ...]:
    found = _NOUNS.match(text, position)
    if not found or found[1] in FUNCTION_WORDS:
        return ("person",) if text.startswith(" of us", position) else ()
    return tuple(stem(word) for word in found.groups() if word and word not in FUNCTION_WORDS)


def _quantity(found: re.Match[str]) -> Quantity | None:
    text, word, phrase = found.string, found["word"], found["phrase"]
    unit = UNITS.get(word)
    if phrase in ("a", "an") and (not unit or len(word) < 3) or (word in _ORDINAL_ENDINGS and not phrase):
        return None
    amounts = (float(_IN_WORDS.get(phrase, 1)),) if phrase else readings_of(found["digits"])
    pieces: tuple[float, ...] = ()
    if found["over"] == "/":
        amounts = (amounts[0] / (int(found["under"]) or 1), amounts[0])
    elif found["over"]:
        pieces = (amounts[0], float(found["under"]))
        amounts, unit = (pieces[0] + pieces[1] / 60,), unit or UNITS["hours"]
    scale = _SCALES.get(found["scale"], 1e6 if word == "m" and found["currency"] else 1)
    extra = 0.25 if found["half_after"] == " and a quarter" else 0.5 if found["half"] or found["half_after"] else 0
    if extra or scale != 1 or found["minus"]:
        amounts = tuple((amount + extra) * scale * (-1 if found["minus"] else 1) for amount in amounts)
    end = found.end() if unit or not word else found.start("word") - (text[found.start("word") - 1] in " -")
    nouns = _nouns(text, found.start("word") if word else end)
    unit = UNITS[found["currency"]] if found["currency"] else unit
    other_unit = None if found["currency"] else SECOND_MEANING.get(word)
    in_a_word = text[found.start() - 1 : found.start()].isalpha() and text[found.start() - 1].isascii()
    firm = bool(unit) if phrase else not in_a_word
    return Quantity(found.start(), end, amounts, unit, other_unit, nouns, pieces, firm)


def _joined(text: str, first: Quantity, second: Quantity) -> Quantity | None:
    """ "2 hours and 15 minutes", "1h30" and "12 euros 50" are one quantity each."""
    gap = text[first.end : second.start]
    if not first.unit or gap not in ("", " ", " and ", ", "):
        return None
    unit = first.other_unit if first.other_unit and second.unit and second.unit.dimension == "time" else first.unit
    smaller = [
        u for u in (second.unit, second.other_unit) if u and u.dimension == unit.dimension and u.size < unit.size
    ]
    if smaller:
        share = smaller[0].size / unit.size
    elif (
        not second.unit
        and len(gap) < 2
        and not (gap and second.nouns)
        and second.amounts[0] < _SUBUNIT.get(unit.name, 0)
    ):
        share = 1 / _SUBUNIT[unit.name]
    else:
        return None
    large, small = first.amounts[0], second.amounts[0]
    pieces = (large, small, large * 100 + small, large + small / 100, large * 60, large + small)
    return Quantity(first.start, second.end, (large + small * share,), unit, None, second.nouns, pieces)


def read_quantities(line: Line) -> list[Quantity]:
    prose = line.read(Prose)
    text = prose.text
    in_words = not prose.words.isdisjoint(_WORD_CUES) or "quarters" in prose.words
    if not in_words and not prose.has_digits:
        return []
    quantities: list[Quantity] = []
    for found in (_WITH_WORDS if in_words else _WITH_DIGITS).finditer(text):
        if not (quantity := _quantity(found)):
            continue
        if quantities and (joined := _joined(text, quantities[-1], quantity)):
            quantities[-1] = joined
        else:
            quantities.append(quantity)
    for quantity in quantities:
        quantity.start, quantity.end = prose.place(quantity.start), prose.place(quantity.end)
        if line.folded.startswith("one", quantity.start) and not quantity.unit:
            quantity.firm = not _PRONOUN_LEAD.search(line.before(quantity.start)) and quantity.nouns[:1] != ("way",)
    return [quantity for quantity in quantities if not _is_date_or_time(quantity, line)]


def _is_date_or_time(quantity: Quantity, line: Line) -> bool:
    if quantity.unit:
        if quantity.unit.name != "hours" or not quantity.pieces:
            return False
        # "for 1:30" may be how long; "at 1:30" and "14h30" are when.
        clock = ":" in line.folded[quantity.start : quantity.end]
        if (
            clock
            and not line.before(quantity.start).endswith(("for ", "lasts ", "duration ", "of "))
            and quantity.start
        ):
            return True
        return (
            line.before(quantity.start).endswith((" at ", " a ", " as ", " um "))
            and quantity.end - quantity.start < 6
            and not quantity.nouns
        )
    at = quantity.start
    return any(said.firm and not said.days and said.start <= at < said.end for said in line.read(read_dates)) or any(
        said.firm and said.start <= at < said.end and not line.folded[said.start : said.end].isdigit()
        for said in line.read(read_times)
    )
