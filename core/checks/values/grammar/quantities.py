"""Numbers with their units: "2 desks", "€1.200,50", "1h30", "an hour and a half", "a fortnight"."""

import re
from collections.abc import Iterator

from msgspec import Struct

from ...text.words import STOP_WORDS, stem, stems, vocabulary, whole_word
from ..passages import Passage, Prose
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

    def unit_of(self, dimension: str | None) -> Unit | None:
        return self.other_unit if self.other_unit and self.other_unit.dimension == dimension else self.unit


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
_SCALES = {
    "k": 1e3,
    "grand": 1e3,
    "hundred": 100,
    "thousand": 1e3,
    "million": 1e6,
    "bn": 1e9,
    "billion": 1e9,
    "dozen": 12,
}
_WORD_CUES = vocabulary("half quarter quarters dozen couple pair both twice single once")
_SINGULAR_UNITS = frozenset(word for word in UNITS if len(word) > 2 and not word.endswith("s"))

_DIGITS = r"\d{1,3}(?:[ ']\d{3})+(?:[.,]\d\d?)?(?!\d)|\d{1,18}(?:[.,]\d{1,18}){0,6}|\.\d{1,18}"
_TAIL = (
    rf"(?P<half> and a half| 1/2)?(?: ?(?P<scale>{'|'.join(_SCALES)})\b)?"
    r"(?: ?-?(?P<word>[a-z]+|[$€£¥₹¢%°]))?(?P<half_after> and a (?:half|quarter)\b)?"
)
_SIGN = r"(?P<minus>(?<![\w%])-|\bminus |\bnegative )?(?:(?P<currency>[$€£¥₹]|\b(?:usd|eur|gbp|chf)) ?)?"
_NUMBER = rf"(?<![\d.])(?P<digits>{_DIGITS})(?:(?P<over>[/:])(?P<under>\d\d?)\b)?"
_PHRASE = rf"\b(?P<phrase>{'|'.join(sorted(_IN_WORDS, key=len, reverse=True))}|an?)\b"
_QUANTITY = re.compile(rf"{_SIGN}(?:{_PHRASE}|{_NUMBER}){_TAIL}")
# It is tried only where one of these finds a start. Most passages need only the first, which is far quicker.
_DIGIT = re.compile(r"[0-9][0-9]*")
_DIGIT_OR_PHRASE = re.compile("|".join([*"0123456789", *map(whole_word, ["a", "an", *sorted(_WORD_CUES)])]))
_LEAD = re.compile(rf"{_SIGN}\.?$")
_LEAD_ENDINGS = tuple(
    lead + gap for lead in (*"-.$€£¥₹", "minus", "negative", "usd", "eur", "gbp", "chf") for gap in ("", " ")
)
_NOUNS = re.compile(r"[ -]?([a-z]+)(?:[ -]([a-z]+))?")
_PRONOUN_LEAD = re.compile(r"\b(?:the|this|that|which|another|any|other|no|different|good|each|\w+est)(?: \w+)? $")
_PRONOUN_TAIL = re.compile(r"[ -](?:way|with|that|which|where|of (?:the|my)|more thing)\b")
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")
_CLOCK_WORDS = stems("pm p o oclock past morning afternoon evening tonight")
_SUBUNITS = {"hours": 60, "minutes": 60, "feet": 12, "euros": 100, "dollars": 100, "pounds": 100}


def _nouns(text: str, position: int) -> tuple[str, ...]:
    found = _NOUNS.match(text, position)
    if not found or found[1] in STOP_WORDS:
        return ("person",) if text.startswith(" of us", position) else ()
    return (stem(found[1]), stem(found[2])) if found[2] and found[2] not in STOP_WORDS else (stem(found[1]),)


def _quantity(found: re.Match[str]) -> Quantity | None:
    text, start = found.string, found.start()
    minus, currency, phrase, digits, over, under, half, scale, word, half_after = found.groups()
    unit = UNITS.get(word)
    if word in _ORDINAL_ENDINGS or (phrase in ("a", "an") and (not unit or len(word) < 3)):
        return None
    amounts = (float(_IN_WORDS.get(phrase, 1)),) if phrase else readings_of(digits)
    pieces: tuple[float, ...] = ()
    if over == "/":
        amounts = (amounts[0] / (int(under) or 1), amounts[0])
    elif over:
        pieces = (amounts[0], float(under))
        amounts, unit = (pieces[0] + pieces[1] / 60,), unit or UNITS["hours"]
    if currency and word == "m":
        scale = "million"
    if minus or scale or half or half_after:
        extra = 0.25 if half_after == " and a quarter" else 0.5 if half or half_after else 0
        amounts = tuple((amount + extra) * _SCALES.get(scale, 1) * (-1 if minus else 1) for amount in amounts)
    end = word_at = found.start("word") if word else found.end()
    if word:
        end = found.end() if unit else start + len(text[start:word_at].rstrip(" -"))
    in_a_word = "a" <= text[start - 1 : start] <= "z"
    firm = (bool(unit) or "dozen" in phrase) if phrase else not in_a_word
    units = (UNITS[currency], None) if currency else (unit, SECOND_MEANING.get(word))
    if (
        len(amounts) == 2
        and not over
        and units[0]
        and units[0].dimension == "money"
        and ("," in digits or digits[-1] == "0")
    ):
        amounts = (max(amounts, key=abs),)  # money has no third decimal, but for a price such as 1.899
    return Quantity(start, end, amounts, *units, _nouns(text, word_at), pieces, firm)


def _share(unit: Unit, second: Quantity, gap: str) -> float | None:
    """How much of the unit each of the second quantity is, if it is the smaller part of a compound."""
    if smaller := second.unit_of(unit.dimension):
        return smaller.size / unit.size if smaller.dimension == unit.dimension and smaller.size < unit.size else None
    follows_closely = gap == "" or (gap == " " and not second.nouns)
    return (
        1 / _SUBUNITS[unit.name] if follows_closely and 0 <= second.amounts[0] < _SUBUNITS.get(unit.name, 0) else None
    )


def _joined(text: str, first: Quantity, second: Quantity) -> Quantity | None:
    """Make one quantity of "2 hours and 15 minutes", "1h30" or "12 euros 50"."""
    gap, unit = text[first.end : second.start], first.unit_of(second.unit and second.unit.dimension)
    if not unit or gap not in ("", " ", " and ", ", ") or not (share := _share(unit, second, gap)):
        return None
    large, small = first.amounts[0], second.amounts[0]
    pieces = (large, small, large * 100 + small, large + small / 100, large * 60, large + small)
    return Quantity(first.start, second.end, (large + small * share,), unit, None, second.nouns, pieces)


def _is_time(quantity: Quantity, passage: Passage) -> bool:
    said = passage.folded[quantity.start : quantity.end]
    if quantity.pieces and quantity.unit is UNITS["hours"] and len(said) < 6:
        # "For 1:30" and "1h30" say how long, but "at 1:30" and "à 14h30" say when.
        lead = passage.before(quantity.start)
        if ":" in said:
            return bool(lead) and not lead.endswith(("for ", "lasts ", "duration ", "of "))
        return lead.endswith((" at ", " a ", " as ", " um ")) and not quantity.nouns
    if quantity.unit or (quantity.nouns and quantity.nouns[0] not in _CLOCK_WORDS):
        return False
    if "." in said and quantity.amounts[0] > 24:
        return False
    return passage.read(_time_lengths).get(quantity.start, 0) > len(said)


def _time_lengths(passage: Passage) -> dict[int, int]:
    """For each position inside a time of day, how long that time is."""
    return {
        at: time.end - time.start
        for time in passage.read(read_times)
        if time.firm
        for at in range(time.start, time.end)
    }


def _matches(text: str, starts: re.Pattern[str], skipped: set[int]) -> Iterator[re.Match[str]]:
    done = 0
    while cue := starts.search(text, done):
        start = cue.start()
        if start in skipped:
            done = cue.end()
            continue
        if text.endswith(_LEAD_ENDINGS, done, start) and (lead := _LEAD.search(text, max(done, start - 15), start)):
            start = lead.start()
        if found := _QUANTITY.match(text, start) or _QUANTITY.match(text, cue.start()):
            yield found
        done = (found or cue).end()


def read_quantities(passage: Passage) -> list[Quantity]:
    prose = passage.read(Prose)
    words = prose.words
    in_words = not words.isdisjoint(_WORD_CUES) or (
        ("a" in words or "an" in words) and not words.isdisjoint(_SINGULAR_UNITS)
    )
    if not in_words and not prose.has_digits:
        return []
    in_dates: set[int] = set()
    for said in passage.read(read_dates):
        if said.firm and said.parts[2]:
            in_dates.update(range(said.start, said.end))
    quantities: list[Quantity] = []
    for found in _matches(prose.text, _DIGIT_OR_PHRASE if in_words else _DIGIT, set() if prose.shifts else in_dates):
        if (in_dates and prose.place(found.start()) in in_dates) or not (quantity := _quantity(found)):
            continue
        if quantities and quantities[-1].unit and (joined := _joined(prose.text, quantities[-1], quantity)):
            quantities[-1] = joined
        else:
            quantities.append(quantity)
    for quantity in quantities if prose.shifts else ():
        quantity.start, quantity.end = prose.place(quantity.start), prose.place(quantity.end)
        if passage.folded.startswith("one", quantity.start) and not quantity.unit:
            pronoun = _PRONOUN_LEAD.search(passage.before(quantity.start)) or _PRONOUN_TAIL.match(
                passage.folded, quantity.end
            )
            quantity.firm = not pronoun
    return [one for one in quantities if (one.unit and not one.pieces) or not _is_time(one, passage)]
