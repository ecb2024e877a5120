"""Card numbers."""

import re

from .names import Kind
from .spans import Found

SIGN = r"[2-6][0-9]{3}(?:[ ?.-]?[0-9]){9}"  # in the scan, a question mark stands for anything outside ASCII

_CARD = re.compile(
    r"[2-6](?:(?<!\w.)(?<!\w[.-].)|(?<=\\[nrt].)|(?<=\\u.{5}))\d{3}"  # alone, or straight after an escape
    r"(?:\d{9,15}|([ \xa0\u202f.-])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5}))(?!\w|[.-]\w)",
    re.ASCII,
)
# The lengths and first digits of the common issuers. Rarer ones collide with bar codes and ids.
_ISSUED = re.compile(r"(?:4\d|5[0-8]|2[2-7]|35|6[0-7])\d{14}|3[47]\d{13}|3[068]\d{12}")
_IN_AN_IBAN = re.compile(r"[A-Z]{2}\d\d(?: \w{4})* $")


def long_numbers_in(text: str) -> list[Found]:
    """Numbers that are written as cards are."""
    return [Found(*match.span()) for match in _CARD.finditer(text)]


def digits_of(number: str) -> str:
    return "".join(filter(str.isdigit, number))


def is_written_as_card(text: str) -> bool:
    return bool(_CARD.fullmatch(text))


def _passes_luhn(digits: str) -> bool:
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (doubled + sum(map(int, digits[::-2]))) % 10 == 0


def is_card(text: str, number: Found, label: Kind) -> bool:
    """One id in ten passes the check digit, and a mistyped card fails it, so a label decides where there is one."""
    if label in ("card", "id"):
        return label == "card"
    digits = digits_of(text[number.start : number.end])
    in_an_iban = _IN_AN_IBAN.search(text, max(0, number.start - 25), number.start)
    return bool(_ISSUED.fullmatch(digits)) and _passes_luhn(digits) and not in_an_iban
