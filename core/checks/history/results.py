"""Read a tool's result as data, whether it is JSON, a Python repr, or lines of `name: value`."""

import re

from ...jsontext import Json
from ..outcomes.returned import failure_in
from .wrappings import LONGEST_RESULT, unwrapped

_SHORT_ANSWER = 400

_FIELD = re.compile(r"( *(?:- )?)([A-Za-z_][\w ]{0,40}):(?: +(.*))?$")
_NEXT_FIELD = re.compile(r"[,;|] +(?=[A-Za-z_]\w{0,40}: )")
_CONSTANTS: dict[str, Json] = {"true": True, "false": False, "null": None, "none": None, "[]": []}
_KEY = re.compile(r"""["']\w+["']:""")
_DOUBT = re.compile(
    r"\b(?:error|fail\w*|unknown|invalid|unable|cannot|not|denied|declined|rejected|refused|insufficient|unavailable"
    r"|timed out|timeout|must|requires?|required|missing|try (?:again|another)|retry|awaiting|dry.run"
    r"|sold out|fully booked|please (?:provide|specify)|confirmation.(?:needed|required))\b|n't\b",
    re.IGNORECASE,
)
_NOTHING = re.compile(r"""\[\]|(?:available|found)["']?: ?false|(?:^|["'])no \w""", re.IGNORECASE)


def _scalar(text: str) -> Json:
    text = text.strip()
    return _CONSTANTS.get(text.lower(), text.strip("'\""))


def _rows(text: str) -> list[dict[str, Json]]:
    """The outermost fields of YAML-like text. A dash or a repeated name begins the next row."""
    rows: list[dict[str, Json]] = []
    margin = 0
    members: list[Json] | None = None  # of the list that the last field opened
    for line in text.splitlines():
        field = _FIELD.match(line)
        if field is None:
            if members is not None and line.lstrip().startswith("- "):
                members.append(_scalar(line.lstrip()[2:]))
            continue
        indent, name, value = field.groups("")
        if not rows or (indent.endswith("- ") and not any(rows[-1].values())):
            rows, margin = [], len(indent)  # what came before was a heading
        if len(indent) != margin:
            members = None
            continue
        if not rows or indent.endswith("- ") or name in rows[-1]:
            rows.append({})
        first, *others = _NEXT_FIELD.split(value)
        members = None if value else []
        rows[-1][name] = _scalar(first) if value else members
        for other in others:
            other_name, _, other_value = other.partition(": ")
            rows[-1][other_name] = _scalar(other_value)
    return rows


def data_in(result: str) -> Json:
    """The object or array that a result spells. Prose gives an empty array."""
    if len(result) > LONGEST_RESULT:
        return []
    text, data = unwrapped(result)
    if data is not None:
        return data
    rows = _rows(text)
    return rows[0] if len(rows) == 1 else rows


def shows_success(result: str) -> bool:
    """Whether a result surely tells of no failure. Of a call in an earlier trace, its text is all that is known."""
    if failure_in(result):
        return False
    return len(result) > _SHORT_ANSWER or _DOUBT.search(_KEY.sub("", result)) is None


def offers_nothing(result: str) -> bool:
    """Whether a result is like `{"slots": []}`, `{"available": false}` or "No tables left"."""
    return len(result) <= _SHORT_ANSWER and _NOTHING.search(result) is not None
