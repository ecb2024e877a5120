"""Rejections in a tool's own words: find the parameter that they name, or the value that they quote."""

import re
from collections.abc import Iterator

from ..validation import MOST_ERRORS
from .complaints import Complaint, path_in, rule_of
from .subjects import Subjects, squeezed

_CLAUSE = re.compile(r"[;\n]|(?<=[a-z'\"])\. (?=[A-Z'\"])")
_TOKEN = re.compile(r"[\w$]+(?:[.-]\w+|\[\d*\])*", re.ASCII)
_QUOTED = re.compile(r"""(?<!\w)(?:'[^'\n]{1,200}'|"[^"\n]{1,200}"|`[^`\n]{1,200}`)""")
_CODE_LIKE = re.compile(r"[a-z](?:_|[A-Z]|\[|\.[a-z])")
_JOINING = re.compile(r"""['"`]?(?:,|,? (?:and|or)) ['"`]?""")
_QUOTES = ("'", '"', "`")

# Words of a rejection anywhere in a clause, and those that tie it to the name just after or before them.
_REJECTS = re.compile(
    r"invalid|valid\b|must|should|expect|require|missing|malformed|illegal|unsupported|unrecogni|unknown|incorrect|wrong"
    r"|\bbad |not (?:be|an?|allowed|supported|permitted|accept|in the)\b|cannot be|can't be|too (?:l|s|m|f|b|h|e)|exceed"
    r"|out of (?:range|bounds)|format|pars(?:e|ing)|convert|understand|recogni[sz]e|in the (?:past|future)|needs? to be"
    r"|has to be|at (?:least|most)|is (?:before|after|empty)|(?:earlier|later|greater|less) than|precede|无效|必须|格式|缺少"
)
_BEFORE_NAME = re.compile(
    r"(?:invalid|missing|required|malformed|illegal|bad|unsupported|unrecogni[sz]ed|unexpected|incorrect|unknown)"
    r"(?: (?:required |value |type |format |input )?(?:for|of|in))?(?: (?:parameter|param|argument|field|property|key)s?)?"
    r"""[:\s]+['"`\[]*$"""
)
_AFTER_NAME = re.compile(
    r"""['"`]?:? (?:(?:parameter|argument|field|value) )?(?:['"][^'"]{0,60}['"] )?"""
    r"(?:must|should|needs to|has to|has type|can(?:not|'t| not) be|may not|expects?|exceeds the max|out of range"
    r"|(?:is |are |was )?(?:required|missing|invalid|mandatory|malformed|empty|too \w+|out of range|in the (?:past|future)"
    r"|not (?:an? |valid|allowed|supported)))"
)
_LABEL = re.compile(r"""(?:parameter|param|argument|field|property)s?:? ['"`]?$""")
_NOT_NAMES = frozenset(
    """it this that you there value values input inputs argument arguments parameter parameters field fields request
    response body data json the a an required error and or which they tool call result output property key""".split()  # noqa: SIM905
)


def complaints_in_prose(text: str, subjects: Subjects, *, strict: bool, rejected: bool) -> list[Complaint]:
    """`strict` takes only a name with its fault right beside it. `rejected` means that arguments are known to be at fault."""
    found: list[Complaint] = []
    for clause in _CLAUSE.split(text[:1500])[:MOST_ERRORS]:
        clause = clause.strip()[:400]
        lower = clause.lower()
        rejects = bool(_REJECTS.search(lower))
        if len(lower) != len(clause) or (strict and not rejects):
            continue
        named = _named(clause, lower, subjects, 3 if strict else 1 if rejects or rejected else 2)
        found += (Complaint(path, rule_of(lower.replace(name, " ").strip()), clause) for path, name in named)
        if not named and not strict and (rejects or rejected) and not found:
            found += _by_value(clause, subjects)
    return found


def _mentions(clause: str, subjects: Subjects) -> Iterator[tuple[int, int, str, bool]]:
    """Start, end and path of each possible name, and whether the call or its schema knows it."""
    tokens = list(_TOKEN.finditer(clause))
    plain = [squeezed(token[0]) for token in tokens]
    resume = 0
    for at, token in enumerate(tokens):
        if at < resume:
            continue
        for length in (3, 2, 1):  # "end date" names end_date
            if at + length <= len(tokens) and (path := subjects.by_name.get("".join(plain[at : at + length]))):
                resume = at + length
                yield token.start(), tokens[resume - 1].end(), path, True
                break
        else:
            word = token[0]
            if ("." in word or "[" in word) and (path := subjects.locate(path_in(word))):
                yield token.start(), token.end(), path, True
            elif not subjects.has_schema and word[0].islower() and word not in _NOT_NAMES:
                yield token.start(), token.end(), path_in(word), False


def _weight(clause: str, lower: str, start: int, end: int, known: bool) -> int:
    """3 for a name with its fault beside it, 2 for one that can only be a name, 1 for a word that may be one."""
    before = lower[max(0, start - 50) : start]
    marked = before.endswith(_QUOTES) or bool(_CODE_LIKE.search(clause, start, end))
    if not known:
        opens = not before or before.endswith(": ")
        if not (marked or opens or before.endswith(("parameter ", "argument ", "field ", "property "))):
            return 0
        labelled = bool(_LABEL.search(before))
        if before.endswith(_QUOTES) and not labelled and not opens and not _CODE_LIKE.search(clause, start, end):
            opens = len(before) == 1 or before[:-1].endswith(": ")
            return 3 if opens and _AFTER_NAME.match(lower, end) else 0
        return 3 if _AFTER_NAME.match(lower, end) or (labelled and _BEFORE_NAME.search(before)) else 0
    if _AFTER_NAME.match(lower, end) or _BEFORE_NAME.search(before):
        return 4 if marked else 3
    return 2 if marked or _LABEL.search(before) or (not before and lower.startswith(": ", end)) else 1


def _named(clause: str, lower: str, subjects: Subjects, least: int) -> list[tuple[str, str]]:
    """The subject of a clause: in "end must be after start", only the end. A list of names counts whole."""
    mentions = list(_mentions(clause, subjects))
    weights = [_weight(clause, lower, start, end, known) for start, end, _, known in mentions]
    best = max(weights, default=0)
    if best < least or (best == 1 and _QUOTED.search(clause) and _by_value(clause, subjects)):
        return []
    first = last = weights.index(best)
    while first and _JOINING.fullmatch(clause, mentions[first - 1][1], mentions[first][0]):
        first -= 1
    while last + 1 < len(mentions) and _JOINING.fullmatch(clause, mentions[last][1], mentions[last + 1][0]):
        last += 1
    return [(path, lower[start:end]) for start, end, path, _ in mentions[first : last + 1]]


def _by_value(clause: str, subjects: Subjects) -> list[Complaint]:
    for value in [*_QUOTED.findall(clause), clause.rpartition(": ")[2].rstrip(".")]:
        if paths := subjects.holding(value):
            return [Complaint(path, rule_of(clause.replace(value, " ")), clause) for path in paths]
    return []
