"""Notice spans and log records that look like tool calls but were read as none, and count their attribute names."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, Literal

from ..core.calls.counters import CounterKey
from .otlp.decoding import Signal
from .readers.record import Record
from .readers.registry import convention_of

FOLDED = "(folded)"
MOST_NAMES = 60  # that one process counts for a service
_MOST_SERVICES = 200  # whose names one process counts
_LONGEST_NAME = 100  # characters

Sign = Literal["tool", "content", "call_id", "any_content", "kind", "plumbing"]

_CONTENT = "args|arguments?|kwargs|inputs?|params|parameters|results?|outputs?|response|payload"
# What an attribute's name can show. These are matched against its words, in lower case and joined by spaces.
_SIGNS: dict[Sign, re.Pattern[str]] = {
    "tool": re.compile(r"(?<!build )\b(?:tool(?: call| use)?(?: function)? ?name|function call name)$|^tool$"),
    "content": re.compile(rf"\b(?:tool(?: call| use)?(?: function)?|function(?: call)?) (?:{_CONTENT})\b"),
    "call_id": re.compile(r"\btool (?:call|use) id$"),
    "any_content": re.compile(rf"\b(?:{_CONTENT})(?: value| json)?$"),
    "kind": re.compile(r"\b(?:kind|type|operation|operation name|op|event name)$"),
    "plumbing": re.compile(r"^(?:http|url|db|rpc|messaging|faas|cicd)\b"),
}
_FUNCTION_NAME = re.compile(r"^(?!code |aws |faas )(?:\w+ )*function name$")
# The name of a span or an event, or the value of an attribute that gives its kind.
_SAYS_TOOL_CALL = re.compile(
    r"\b(?:(?:execute|call|invoke|run|use) tool|tool ?(?:call|use|run|exec|execute|execution|invoke|invocation|result)"
    r"|function call)\b|^tool\b|\btool$"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# These programs report each call in an event that is read, and mention it in several others.
_CODING_AGENTS = ("claude_code.", "codex.", "gemini_cli.")

_PLAIN_PART = re.compile(r"[a-z][a-zA-Z_-]{0,39}\d?|\d{1,2}")
# What follows one of these is a key of the user's data, or names somebody.
_HOLDS_DATA = re.compile(
    rf"\b(?:{_CONTENT}|arg|param|metadata|headers?|baggage|properties|tags|labels|data|context|state|extra"
    r"|users?|customers?|accounts?|members?|contacts?|people|person|patients?|tenants?)$"
)
_STOCK_PARTS = frozenset({"id", "name", "value", "type", "mime_type", "json", "status", "status_code", "size"})


def _words(text: str) -> str:
    return " ".join(_WORD.findall(text)).lower()


@lru_cache(maxsize=4096)
def _signs_in(key: str) -> frozenset[Sign]:
    words = _words(key)
    return frozenset(sign for sign, pattern in _SIGNS.items() if pattern.search(words))


@lru_cache(maxsize=4096)
def _says_tool_call(text: str) -> bool:
    return bool(_SAYS_TOOL_CALL.search(_words(text)))


def looks_like_call(signal: Signal, source: Any) -> bool:
    """Whether a span or log record, of which no call was made, seems to report one."""
    title: str = (source.name if signal == "traces" else source.event_name)[:_LONGEST_NAME]
    signs: set[Sign] = set()
    is_titled = _says_tool_call(title)
    for attribute in source.attributes[:]:
        if found := _signs_in(attribute.key[:_LONGEST_NAME]):
            signs |= found
            if "kind" in found and _says_tool_call(attribute.value.string_value[:_LONGEST_NAME]):
                is_titled = True
    if not is_titled and signs.isdisjoint(("tool", "content", "call_id")):
        return False

    record = Record(source)
    titles = [title] if signal == "traces" else [title, record.text("event.name") or "", source.body.string_value]
    if any(each.startswith(_CODING_AGENTS) for each in titles):
        return False
    if "gen_ai.tool.name" in record.attributes and signal == "traces":
        return False  # a reader knows this span, and has set it aside
    names_function = any(_FUNCTION_NAME.search(_words(key[:_LONGEST_NAME])) for key in record.attributes)
    if "content" in signs and ("tool" in signs or names_function):
        return True
    if "plumbing" in signs or convention_of(record) is not None:
        return False  # a request to /tools, or a framework's step around a call
    if "tool" in signs:
        return signal == "traces" or is_titled or not signs.isdisjoint(("call_id", "any_content"))
    if is_titled:
        return names_function or not signs.isdisjoint(("content", "call_id", "any_content"))
    return signs >= {"content", "call_id"}


def folded_name(key: str) -> str:
    """An attribute's name, without the parts that could be somebody's data."""
    parts = key[:_LONGEST_NAME].split(".")
    for index, part in enumerate(parts):
        if not _PLAIN_PART.fullmatch(part):
            break
        if _HOLDS_DATA.search(_words(part)) and not _STOCK_PARTS.issuperset(parts[index + 1 :]):
            return ".".join([*parts[: index + 1], FOLDED])
    else:
        return ".".join("N" if part.isdigit() else part for part in parts) if len(key) <= _LONGEST_NAME else FOLDED
    # The parts before an odd one may belong to it, as in ann.lee@example.com.
    return FOLDED


class UnreadCalls:
    """Turns the records that look like calls into counts. One for each process; its threads share it."""

    def __init__(self, mask: Callable[[str], str]) -> None:
        self._mask = mask
        self._names: dict[str, set[str]] = {}  # by service
        self._lock = threading.Lock()

    def counts(self, signal: Signal, service: str, records: Iterable[Any]) -> Iterator[CounterKey]:
        """A key for each record that looks like a call, and one for each of its attribute names."""
        # Nearly all spans are of a few ordinary sorts, so one of each sort is looked at. Logs have no such names.
        ordinary: set[tuple[str, int]] = set()
        for record in records:
            sort = (record.name, len(record.attributes)) if signal == "traces" else None
            if sort in ordinary:
                continue
            if looks_like_call(signal, record):
                yield "unread", (service, "")
                for name in self._admitted_names(service, record):
                    yield "unread", (service, name)
            elif sort:
                ordinary.add(sort)

    def _admitted_names(self, service: str, record: Any) -> set[str]:
        keys = [attribute.key for attribute in record.attributes[:MOST_NAMES] if attribute.key]
        with self._lock:
            if service not in self._names and len(self._names) >= _MOST_SERVICES:
                return set()
            known = self._names.setdefault(service, set())
            names = {key if key in known else self._safe_name(key) for key in keys}
            known.update(sorted(names - known)[: MOST_NAMES - len(known)])
            return names & known

    def _safe_name(self, key: str) -> str:
        name = folded_name(key)
        return name if self._mask(name) == name else FOLDED
