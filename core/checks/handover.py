"""What two calls in a row have in common: values carried over, results used, and the words said around them."""

import re
from bisect import bisect_left
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from ..model import Call, Definition, Trace
from .schema_paths import leaves
from .similarity import Purpose, named_only, purpose_of
from .validation import declared_paths
from .words import content_words

_MOST_VALUES = 30
_LONGEST_VALUE = 300
_LONGEST_RESULT = 20_000
_LONGEST_SAID = 2000
_SHORT_RESULT = 400

_IDENTIFIER = re.compile(r"(?:(?:^|[_.])id|Id|ID|[pP]ath|[nN]umber)s?(?:\[\])?$")
_NOTHING = re.compile(
    r"""\W*(?:none|null)?\W*$|\W*(?:no|0|zero) (?:\w+ ){0,4}(?:found|results?|match\w*|returned|available)\b"""
    r"|\W*(?:nothing (?:was )?(?:found|match)|found (?:no|0) |(?:未|没有)找到)"
)
_EMPTY_PART = re.compile(
    r"""(?:\[\]|\{\}|(?:data|result)["']: ?(?:null|none)|found["']: ?false|(?:count|total)["']: ?0\b)"""
)
_FULL_PART = re.compile(r"""\[\s*[^\]\s]""")
_EMPTY_KEY = re.compile(r"""(?<![\w])["'](?!error|warning)\w+["']: ?(?:\[\]|\{\}|null|none|false|0\b)""")
_FILLED_KEY = re.compile(r"""["'](\w+)["']: ?(?:["'][^"']|[1-9])""")
_ENVELOPE = re.compile(r"status|message|query|q$|page|limit|offset|took|time|code|request|cursor|type|object|size")


def is_identifier(parameter: str) -> bool:
    return bool(_IDENTIFIER.search(parameter))


class Sent(NamedTuple):
    parameter: str
    text: str  # in lower case
    shown: str


class Carried(NamedTuple):
    before: Sent
    after: Sent

    @property
    def whole(self) -> bool:
        return self.before.text == self.after.text


class Attempt:
    """A call, with what the retry check reads from it worked out once, when first asked for."""

    def __init__(self, call: Call) -> None:
        self.call = call
        self.definition: Definition = call.evidence.definition or named_only(call.tool[:200])
        self.purpose: Purpose = purpose_of(self.definition)

    @cached_property
    def result(self) -> str:
        return (self.call.evidence.answer or self.call.evidence.result or "")[:_LONGEST_RESULT].lower()

    @cached_property
    def is_empty(self) -> bool:
        """The tool was asked for something, and had nothing."""
        evidence = self.call.evidence
        text = evidence.answer if evidence.answer is not None else evidence.result
        if text is None or len(text) > _SHORT_RESULT or self.purpose.reads is False:
            return False
        text = self.result.replace('\\"', '"')
        if text.startswith(('{"content"', "{'content'")):  # MCP
            text = re.sub(r"""^.*?["']text["']: ?["']|["']\}\].*$""", "", text, flags=re.DOTALL)
        if _NOTHING.match(text):
            return bool(self.purpose.reads) or "[" in text or len(text) > len("null")
        if not text.startswith("{") or not _EMPTY_PART.search(text) or _FULL_PART.search(text):
            return False
        echoed = {sent.parameter.lower() for sent in self.values}
        filled = (key for key in _FILLED_KEY.findall(text) if key not in echoed and not _ENVELOPE.search(key))
        return bool(_EMPTY_KEY.search(text)) and next(filled, None) is None

    @cached_property
    def values(self) -> list[Sent]:
        """The values that could tell one goal from another: no flags, options, small numbers or defaults."""
        declared = declared_paths(self.definition)
        return [
            Sent(path, text.lower(), text)
            for path, value in islice(leaves(self.call.evidence.arguments), _MOST_VALUES)
            if (isinstance(value, str) or (type(value) in (int, float) and (abs(value) > 100 or is_identifier(path))))
            and value != (schema := declared.get(path, {})).get("default")
            and "enum" not in schema
            and (text := str(value)[:_LONGEST_VALUE].strip())
        ]

    @cached_property
    def words(self) -> frozenset[str]:
        return content_words(" ".join(sent.text for sent in self.values))


def steps_of(trace: Trace) -> list[list[Call]]:
    """The calls, grouped as the model made them together."""
    steps: list[list[Call]] = []
    for call in trace.calls:
        if steps and steps[-1][0].step == call.step:
            steps[-1].append(call)
        else:
            steps.append([call])
    return steps


def carried_value(first: Attempt, second: Attempt) -> Carried | None:
    """A value of the first call that the second repeats, whole if possible, or else half of its words."""
    repeated = {sent.text: sent for sent in second.values}
    if whole := [Carried(sent, repeated[sent.text]) for sent in first.values if sent.text in repeated]:
        return max(whole, key=lambda carried: len(carried.before.text))
    if first.words.isdisjoint(second.words):
        return None
    later = [(sent, content_words(sent.text)) for sent in second.values]
    for before in first.values:
        words = content_words(before.text)
        for after, others in later:
            numbers = sum(word.isdigit() for word in words | others)  # two dates share a year; two ids, their number
            shared = [word for word in words & others if not word.isdigit() or (numbers == 1 and len(word) > 2)]
            if shared and len(shared) * 2 >= min(len(words), len(others)) and "@" not in after.text:
                return Carried(before, after)
    return None


def uses_result(first: Attempt, second: Attempt, request: str) -> bool:
    """The second call holds a value that only the first call's result can have given it."""
    own = " ".join(sent.text for sent in first.values)
    return any(
        sent.text in first.result and sent.text not in own and sent.text not in request for sent in second.values
    )


class Talk:
    """The words around the calls of a trace."""

    def __init__(self, trace: Trace) -> None:
        self.messages = trace.messages
        self.user_turns = [at for at, message in enumerate(trace.messages) if message.role == "user"]
        self._words: dict[int, frozenset[str]] = {}

    def turn_of(self, call: Call) -> int:
        return bisect_left(self.user_turns, call.position)

    def request(self, call: Call) -> str:
        turn = self.turn_of(call)
        return self.messages[self.user_turns[turn - 1]].text[:_LONGEST_SAID].lower() if turn else ""

    def request_words(self, call: Call) -> frozenset[str]:
        if (turn := self.turn_of(call)) not in self._words:
            self._words[turn] = content_words(self.request(call))
        return self._words[turn]

    def remark(self, first: Call, second: Call) -> str:
        """What the assistant said on seeing the first call's result."""
        between = self.messages[max(first.position, second.position - 20) : second.position]
        return " ".join(message.text[:_SHORT_RESULT] for message in between if message.role == "assistant").lower()
