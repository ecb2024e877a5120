"""Which names hold a secret, and which values under them are one."""

import re
from functools import lru_cache
from typing import Literal

from ...model import MASK_PREFIX

# What a name says of its value. A `token` is secret only if it looks random: the word has many meanings.
Kind = Literal["chosen", "password", "key", "token", "cookie", "code", "card", "id", ""]

# Every name of a secret holds one of these, which are far quicker to look for than the names.
STEMS = (b"pass", b"pwd", b"secret", b"token", b"key", b"authoriz", b"cookie", b"credential", b"cv", b"pin")
# The same, less the everyday words that hold a stem, such as "shipping", "passenger" and "max_tokens".
SIGNS = (
    r"(?i:pass[ _-]?(wor|wd|phrase|code)|pwd|secret|authorization|cookie|credential|cv[vc])",
    r"(?i:pass|token|keys?)([^a-z]|$)",
    r"((^|[^a-z]|\\[nrt]|\\u....)pin|P(?i:in))([^a-z]|$)",
)

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_SAME_THING = {"again", "confirm", "confirmation", "hash", "repeat", "string", "value"}
_QUESTIONS = {"allow", "has", "require", "requires", "show"}

# Tried in order on the name's last two words.
_KINDS: tuple[tuple[Kind, str], ...] = (
    ("password", r"(pass ?(word|wort|wd|phrase|code)s?|\bpwd|\b(db|user|admin|smtp|root|login) pass)$"),
    ("id", r"\b(pag\w+|next|prev\w*|continu\w+|cursor|sync|delta|idempotency|resum\w+|start\w*) ?(token|key)$"),
    ("key", r"\b(api|secret|private|access|auth|signing|encryption|master|subscription) ?keys?$"),
    ("key", r"\b(api|secret|private|access|auth|oauth|refresh|bearer|id|session|bot|csrf|reset) ?token$"),
    ("key", r"\b(client|api|app|webhook|shared|jwt|signing|consumer) ?secret$|^secret$"),
    ("token", r"\b(token|secret|authorization|credentials?)$"),
    ("cookie", r"\bcookies?$"),
    ("code", r"\b(cvv|cvc|pin)$"),
    ("card", r"\b((credit|debit)? ?cards?|cc|visa|mastercard|amex|pan) ?(number|num|no)?$"),
    ("id", r"\b(ids?|[ug]uid|timestamp|time|ts|at|ns|us|nanos?|micros|cursor|imei|ean|gtin|barcode|sku|seed)$"),
    ("id", r"\b(order|tracking|invoice|ticket|serial|reference|ref|booking|transaction|parcel) ?(number|num|no)?$"),
)
_KIND_PATTERNS: list[tuple[Kind, re.Pattern[str]]] = [(kind, re.compile(pattern)) for kind, pattern in _KINDS]

_PLACEHOLDER = re.compile(
    r"\W*|x{3,}|none|null|nil|undefined|true|false|n/a|\W*(redacted|hidden|filtered)\W*"
    r"|<[\w -]+>|\$?\{\{? ?[\w.]+ ?\}?\}|(?-i:\$[A-Z_]+)",
    re.IGNORECASE,
)
# A validator's complaint filed under the parameter's name, as in {"password": "is too short"}.
_COMPLAINT = re.compile(
    r"\b(required|must|should|too (short|long|weak|common)|invalid|at (least|most)|can(no|')t|missing|incorrect"
    r"|expected|not (a |be )?(valid|allowed|match|blank))\b",
    re.IGNORECASE,
)
_RANDOM = re.compile(r"(?=\D*\d|.*[a-z][A-Z])(?=[^A-Za-z]*[A-Za-z])(?!0x|https?:)[\w.~+/=:|-]{16,}", re.ASCII)
_CODE = re.compile(r"\d{3,8}")


def words_of(name: str) -> list[str]:
    """`newPassword`, `NEW_PASSWORD` and `new-password2` have the same words."""
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=4096)
def kind_of(name: str, chosen: frozenset[str]) -> Kind:
    """`chosen` holds the user's own names, as their words joined by spaces."""
    words = words_of(name)
    if any(" ".join(words[start:]) in chosen for start in range(len(words))):
        return "chosen"
    while words and words[-1] in _SAME_THING:
        words.pop()
    if words and words[0] in _QUESTIONS and " " not in name:
        return ""
    ending = " ".join(words[-2:])
    for kind, pattern in _KIND_PATTERNS:
        if pattern.search(ending):
            return kind
    return ""


def holds_secret(kind: Kind) -> bool:
    return kind not in ("", "id", "card")


def is_secret(kind: Kind, value: str) -> bool:
    """Whether this value, given as a whole under a name of this kind, must be masked."""
    if not holds_secret(kind) or value.startswith(MASK_PREFIX) or _PLACEHOLDER.fullmatch(value):
        return False
    if kind == "token":
        return bool(_RANDOM.fullmatch(value))
    if kind == "code":
        return bool(_CODE.fullmatch(value))
    if kind == "cookie":
        return "=" in value
    return not (_COMPLAINT.search(value) and (" " in value or _COMPLAINT.fullmatch(value)))
