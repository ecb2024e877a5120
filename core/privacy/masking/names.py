"""Which names hold a secret, and which values under them are one."""

import re
from functools import lru_cache
from typing import Literal

from ...checks.text.splitting import split_words
from ...model import MASK_PREFIX

# What a name says of its value. `token` and `pass` have other meanings too, so there the value must look the part.
Kind = Literal["chosen", "password", "pass", "key", "token", "cookie", "code", "card", "id", ""]

# Every name of a secret holds one of these, which are far quicker to look for than the names.
STEMS = (
    *(b"pass", b"pw", b"secret", b"token", b"key", b"auth", b"cookie", b"credential", b"cv", b"pin", b"otp"),
    *(b"code", b"phrase", b"mnemonic", b"kennwort", b"senha", b"contrase", b"_pat", b"_salt"),
)
# The same, less the everyday words that hold a stem, such as "shipping", "passenger" and "max_tokens".
SIGN = (
    r"(?i:pass[ _-]?(?:wor|wd|phrase|code)|pwd|secret|authorization|cookie|credential|cv[vc]|kennwort|senha|contrase"
    r"|de.passe|mnemonic|(?:seed|recovery).?phrase|(?:security|verification|fa|time|recovery|backup|pin).?code)"
    r"|(?i:pass|token|keys?|auth|otp|pw|_pat|_salt)(?:[^a-z]|$)"
    r"|(?:(?:^|[^a-z]|\\[nrt]|\\u....)pin|P(?i:in))(?:[^a-z]|$)"
)

# Last words that leave a name's meaning as it is.
_QUALIFIERS = frozenset(
    {"again", "confirm", "confirmation", "hash", "repeat", "string", "value", "base", "plain", "plaintext"}
    | {"prod", "production", "staging", "dev", "live"}
)
_QUESTIONS = frozenset({"allow", "has", "require", "requires", "show"})

# Tried in order on the name's last two words.
_KINDS: tuple[tuple[Kind, str], ...] = (
    ("password", r"(pass ?(word|wort|wd|phrase|code)s?|\bpwd|\b(db|user|admin|smtp|root|login) ?(pass|pw))$"),
    ("password", r"(\bkennwort|\bsenha|\bcontrase[ñn]a|\bde passe|\b(seed|recovery|secret|mnemonic) phrase)$"),
    ("password", r"\b(require|ssh|store|key)pass$|\b(masterauth|rediscli auth)$"),
    ("pass", r"^(pass|pw)$|\b(new|old|current|mysql|pg|redis|mail|email|ftp|ssh|proxy|auth|wifi|vpn) (pass|pw)$"),
    ("id", r"\b(pag\w+|next|prev\w*|continu\w+|cursor|sync|delta|idempotency|resum\w+|start\w*) ?(token|key)$"),
    ("key", r"\b(api|secret|private|access|auth|signing|encryption|master|subscription) ?keys?$"),
    ("key", r"\b(api|secret|private|access|auth|oauth|refresh|bearer|id|session|bot|csrf|reset) ?token$"),
    ("key", r"\b(client|api|app|webhook|shared|jwt|signing|consumer) ?secret$|^secret$"),
    ("token", r"\b(token|secret|authorization|auth|credentials?)$"),
    ("token", r"\b(account|shared|licen[sc]e|app|application|client|consumer|admin|role|deploy|hmac|jwt) ?key$"),
    ("token", r"\b(openai|ai|anthropic|claude|gemini|mistral|cohere|groq|openrouter|pinecone|serpapi) ?key$"),
    ("token", r"\b(azure|aws|google|maps|functions|stripe|sendgrid|mailgun|twilio|datadog|supabase) ?key$"),
    ("token", r"\bkey data$|\b(github|gitlab|gh|devops) pat$|\b(encryption|secret|password|auth) salt$"),
    ("cookie", r"\bcookies?$"),
    ("code", r"\b(cvv|cvc|pin|t?otp)( code| number)?$|\b(security|verification|m?fa|time|recovery|backup) code$"),
    ("card", r"\b((credit|debit)? ?cards?|cc|visa|mastercard|amex|pan) ?(number|num|no)?$"),
    ("id", r"\b(ids?|[ug]uid|timestamp|time|ts|at|ns|us|nanos?|micros|cursor|imei|ean|gtin|barcode|sku|seed)$"),
    ("id", r"\b(order|tracking|invoice|ticket|serial|reference|ref|booking|transaction|parcel) ?(number|num|no)?$"),
)
_KIND_PATTERNS: list[tuple[Kind, re.Pattern[str]]] = [(kind, re.compile(pattern)) for kind, pattern in _KINDS]

# An environment variable named like AZURE_OPENAI_KEY or RABBIT_PASS holds a secret, unless it is one of these.
_VARIABLE = re.compile(r"(?:^| )[A-Z][A-Z0-9_]*_(?:KEY|PASS|PW)(?:_[A-Z0-9]+)?$")
_SECRET_VARIABLE = re.compile(r"[A-Z0-9]_SECRET$")
_KIND_OF_VARIABLE: dict[str, Kind] = {"key": "token", "pass": "pass", "pw": "pass"}
_HARMLESS_VARIABLES = frozenset(
    {"public", "publishable", "pub", "site", "cache", "partition", "sort", "primary", "foreign", "object", "s", "gpg"}
    | {"project", "issue", "row", "routing", "boarding", "tests", "first", "second"}
)
_OTHER_PASSES = frozenset({"boarding", "day", "season", "bus", "rail", "lounge", "first", "second", "test", "tests"})

_PLACEHOLDER = re.compile(
    r"\W|[\s*•●.…_?-]*|x{3,}|none|null|nil|undefined|true|false|n/a|\W*(redacted|hidden|filtered)\W*"
    r"|<[\w -]+>|\$?\{\{? ?[\w.]+ ?\}?\}|\$\{\w+:?[?-][^}]*\}?|\$\(\w.*|(?-i:\$[A-Z_][A-Z0-9_]*|\$[a-z_]+)|%s|%\(\w+\)s"
    r"|your[a-z _-]*(key|token|password|secret)([ _-]here)?|(default|example)[a-z _-]*(key|token)",
    re.IGNORECASE,
)
# A validator's complaint filed under the parameter's name, as in {"password": "is too short"}.
_COMPLAINT = re.compile(
    r"(?:(?:the|this|your|a|an|new|ensure|api|current) ){0,3}"
    r"(?:\W?(?:field|value|string|input|pass\w+|pin|key|token|secret)\W? )?(?:field )?(?:(?:is|was|has|are) )?"
    r"(?:(?:required|missing|invalid|incorrect|expected)"
    r"(?:$|[.,:]| (?:pass|field|value|input|format|type|str|cred|api|key|token|arg|param|prop|or |an? |for |when |if ))"
    r"|too (?:short|long|weak|common)|at (?:least|most)"
    r"|(?:must|should|may|can(?:no|')t|does(?: no|n')t|do not) (?:not |only )?(?:be|have|contain|include|match)\b"
    r"|not (?:a |be )?(?:valid|allowed|match|blank))",
    re.IGNORECASE,
)
_RANDOM = re.compile(r"(?=\D*\d|.*[a-z][A-Z])(?=[^A-Za-z]*[A-Za-z])(?!0x|https?:)[\w.~+/=:|-]{16,}", re.ASCII)
_SHORT_RANDOM = re.compile(r"(?=.*\d[a-z])(?=.*[a-z]\d)(?=.*[A-Z])(?!0x)[A-Za-z0-9]{8,15}")
_COOKIE = re.compile(r"[\w.%$-]+=(?![\s{=])")
_CODE = re.compile(r"\d{3,8}|\d{3,4}[ -]\d{3,4}")
# A test's verdict, a count, or a ticket such as "Day Pass".
_OTHER_PASS = re.compile(
    r".{0,3}|[\d.]+%|\d+[./]\d+|(pass|fail)(ed)?|first|second|final|day|daily|weekly|monthly|annual|season|standard"
    r"|premium|gold|silver|forward|backward|[a-z\d-]+( [a-z]+)+",
    re.IGNORECASE,
)


def words_of(name: str) -> list[str]:
    """`newPassword`, `NEW_PASSWORD` and `new-password2` have the same words."""
    return [word for word in split_words(name) if not word.isdecimal()]


@lru_cache(maxsize=4096)
def kind_of(name: str, chosen: frozenset[str] = frozenset()) -> Kind:
    """What a name says of its value. `chosen` holds the user's own names, as their words joined by spaces."""
    words = words_of(name)
    if any(" ".join(words[start:]) in chosen for start in range(len(words))):
        return "chosen"
    while words and words[-1] in _QUALIFIERS:
        words.pop()
    if not words or (words[0] in _QUESTIONS and " " not in name):
        return ""
    if _SECRET_VARIABLE.search(name):
        return "key"
    ending = " ".join(words[-2:])
    for kind, pattern in _KIND_PATTERNS:
        if pattern.search(ending):
            return kind
    if name.lower().endswith(" pass") and _OTHER_PASSES.isdisjoint(words):
        return "pass"
    if _VARIABLE.search(name) and _HARMLESS_VARIABLES.isdisjoint(words[-2:]):
        return _KIND_OF_VARIABLE.get(words[-1], "")
    return ""


def holds_secret(kind: Kind) -> bool:
    return kind not in ("", "id", "card")


def is_secret(kind: Kind, value: str) -> bool:
    """Whether this value, given as a whole under a name of this kind, must be masked."""
    if not holds_secret(kind) or value.startswith(MASK_PREFIX) or _PLACEHOLDER.fullmatch(value):
        return False
    if kind == "token":
        return bool(_RANDOM.fullmatch(value) or _SHORT_RANDOM.fullmatch(value))
    if kind == "code":
        return bool(_CODE.fullmatch(value))
    if kind == "cookie":
        return bool(_COOKIE.match(value))
    if kind == "pass" and _OTHER_PASS.fullmatch(value):
        return False
    return not _COMPLAINT.match(value)
