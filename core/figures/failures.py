"""What a tool's latest failures have in common: the shapes of the offending values, and the messages."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import get_args

from sqlalchemy import Connection

from ..calls.rollup_tables import call_counts
from ..calls.tally import tally
from ..filters import Filter
from ..model import UNDECLARED, Failure
from .history import FailedCall, latest_failures

SAMPLE_SIZE = 1000
_MOST_EXAMPLES = 6
_MOST_GROUPS = 50
_RUN = re.compile(r"\d+|[^\W\d_]+")
_STRING_VALUE = re.compile(r'"((?:[^"\\]|\\.)*)"(\s*:)?')
_KINDS = {"{": "an object", "[": "a list", "t": "a boolean", "f": "a boolean", "n": "null"}


@dataclass
class Example:
    value: str | None  # JSON text, cut short; null where the parameter was missing
    calls: int
    call: str  # the id of the newest


@dataclass
class Shape:
    parameter: str
    rule: str
    shape: str
    calls: int
    examples: list[Example]


@dataclass
class MessageGroup:
    """Failures whose messages differ only in the values that they quote, and what the model did next."""

    message: str
    calls: int
    fixed: int
    gave_up: int
    looped: int
    mean_attempts: float | None  # among those that were fixed
    call: str


@dataclass
class InventedName:
    name: str
    suggestion: str | None
    calls: int
    call: str


@dataclass
class Failures:
    sampled: int  # how many of the newest failures were read
    complete: bool  # that was all of them
    shapes: list[Shape]
    messages: list[MessageGroup]
    invented_names: list[InventedName]


def _run_shape(run: re.Match[str]) -> str:
    text = run[0]
    if text.isdecimal():
        return "#" * min(12, max(2, len(text)))  # 3/4 and 12/11 are one shape
    return "ABC" if text.isupper() else "Abc" if text[0].isupper() else "abc"


def shape_of(value: str | None) -> str:
    """A value, as JSON text, without its particulars: "03/04" and "12/11" are both "##/##"."""
    if not value:
        return "missing"
    if value[0] == '"':
        return re.sub(r"(?i)abc(?:[ ,.'’]+abc){2,}", "abc abc …", _RUN.sub(_run_shape, value))[:60]
    if value[0] in "-0123456789":
        return "a negative number" if value[0] == "-" else "a decimal" if "." in value else "a whole number"
    return _KINDS.get(value[0], "other")


def _shapes(failures: Sequence[FailedCall], where: Filter) -> list[Shape]:
    groups: dict[tuple[str, str, str], dict[str | None, list[str]]] = defaultdict(lambda: defaultdict(list))
    for call in failures:
        found = {}
        for error in call.errors:
            parameter = error.parameter if error.declared else UNDECLARED
            if where.parameter in (None, parameter) and where.rule in (None, error.rule):
                value = error.value if error.declared else f'"{error.parameter}"'  # the invented name is the news
                if value is not None or error.rule == "required":
                    found.setdefault((parameter, error.rule, shape_of(value)), value)
        for key, value in found.items():
            groups[key][value].append(call.id)
    shapes = []
    for key, values in groups.items():
        examples = sorted(
            (Example(value, len(ids), ids[0]) for value, ids in values.items()), key=lambda one: -one.calls
        )
        shapes.append(Shape(*key, sum(one.calls for one in examples), examples[:_MOST_EXAMPLES]))
    return sorted(shapes, key=lambda shape: -shape.calls)[:_MOST_GROUPS]


def gist_of(message: str) -> str:
    """The sentences in a message that is JSON, which may have been cut short. Any other message is its own gist."""
    if not message.startswith(("{", '["', "[{")):
        return message
    sentences = [text for text, is_key in _STRING_VALUE.findall(message) if " " in text and not is_key]
    return " · ".join(re.sub(r'\\(["\\/])', r"\1", text) for text in sentences) or message


def _without_values(message: str, call: FailedCall) -> str:
    quoted = [text for text, is_key in _STRING_VALUE.findall(call.arguments) if len(text) > 2 and not is_key]
    for text in sorted(quoted, key=len, reverse=True):
        message = message.replace(text, "…")
    return " ".join(gist_of(message).split())


def _messages(failures: Sequence[FailedCall]) -> list[MessageGroup]:
    groups: dict[str, tuple[str, list[FailedCall]]] = {}
    for call in failures:
        if call.message:
            message = _without_values(call.message, call)
            groups.setdefault(re.sub(r"\w*\d[\w.-]*", "#", message), (message, []))[1].append(call)
    found = []
    for message, calls in sorted(groups.values(), key=lambda group: -len(group[1]))[:_MOST_GROUPS]:
        ends = Counter(call.recovery for call in calls)
        attempts = [call.attempts for call in calls if call.recovery == "fixed" and call.attempts]
        mean = fmean(attempts) if attempts else None
        found.append(
            MessageGroup(message, len(calls), ends["fixed"], ends["gave_up"], ends["looped"], mean, calls[0].id)
        )
    return found


def _invented_names(failures: Sequence[FailedCall]) -> list[InventedName]:
    names: dict[str, InventedName] = {}
    for call in failures:
        if call.outcome == "unknown_tool":
            names.setdefault(call.tool, InventedName(call.tool, call.suggestion, 0, call.id)).calls += 1
    return sorted(names.values(), key=lambda name: -name.calls)[:_MOST_GROUPS]


def failures_of(connection: Connection, where: Filter) -> Failures:
    """This is content, apart from the invented names."""
    failures = latest_failures(connection, where, SAMPLE_SIZE + 1)
    sample = failures[:SAMPLE_SIZE]
    return Failures(
        len(sample), len(failures) <= SAMPLE_SIZE, _shapes(sample, where), _messages(sample), _invented_names(sample)
    )


def errors_by_kind(connection: Connection, where: Filter) -> dict[Failure, int]:
    """Failures other than invalid arguments: timeouts, rate limits and so on."""
    counts = tally(connection, call_counts, where, measures=[f"failure_{kind}" for kind in get_args(Failure)])[0]
    return {kind: counts[f"failure_{kind}"] for kind in get_args(Failure) if counts[f"failure_{kind}"]}
