"""What a score's name and value may be, and the filter that tests them."""

import math
import re
from typing import Literal, NamedTuple

from .errors import UserError

ScoreValue = bool | int | float | str
Operator = Literal["=", "<", "<=", ">", ">="]

LONGEST_NAME = 64
LONGEST_LABEL = 32
_LARGEST_NUMBER = 1e15  # whole numbers up to here are exact as doubles

_NAME = re.compile(rf"\w[\w .:/()\[\]%+#?@-]{{0,{LONGEST_NAME - 1}}}")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?")
_LABEL = re.compile(r"[^\W\d_]+(?:_[^\W\d_]+){0,2}")
_TEST = re.compile(r"([^<>=]*)(?:(<=|>=|<|>|=)(.*))?", re.DOTALL)

_OTHER_SPELLINGS: dict[str, ScoreValue] = {"true": True, "false": False, "👍": "thumbs_up", "👎": "thumbs_down"}
# Each pair is a label that counts as 1, and one that counts as 0.
_OPPOSITE_LABELS = (
    ("yes", "no"),
    ("pass", "fail"),
    ("passed", "failed"),
    ("success", "failure"),
    ("successful", "unsuccessful"),
    ("up", "down"),
    ("thumbs_up", "thumbs_down"),
    ("like", "dislike"),
    ("good", "bad"),
    ("positive", "negative"),
    ("correct", "incorrect"),
    ("resolved", "unresolved"),
    ("satisfied", "dissatisfied"),
    ("helpful", "unhelpful"),
    ("relevant", "irrelevant"),
    ("escalated", "not_escalated"),
)
_ONES = frozenset(one for one, _ in _OPPOSITE_LABELS)
_ZEROS = frozenset(zero for _, zero in _OPPOSITE_LABELS) | {f"not_{one}" for one in _ONES}


class ScoreTest(NamedTuple):
    """The filter `score`. Without a value, any score of that name passes."""

    name: str
    operator: Operator = "="
    value: ScoreValue | None = None


def checked_name(name: object) -> str:
    if not isinstance(name, str) or not _NAME.fullmatch(name.strip()):
        raise UserError(f"a score needs a name of 1 to {LONGEST_NAME} letters, digits, spaces or signs such as _ - . /")
    return name.strip()


def _text_value(text: str) -> ScoreValue:
    text = text.strip().lower()
    if text in _OTHER_SPELLINGS:
        return _OTHER_SPELLINGS[text]
    if len(text) <= LONGEST_LABEL:
        if _NUMBER.fullmatch(text):
            return checked_value(float(text))
        label = re.sub(r"[ /-]", "_", text)
        if _LABEL.fullmatch(label):
            return label
    raise UserError(f"a score's label has one to three words and at most {LONGEST_LABEL} letters; no free text is kept")


def checked_value(value: object) -> ScoreValue:
    """The value in the one spelling that is stored. An error does not repeat it, since it may be free text."""
    if isinstance(value, bool):
        return value
    if isinstance(value, str):
        return _text_value(value)
    if not isinstance(value, int | float):
        raise UserError("a score needs a value: a number, true or false, or a label such as pass")
    if abs(value) > _LARGEST_NUMBER or math.isnan(value):
        raise UserError(f"a score's number should lie between -{_LARGEST_NUMBER:g} and {_LARGEST_NUMBER:g}")
    return int(value) if value == int(value) else float(value)


def number_of(value: ScoreValue) -> float | None:
    """The value as a number, or None for a label that has no known order."""
    if not isinstance(value, str):
        return float(value)
    if value in _ONES:
        return 1.0
    return 0.0 if value in _ZEROS else None


def read_test(text: str) -> ScoreTest:
    """Read `NAME`, `NAME=VALUE`, or a comparison such as `NAME<0.5`."""
    found = _TEST.fullmatch(text)
    assert found is not None  # every text matches
    name = checked_name(found[1])
    if found[2] is None:
        return ScoreTest(name)
    operators: dict[str, Operator] = {"=": "=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
    test = ScoreTest(name, operators[found[2]], checked_value(found[3]))
    if test.operator != "=" and isinstance(test.value, str):
        raise UserError("score should be NAME, NAME=VALUE, or a comparison with a number such as rating<3")
    return test
