"""Numbers with their units: "2 desks", "€1.200,50", "1h30", "5ft 10in", "an hour and a half", "2e-9 C"."""

import re
from collections.abc import Iterator
from math import pi

from msgspec import Struct

from ...text.words import STOP_WORDS, stem, stems, vocabulary, whole_word
from ..passages import Passage, Prose
from .dates import read_dates
from .numerals import readings_of
from .times import read_times
from .units import UNITS, SaidUnit, Unit, read_unit


class Quantity(Struct):
    start: int
    end: int
    amounts: tuple[float, ...]  # each reading of the digits, likeliest first
    units: tuple[Unit, ...] = ()  # each meaning of the unit, likeliest first
    nouns: tuple[str, ...] = ()  # stems of the words after it: what it counts
    parts: tuple[float, ...] = ()  # the 1 and the 30 of "1h30", or the 3 and the 4 of "3,4"
    firm: bool = True  # false for what may count nothing: "the one", the "2." of a list, "ending in 7238"
    label: frozenset[str] | None = None  # stems of the words that introduce it, once somebody has asked

    @property
    def amount(self) -> float:
        return self.amounts[0]

    @property
    def unit(self) -> Unit | None:
        return self.units[0] if self.units else None

    def unit_of(self, dimension: str | None) -> Unit | None:
        """Its unit, if that can be of this dimension."""
        for unit in self.units:
            if unit.dimension == dimension:
                return unit
        return None


_IN_WORDS = {
    **dict.fromkeys(("half a", "half an", "a half", "half"), 0.5),
    **dict.fromkeys(("quarter of a", "quarter of an", "a quarter of an", "a quarter"), 0.25),
    **dict.fromkeys(("3 quarters of a", "3 quarters of an"), 0.75),
    **dict.fromkeys(("a couple of", "a couple", "a pair of", "both", "twice"), 2),
    **dict.fromkeys(("a single", "once"), 1),
    "half a dozen": 6,
    "a dozen": 12,
    "pi": pi,
}
_ONE_OF_A_UNIT = ("a", "an", "every")
SCALES = {"hundred": 100, "thousand": 1e3, "lakh": 1e5, "million": 1e6, "crore": 1e7, "billion": 1e9, "trillion": 1e12}
_FACTORS = SCALES | {"k": 1e3, "grand": 1e3, "bn": 1e9, "dozen": 12, "pi": pi, "π": pi}
_LETTER_FACTORS = {"M": 1e6, "B": 1e9, "m": 1e6, "b": 1e9}
_WORD_CUES = vocabulary("half quarter quarters dozen couple pair both twice single once pi")
_SINGULAR_UNITS = frozenset(word for word in UNITS if len(word) > 2 and not word.endswith("s"))

_DIGITS = (
    r"\d{1,3}(?:[ ']\d{3})+(?:[.,]\d\d?)?(?!\d)"  # 1 200,50
    r"|\d{1,3}(?:,\d\d)*(?:,\d{3})+(?:\.\d{1,18})?(?!,?\d)"  # 1,200.50
    r"|\d{1,3}(?:\.\d{3})+(?:,\d\d?)?(?![.,]?\d)"  # 1.200,50
    r"|(?<!\d,)\d{1,18},\d{1,18}(?![.,]\d|\d)"  # 12,50, but no part of the list 3,4,5
    r"|\d{1,18}(?:\.\d{1,18}){0,6}|\.\d{1,18}"
)
_SIGN = r"(?P<minus>(?<![\w%)])-|\bminus |\bnegative )?(?:(?P<currency>[$€£¥₹]|\b(?:usd|eur|gbp|chf)) ?)?"
_PHRASE = rf"\b(?P<phrase>{'|'.join(sorted([*_IN_WORDS, *_ONE_OF_A_UNIT], key=len, reverse=True))})\b"
_EXPONENT = r"(?:(?:e| ?[x×*] ?10 ?(?:\^|\*\*) ?|(?<=\b10)(?P<bare_power>\^))\(?(?P<exponent>[-+]?\d\d?)\b\)?)?"
_FRACTION = r"(?:(?P<over>/|:(?=\d\d))(?P<under>\d\d?)\b)?(?P<half> and a half| 1/2)?"  # 3/4, 1:30, 2 and a half
_FACTOR = rf"(?:[ *]?(?P<factor>{'|'.join(_FACTORS)})\b)?"
_QUANTITY = re.compile(rf"{_SIGN}(?:{_PHRASE}|(?<![\d.])(?P<digits>{_DIGITS}){_EXPONENT}){_FRACTION}{_FACTOR}")
# It is tried only where one of these finds a start. Most passages need only the first, which is far quicker.
_DIGIT = re.compile(r"[0-9][0-9]*")
_DIGIT_OR_PHRASE = re.compile("|".join([*"0123456789", *map(whole_word, [*_ONE_OF_A_UNIT, *sorted(_WORD_CUES)])]))
_LEAD = re.compile(rf"{_SIGN}\.?$")
_LEAD_ENDINGS = tuple(
    lead + gap for lead in (*"-.$€£¥₹", "minus", "negative", "usd", "eur", "gbp", "chf") for gap in ("", " ")
)

_NEXT_SUM = re.compile(r"[$€£¥₹]\d")  # the sign in "room 21 $50" belongs to the 50
_FOOT_MARK = re.compile(r"'(?= ?\d\d?\b)")
_INCH_MARK = re.compile(r"""in\b|(?: in\b|"|'')(?= ?(?:$|[^\w\s]|tall|long|wide|high|and\b))""")
_AND_A_FRACTION = re.compile(r" and a (half|quarter)\b")
_NOUNS = re.compile(r"[ -]?([a-z]+)(?:[ -]([a-z]+))?")
_ORDINAL_ENDING = re.compile(r"(?:st|nd|rd|th)\b")
_PRONOUN_LEAD = re.compile(r"\b(?:the|this|that|which|another|any|other|no|different|good|each|\w+est)(?: \w+)? $")
_PRONOUN_TAIL = re.compile(r"[ -](?:way|with|that|which|where|of (?:the|my)|more thing)\b")
_LABEL_LEAD = re.compile(r"(?:\b(?:end(?:s|ing)(?: in| with)?|no\.|id:?|option|step)[ *]+|[#_^]|[a-z]-?|[a-z]-?\d+-)$")
_RATE_LEAD = re.compile(r"\b(?:per|nearest) $")  # "per hundred", "to the nearest thousand"
_OPENS_A_LIST = re.compile(r"1([.)] )[^\n]*\n\s*2\1")  # even in the middle of a line
_BEFORE_SECONDS = re.compile(r"t\d\d:\d\d:")  # in an ISO time
_VERSION = re.compile(r"\d+\.\d\d?\.\d")
_RANGE_GAPS = ("-", " - ", " to ", " and ", " or ")
_CLOCK_WORDS = stems("pm p o oclock past morning afternoon evening tonight")
_SUBUNITS = {"hours": 60, "minutes": 60, "feet": 12, "euros": 100, "dollars": 100, "pounds": 100}


def _nouns(text: str, position: int) -> tuple[str, ...]:
    """The stems of up to two words after a number."""
    found = _NOUNS.match(text, position)
    if not found or found[1] in STOP_WORDS:
        return ()
    return (stem(found[1]), stem(found[2])) if found[2] and found[2] not in STOP_WORDS else (stem(found[1]),)


def _amounts(found: re.Match[str]) -> tuple[float, ...]:
    """Each reading of the number, before any unit."""
    amounts = (float(_IN_WORDS.get(found["phrase"], 1)),) if found["phrase"] else readings_of(found["digits"])
    if found["exponent"]:
        amounts = ((1 if found["bare_power"] else amounts[0]) * 10.0 ** int(found["exponent"]),)
    if found["over"] == "/":
        amounts = (amounts[0] / (int(found["under"]) or 1),)
    elif found["over"]:
        amounts = (amounts[0] + int(found["under"]) / 60,)
    if not (found["minus"] or found["half"] or found["factor"]):
        return amounts
    factor = _FACTORS.get(found["factor"], 1) * (-1 if found["minus"] else 1)
    return tuple((amount + (0.5 if found["half"] else 0)) * factor for amount in amounts)


def _parts(found: re.Match[str]) -> tuple[float, ...]:
    """The two numbers of "1:30" or "3,4", which may each be an argument."""
    digits = found["digits"] or ""
    if found["over"] and digits.isdigit():
        return float(digits), float(found["under"])
    return tuple(map(float, digits.split(","))) if "," in digits and "." not in digits and " " not in digits else ()


def _unit_after(passage: Passage, end: int) -> SaidUnit | None:
    """The unit after a number, with the gap between them counted in its length."""
    if mark := _FOOT_MARK.match(passage.folded, end) or _INCH_MARK.match(passage.folded, end):
        return SaidUnit(len(mark[0]), (UNITS["feet" if mark[0] == "'" else "inches"],))
    gap = int(passage.folded.startswith((" ", "-"), end))
    if gap and _NEXT_SUM.match(passage.folded, end + gap):
        return None
    said = read_unit(passage.text, end + gap)
    return said and SaidUnit(said.length + gap, said.meanings)


def _is_label(passage: Passage, start: int, end: int) -> bool:
    """Whether digits name something, as in "card ending in 7238", "B12", "2.14.1" and the "2." of a list."""
    if passage.folded.startswith((". ", ") "), end) and passage.before(start, 1) in ("", "\n"):
        return True
    if _OPENS_A_LIST.match(passage.folded, start):
        return True
    if _VERSION.match(passage.folded, start):
        return True
    return _LABEL_LEAD.search(passage.folded, max(0, start - 16), start) is not None


def _is_firm(found: re.Match[str], quantity: Quantity, passage: Passage) -> bool:
    """Whether the number surely counts or measures something."""
    if _RATE_LEAD.search(passage.before(quantity.start)):
        return False
    if phrase := found["phrase"]:
        return bool(quantity.units) or "dozen" in phrase or phrase == "pi"
    if found["currency"] and passage.folded.endswith(" one", 0, quantity.end):
        return False  # "the USD one"
    if passage.folded.startswith("one", quantity.start) and not quantity.units:
        is_pronoun = _PRONOUN_LEAD.search(passage.before(quantity.start))
        return not (is_pronoun or _PRONOUN_TAIL.match(passage.folded, quantity.end))
    return not _is_label(passage, quantity.start, quantity.end)


def _add_unit(quantity: Quantity, found: re.Match[str], after: SaidUnit | None, passage: Passage) -> None:
    """Give a number the sign before it, or the unit or the letter of scale after it."""
    end = quantity.end
    letter = "" if passage.text[end + 1 : end + 2].isalpha() else passage.text[end : end + 1]
    if letter in _LETTER_FACTORS and (found["currency"] or letter.isupper()):  # "$5m", "2M"
        quantity.amounts, quantity.end = (quantity.amount * _LETTER_FACTORS[letter], quantity.amount), end + 1
    elif after and not found["currency"]:
        quantity.units, quantity.end = after.meanings, end + after.length
    elif found["factor"] == "k" and not found["currency"]:  # "300K" may be in kelvins, and "5k" in kilometres
        quantity.amounts += (quantity.amount / 1000,)
    if found["currency"]:
        quantity.units = (UNITS[found["currency"]],)
    elif not quantity.units and (found["phrase"] or found["factor"]) in ("pi", "π"):
        quantity.units = (UNITS["radians"],)
    elif not quantity.units and found["over"] == ":":
        quantity.units = (UNITS["hours"], UNITS["minutes"])


def _quantity(found: re.Match[str], passage: Passage) -> Quantity | None:
    """The quantity that a match of `_QUANTITY` begins, unless it is an article or an ordinal."""
    prose, text = passage.read(Prose), passage.folded
    start, end = prose.place(found.start()), prose.place(found.end())
    after = _unit_after(passage, end)
    is_article = found["phrase"] in _ONE_OF_A_UNIT and (not after or after.length < len(" day"))
    if is_article or _ORDINAL_ENDING.match(found.string, found.end()):
        return None
    quantity = Quantity(start, end, _amounts(found), (), _nouns(text, end), _parts(found))
    _add_unit(quantity, found, after, passage)
    if quantity.units and (fraction := _AND_A_FRACTION.match(text, quantity.end)):
        quantity.amounts, quantity.end = (quantity.amount + _IN_WORDS[f"a {fraction[1]}"],), fraction.end()
    digits = found["digits"] or ""
    if len(quantity.amounts) == 2 and quantity.unit_of("money") and ("," in digits or digits.endswith("0")):
        quantity.amounts = (max(quantity.amounts, key=abs),)  # money has no third decimal, but for a price like 1.899
    quantity.firm = _is_firm(found, quantity, passage)
    return quantity


def _share(unit: Unit, second: Quantity, gap: str) -> float | None:
    """How much of the unit each of the second quantity is, if it is the smaller part of a compound."""
    if second.units:
        smaller = second.unit_of(unit.dimension)
        return smaller.size / unit.size if smaller and smaller.size < unit.size else None
    follows_closely = gap == "" or (not second.nouns and (gap == " " or (gap == " and " and unit is UNITS["hours"])))
    subunits = _SUBUNITS.get(unit.name, 0)
    return 1 / subunits if follows_closely and 0 <= second.amount < subunits else None


def _joined(text: str, first: Quantity, second: Quantity) -> Quantity | None:
    """Make one quantity of "2 hours and 15 minutes", "1h30" or "12 euros 50"."""
    gap = text[first.end : second.start]
    if gap not in ("", " ", " and ", ", "):
        return None
    for unit in first.units:
        if share := _share(unit, second, gap):
            large, small = first.amount, second.amount
            return Quantity(first.start, second.end, (large + small * share,), (unit,), second.nouns, (large, small))
    return None


def _share_ending(first: Quantity, second: Quantity, factor: float) -> None:
    """In "400 to 700 nm" and "$1-2 million", the first number has the unit and the scale of the second."""
    if not first.units and not second.unit_of("money") and not second.parts:
        first.units = second.units
    if factor > 1 and first.amount * factor <= second.amount:
        first.amounts += (first.amount * factor,)


def _is_time_of_day(quantity: Quantity, passage: Passage) -> bool:
    """Whether the digits tell the time, and so count nothing."""
    said = passage.folded[quantity.start : quantity.end]
    if _BEFORE_SECONDS.fullmatch(passage.before(quantity.start, len("t00:00:"))):
        return True
    if quantity.parts and quantity.unit is UNITS["hours"] and len(said) < 6:
        # "For 1:30" and "1h30" say how long, but "at 1:30" and "à 14h30" say when.
        lead = passage.before(quantity.start)
        if ":" in said:
            return bool(lead) and not lead.endswith(("for ", "lasts ", "duration ", "of "))
        return lead.endswith((" at ", " a ", " as ", " um ")) and not quantity.nouns
    if quantity.units or (quantity.nouns and quantity.nouns[0] not in _CLOCK_WORDS):
        return False
    if "." in said and quantity.amount > 24:
        return False
    return passage.read(_time_lengths).get(quantity.start, 0) > len(said)


def _time_lengths(passage: Passage) -> dict[int, int]:
    """For each position inside a time of day, how long that time is."""
    times = [time for time in passage.read(read_times) if time.firm]
    return {position: time.end - time.start for time in times for position in range(time.start, time.end)}


def _matches(text: str, starts: re.Pattern[str]) -> Iterator[re.Match[str]]:
    """Match `_QUANTITY` at each start, or at the minus or currency sign before it."""
    done = 0
    while cue := starts.search(text, done):
        start = cue.start()
        if text.endswith(_LEAD_ENDINGS, done, start) and (lead := _LEAD.search(text, max(done, start - 15), start)):
            start = lead.start()
        if found := _QUANTITY.match(text, start) or _QUANTITY.match(text, cue.start()):
            yield found
        done = (found or cue).end()


def read_quantities(passage: Passage) -> list[Quantity]:
    """The quantities in a passage, less the digits of its dates and times."""
    prose = passage.read(Prose)
    has_article = not prose.words.isdisjoint(_ONE_OF_A_UNIT) and not prose.words.isdisjoint(_SINGULAR_UNITS)
    in_words = has_article or not prose.words.isdisjoint(_WORD_CUES)
    if not in_words and not prose.has_digits:
        return []
    dates = [said for said in passage.read(read_dates) if said.firm and said.parts.day]
    in_dates = {position for said in dates for position in range(said.start, said.end)}
    quantities: list[Quantity] = []
    for found in _matches(prose.text, _DIGIT_OR_PHRASE if in_words else _DIGIT):
        start, last = prose.place(found.start()), quantities[-1] if quantities else None
        if start in in_dates or (last and start < last.end) or not (quantity := _quantity(found, passage)):
            continue
        if last and (joined := _joined(passage.folded, last, quantity)):
            quantities[-1] = joined
        else:
            quantities.append(quantity)
            if last and last.units and found["phrase"] in ("a", "an") and passage.folded[last.end : start] == " ":
                quantity.firm = False  # the "a kilo" of "2 g a kilo"
            if last and passage.folded[last.end : start] in _RANGE_GAPS:
                _share_ending(last, quantity, _FACTORS.get(found["factor"], 1))
    return [quantity for quantity in quantities if not _is_time_of_day(quantity, passage)]
