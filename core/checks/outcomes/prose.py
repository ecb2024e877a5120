"""Rejections in a tool's own words: find the parameter that they name, or the value that they quote."""

import re
from collections.abc import Iterator

from ...patterns import detector
from ..validation import MOST_ERRORS
from .complaints import Complaint, path_in, rule_of
from .parameters import CallParameters, squeezed

_CLAUSE = re.compile(r"[;\n]|(?<=[a-z'\"])\. (?=[A-Z'\"])")
_TOKEN = re.compile(r"[\w$]+(?:[.-]\w+|\[\d*\])*", re.ASCII)
_QUOTED = re.compile(r"""(?<!\w)(?:'[^'\n]{1,200}'|"[^"\n]{1,200}"|`[^`\n]{1,200}`)""")
_CODE_LIKE = re.compile(r"[a-z](?:_|[A-Z]|\[|\.[a-z])")
_JOINING = re.compile(r"""['"`]?(?:,|,? (?:and|or)) ['"`]?""")
# How surely some words name the parameter at fault.
_MENTIONED = 1  # a word that may be a name
_NAMED = 2  # a word that can only be a name
_ACCUSED = 3  # a name with its fault right beside it
_QUOTES = ("'", '"', "`")

# Words of a rejection anywhere in a clause, and those that tie it to the name just after or before them.
_rejects = detector(
    r"valid\b|must|should|expect|require|missing|malformed|illegal|unsupported|unknown|incorrect|wrong|\bbad "
    r"|not (?:be|an?|allowed|supported|permitted|accepted|in the)\b|can't be|too [lsmfbhe]|exceed|format|mandatory"
    r"|out of (?:range|bounds)|pars(?:e|ing)|convert|understand|recogni[sz]e|in the (?:past|future)|needs? to be"
    r"|has t(?:o be|ype)|at (?:least|most)|is (?:before|after|empty)|(?:earlier|later|greater|less) than|precede"
    r"|无效|必须|格式|缺少"
)
_BEFORE_NAME = re.compile(
    r"(?:invalid|missing|required|malformed|illegal|bad|unsupported|unrecogni[sz]ed|unexpected|incorrect|unknown)"
    r"(?: (?:required |value |type |format |input )?(?:for|of|in))?"
    r"""(?: (?:parameter|param|argument|field|property|key)s?)?[:\s]+['"`\[]*$"""
)
_AFTER_NAME = re.compile(
    r"""['"`]?:? (?:(?:parameter|argument|field|value|length) )?(?:(?:with value )?['"][^'"]{0,60}['"] )?"""
    r"(?:must|should|needs to|has to|has type|can(?:not|'t| not) be|may not|expects?|exceeds the max|fails to match"
    r"|(?:is |are |was )?(?:required|missing|invalid|mandatory|malformed|empty|too \w+|out of range"
    r"|in the (?:past|future)|not (?:an? |valid|allowed|supported)))"
)
_LABEL = re.compile(r"""(?:parameter|param|argument|field|property)s?(?: for)?:? ['"`]?$""")
_NOT_NAMES = frozenset(
    """it this that you there value values input inputs argument arguments parameter parameters field fields request
    response body data json the a an required error and or which they tool call result output property key""".split()  # noqa: SIM905
)


def complaints_in_prose(text: str, parameters: CallParameters, *, strict: bool, rejected: bool) -> list[Complaint]:
    """With `strict`, a name needs its fault right beside it. With `rejected`, the arguments are surely at fault."""
    found: list[Complaint] = []
    guesses: list[Complaint] = []
    for clause in _CLAUSE.split(text[:1500])[:MOST_ERRORS]:
        clause = clause.strip()[:400]
        lower = clause.replace("İ", "I").lower()  # the one letter that grows in lower case
        rejects = _rejects(lower)
        if strict and not rejects:
            continue
        weight, names = _named(clause, lower, parameters)
        named = [Complaint(path, rule_of(lower.replace(name, " ").strip()), clause) for path, name in names]
        if weight >= _ACCUSED:
            found += named
        elif strict or guesses:
            continue
        elif weight == _NAMED:
            guesses = named
        elif rejects or rejected:
            guesses = _by_value(clause, parameters) or named
    return found or guesses


def _mentions(clause: str, parameters: CallParameters) -> Iterator[tuple[int, int, str, bool]]:
    """Start, end and path of each possible name, and whether the call or its schema knows it."""
    tokens = list(_TOKEN.finditer(clause))
    plain = [squeezed(token[0]) for token in tokens]
    resume = 0
    for at, token in enumerate(tokens):
        if at < resume:
            continue
        for length in (3, 2, 1):  # "end date" names end_date
            if at + length <= len(tokens) and (path := parameters.by_name.get("".join(plain[at : at + length]))):
                resume = at + length
                yield token.start(), tokens[resume - 1].end(), path, True
                break
        else:
            word = token[0]
            if ("." in word or "[" in word) and (path := parameters.locate(path_in(word))):
                yield token.start(), token.end(), path, True
            elif not parameters.has_schema and word[0].islower() and word not in _NOT_NAMES:
                yield token.start(), token.end(), path_in(word), False


def _weight(clause: str, lower: str, start: int, end: int, known: bool) -> int:
    """How surely the words at this place name the parameter at fault."""
    before = lower[max(0, start - 50) : start]
    code_like, labelled = bool(_CODE_LIKE.search(clause, start, end)), bool(_LABEL.search(before))
    opens = not (lead := before.rstrip("'\"`")) or lead.endswith(": ")
    heads_line = opens and lower.startswith(": ", end)
    follows = bool(_AFTER_NAME.match(lower, end)) or (heads_line and rule_of(lower[end + 2 :]) != "semantic")
    if not known:
        introduced = (labelled or code_like) and bool(_BEFORE_NAME.search(before))
        return _ACCUSED if introduced or (follows and (opens or labelled or code_like)) else 0
    marked = code_like or labelled or before.endswith(_QUOTES)
    if follows or _BEFORE_NAME.search(before):
        return _ACCUSED + 1 if marked else _ACCUSED
    return _NAMED if marked or heads_line else _MENTIONED


def _named(clause: str, lower: str, parameters: CallParameters) -> tuple[int, list[tuple[str, str]]]:
    """The subject of a clause, with its weight: in "end must be after start", the end. A list of names counts whole."""
    mentions = list(_mentions(clause, parameters))
    weights = [_weight(clause, lower, start, end, known) for start, end, _, known in mentions]
    if not (best := max(weights, default=0)):
        return 0, []
    first = last = weights.index(best)
    while first and _JOINING.fullmatch(clause, mentions[first - 1][1], mentions[first][0]):
        first -= 1
    while last + 1 < len(mentions) and _JOINING.fullmatch(clause, mentions[last][1], mentions[last + 1][0]):
        last += 1
    return best, [(path, lower[start:end]) for start, end, path, _ in mentions[first : last + 1]]


def _by_value(clause: str, parameters: CallParameters) -> list[Complaint]:
    for value in [*_QUOTED.findall(clause), clause.rpartition(": ")[2].rstrip(".")]:
        if paths := parameters.holding(value):
            return [Complaint(path, rule_of(clause.replace(value, " ")), clause) for path in paths]
    return []
