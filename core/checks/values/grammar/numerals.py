"""Write numbers in digits, so that the other grammars need know only one spelling."""

import re

from text_to_num import alpha2digit

from ...text.words import vocabulary

NUMBER_WORDS = vocabulary(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion first
    second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth fifteenth
    sixteenth seventeenth eighteenth nineteenth twentieth thirtieth"""
)

_WORD = rf"(?:{'|'.join(sorted(NUMBER_WORDS))})\b"
_GAP = r"(?:[ -](?:point |oh )?|(?<=undred|ousand|illion) and |(?<=sand|lion), )"  # as in "two hundred and five"
_RUN = re.compile(rf"\b(?:(?<!half )a (?=hundred|thousand|[mb]illion))?{_WORD}(?:{_GAP}{_WORD}){{0,12}}")
# In "2 million", "a 30-second clip" and "half a million", the word is a scale or a unit, and stays a word.
_SCALE_AFTER_DIGITS = re.compile(
    r"(?<=\d )(?:hundred|thousand|[mb]illion|second)|(?<=\d-)second|(?<=\ba )second|(?<=half a )"
)

_ALONE = {word: alpha2digit(word, "en", 0) for word in NUMBER_WORDS}

Shifts = list[tuple[int, int]]  # from this position on, add this much to reach the original text


def in_digits(folded: str, said: set[str]) -> tuple[str, Shifts]:
    """The text with its number words, which are `said`, in digits; and how that moves its positions."""
    pieces: list[str] = []
    shifts: Shifts = []
    done = shift = 0
    for run in _RUN.finditer(folded, max(0, min(map(folded.find, said)) - len("a "))):
        if _SCALE_AFTER_DIGITS.match(folded, run.start()):
            continue
        digits = _ALONE.get(run[0]) or alpha2digit(run[0].removeprefix("a ").replace(",", ""), "en", 0)
        pieces += folded[done : run.start()], digits
        done, shift = run.end(), shift + len(run[0]) - len(digits)
        shifts.append((done - shift, shift))
    return "".join(pieces) + folded[done:], shifts


def readings_of(digits: str) -> tuple[float, ...]:
    """What "1,200.50", "1.200,50" or "1,5" means, likeliest first. "1,200" and "1.200" can each mean two things."""
    if digits.isdigit():
        return (float(digits),)
    digits = digits.replace(" ", "").replace("'", "")
    mark = max(digits.rfind(","), digits.rfind("."))
    whole = digits.replace(",", "").replace(".", "")
    if mark < 0 or digits.count(digits[mark]) > 1:
        return (float(whole),)
    decimals = digits[mark + 1 :]
    decimal = float(f"{whole.removesuffix(decimals)}.{decimals}")
    has_one_mark = len(digits) - len(whole) == 1
    may_be_thousands = has_one_mark and len(decimals) == 3 and 0 < mark <= 3 and digits[0] != "0"
    if not may_be_thousands:
        return (decimal,)
    return (float(whole), decimal) if digits[mark] == "," else (decimal, float(whole))
