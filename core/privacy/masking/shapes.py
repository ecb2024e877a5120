"""Secrets that are known by their form: providers' keys, private keys, passwords in URLs, and card numbers."""

import re
import string

from .names import Kind

Span = tuple[int, int]

_KEY_CHARACTERS = (string.ascii_letters + string.digits + "_-.").encode()
_AS_RUNS = bytes(ord("a") if byte in _KEY_CHARACTERS else ord(" ") for byte in range(256))
_SHORTEST_KEY = b"a" * 20
_AS_DIGITS = bytes(ord("0") if byte in b"0123456789" else ord("x") for byte in range(256))
_CARD_SEPARATORS = b" -?"  # the question mark stands for anything outside ASCII, such as a no-break space
_SHORTEST_CARD = b"0" * 13

# Whatever the patterns below find also matches one of these.
SIGNS = (
    r"(sk|[sr]k_(live|test)|whsec|gh[pousr]|_pat|hf|gsk|npm|shp(at|ss)|lsv2|r8)[_-][A-Za-z0-9_-]{16}",
    r"(xox.|xapp|glpat|xai|pplx|tvly|pypi)-|A[KS]IA|AIza|ya29\.|SG\.|eyJ|PRIVATE KEY",
    r"(?i:bearer)|://[^ :/@]*:[^ /]+@",
    r"[2-6][0-9]{3}([ ?-]?[0-9]){9}",
)

_KEY = re.compile(
    r"""(?:(?<=\\)(?:[nrt]|u\w{4})|(?<=%)\w\w|\.+|-+)?  # what an escape or a sentence left in front
    (   sk-(?=[\w-]*[A-Z]|[\w-]*[a-z0-9]{20})[\w-]{17,}                     # OpenAI, Anthropic
      | (?:[sr]k_(?:live|test)|whsec|gh[pousr]|github_pat|hf|gsk|npm|shp(?:at|ss)|lsv2_\w\w|r8)_
        (?=\w*[A-Z0-9])(?=\w*[A-Za-z0-9]{16})\w+
      | (?:xox[abeprs]|xapp|glpat|xai|pplx|tvly|pypi)-(?=[\w-]*[A-Za-z0-9]{12})(?=[\w-]*\d)[\w-]{16,}
      | A[KS]IA[A-Z0-9]{16}\b                                               # AWS
      | AIza[\w-]{30,} | ya29\.[\w-]{20,}(?:\.[\w-]+)*                      # Google
      | SG\.[\w-]{16,}\.[\w-]{16,}                                          # SendGrid
      | eyJ[\w-]{8,}(?:\.eyJ[\w-]*|(?:\.[\w-]*){3})\.[\w-]*                           # JSON web tokens
    )""",
    re.ASCII | re.VERBOSE,
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[\w+/=\s:,.]|\\+[nr/]|-(?!----))*+(?:-----END [A-Z ]+-----)?"
)
_URL_PASSWORD = re.compile(r"""://[^\s:/@"'\\]{0,128}:(?![$<{*\[]|\d{1,5}[?#,;])([^\s/"'\\]{1,256})@[\w\[]""")
_BEARER = re.compile(r"(?i:bearer)(?: +|%20)((?=[\w.~+/-]*(?:\d|[a-z][A-Z]))[\w.~+/-]{7,}[\w~+/-]=*)", re.ASCII)

_CARD = re.compile(
    r"[2-6](?:(?<!\w.)(?<!\w[.-].)|(?<=\\[nrt].)|(?<=\\u.{5}))\d{3}"  # alone, or straight after an escape
    r"(?:\d{9,15}|([ \xa0\u202f-])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5}))(?!\w|[.-]\w)",
    re.ASCII,
)
# The lengths and first digits of the common issuers. Rarer ones collide with bar codes and ids.
_ISSUED = re.compile(r"(?:4\d|5[0-8]|2[2-7]|35|6[0-7])\d{14}|3[47]\d{13}|3[068]\d{12}")
_IN_AN_IBAN = re.compile(r"[A-Z]{2}\d\d(?: \w{4})* $")


def keys_in(text: str, narrow: bytes, lower: bytes) -> list[Span]:
    """`narrow` is the text with one byte for each character, and `lower` is that in lower case."""
    spans: list[Span] = []
    runs = narrow.translate(_AS_RUNS)
    start = runs.find(_SHORTEST_KEY)
    if start >= 0 and "PRIVATE KEY" in text:
        spans += [match.span() for match in _PRIVATE_KEY.finditer(text)]
    while start >= 0:
        if match := _KEY.match(text, start):
            spans.append(match.span(1))
        end = runs.find(b" ", start)
        start = runs.find(_SHORTEST_KEY, end) if end >= 0 else -1
    if "@" in text:
        spans += [match.span(1) for match in _URL_PASSWORD.finditer(text)]
    if lower.find(b"bearer") >= 0:
        spans += [match.span(1) for match in _BEARER.finditer(text)]
    return spans


def long_numbers_in(text: str, narrow: bytes) -> list[Span]:
    """Numbers that are written as cards are."""
    if narrow.translate(_AS_DIGITS, _CARD_SEPARATORS).find(_SHORTEST_CARD) < 0:
        return []
    return [match.span() for match in _CARD.finditer(text)]


def digits_of(number: str) -> str:
    return "".join(filter(str.isdigit, number))


def is_written_as_card(text: str) -> bool:
    return bool(_CARD.fullmatch(text))


def _passes_luhn(digits: str) -> bool:
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (doubled + sum(map(int, digits[::-2]))) % 10 == 0


def is_card(text: str, span: Span, label: Kind) -> bool:
    """One id in ten passes the check digit, and a mistyped card fails it, so a label decides where there is one."""
    if label in ("card", "id"):
        return label == "card"
    start, end = span
    digits = digits_of(text[start:end])
    in_an_iban = _IN_AN_IBAN.search(text, max(0, start - 25), start)
    return bool(_ISSUED.fullmatch(digits)) and _passes_luhn(digits) and not in_an_iban
