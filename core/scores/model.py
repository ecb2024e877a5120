"""A score, what it may hold, and which direction is good."""

import math
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from ..errors import UserError
from ..jsontext import storable

ScoreValue = bool | int | float | str
GoodDirection = Literal["higher", "lower", "neither"]
Operator = Literal["=", "<", "<=", ">", ">="]

MOST_NAMES = 200
LONGEST_NAME = 64
LONGEST_LABEL = 32
_LONGEST_ID = 200  # the collector stores no more of one
_LARGEST_NUMBER = 1e15  # whole numbers up to here are exact as doubles

_NAME = re.compile(rf"\w[\w .:/()\[\]%+#?@-]{{0,{LONGEST_NAME - 1}}}")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?")
_LABEL = re.compile(r"[^\W\d_]+(?:_[^\W\d_]+){0,2}")
_TRACE_ID = re.compile(r"[0-9a-f]{32}")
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

_GOOD_WORD = re.compile(
    r"success(ful)?|succeeded|pass(ed)?|(re)?solved|resolution|complet(ed|ion)|correct(ness)?|accura(te|cy)|reward|"
    r"thumbs?|feedback|rating|stars|csat|nps|satisf(ied|action)|helpful(ness)?|quality|relevan(t|ce)|liked?|upvoted?"
)
_BAD_WORD = re.compile(
    r"escalat(ed|ions?|e)|hand(off|over)|fail(ed|ures?)?|errors?|abandon(ed|ment)?|churn(ed)?|complaints?|down|"
    r"downvoted?|disliked?|frustrat(ed|ion)|hallucinat(ed|ions?)|toxic(ity)?|unresolved|incorrect|negative|bad"
)
# With one of these, "resolution_time" or "not_escalated" no longer means what its other word does.
_UNSURE_WORD = re.compile(
    r"no|not|non|never|without|free|avoided|handled|handling|recovery|low|poor|"
    r"time|seconds|minutes|ms|latency|duration|tokens|cost|count|length|turns|steps"
)


@dataclass(frozen=True)
class Score:
    """With a trace id it is that trace's, and otherwise the conversation's. `checked_score` makes one from input."""

    name: str
    value: ScoreValue
    trace_id: str | None = None
    conversation: str | None = None
    time: datetime | None = None  # when it was given; now, if that is not known
    implied: bool = False  # it was given to one trace, and stands in for the conversation's other traces

    @property
    def subject(self) -> str:
        return f"trace:{self.trace_id}" if self.trace_id else f"conversation:{self.conversation}"


@dataclass(frozen=True)
class ScoreName:
    name: str
    count: int
    good: GoodDirection
    guessed: bool  # no admin has chosen `good`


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


def _checked_trace_id(trace_id: object) -> str:
    digits = trace_id.replace("-", "").lower() if isinstance(trace_id, str) else ""
    if not _TRACE_ID.fullmatch(digits):
        raise UserError("trace_id should be 32 hexadecimal digits")
    return digits


def _checked_conversation(conversation: object) -> str:
    if isinstance(conversation, bool) or not isinstance(conversation, str | int):
        raise UserError("conversation should be a conversation's id, as text")
    return storable(str(conversation)[:_LONGEST_ID])


def checked_score(
    name: object, value: object, *, trace_id: object = None, conversation: object = None, time: datetime | None = None
) -> Score:
    """A score from input of any type. Raises `UserError` with the cause."""
    trace = None if trace_id in (None, "") else _checked_trace_id(trace_id)
    session = None if conversation in (None, "") else _checked_conversation(conversation)
    if not trace and not session:
        raise UserError("a score needs a conversation or a trace_id")
    return Score(checked_name(name), checked_value(value), trace, session, time)


def number_of(value: ScoreValue) -> float | None:
    """The value as a number, or None for a label that has no known order."""
    if not isinstance(value, str):
        return float(value)
    if value in _ONES:
        return 1.0
    return 0.0 if value in _ZEROS else None


def guess_direction(name: str) -> GoodDirection:
    """Which direction is good, where the name leaves no doubt."""
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    if any(_UNSURE_WORD.fullmatch(word) for word in words):
        return "neither"
    if any(_BAD_WORD.fullmatch(word) for word in words):
        return "lower"
    return "higher" if any(_GOOD_WORD.fullmatch(word) for word in words) else "neither"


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
