"""A span or log record, whose attributes are decoded only when they are asked for."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import pydantic_core

from ...core.jsontext import Json, dump, parse
from ...core.model import Role
from ..facts import Line
from ..shapes.messages import read_messages
from .any_value import plain
from .histories import HistoryReader

_SHORTEST_LIMIT = 16  # nobody limits attributes to fewer characters
_LONG_TEXT = 30_000  # characters; a shorter history is parsed whole
_OPENING = 2  # messages kept from the start of a long history: the system prompt and the task


class Record:
    __slots__ = ("_histories", "attributes", "choice_starts", "cut", "parsed", "quoted", "shortened", "source")

    def __init__(self, source: Any, histories: HistoryReader | None = None) -> None:
        self.source = source
        self._histories = histories
        # Most are never read, and reaching a value costs as much as reaching its key.
        self.attributes: dict[str, Any] = {attribute.key: attribute for attribute in source.attributes[:]}
        self.parsed: dict[str, Json] = {}
        self.cut = False  # an attribute that was read turned out to be cut short
        self.shortened = False  # the middle of a long history was passed over
        self.choice_starts: tuple[int, ...] = ()  # as in `Exchange`, for the reply that was read
        self.quoted = False  # strings are JSON-encoded

    def text(self, key: str) -> str | None:
        """The attribute as text, with a structured one as JSON."""
        if (attribute := self.attributes.get(key)) is None:
            return None
        if not (text := (value := attribute.value).string_value):
            structured = plain(value)
            return structured if structured is None or isinstance(structured, str) else dump(structured)
        if self.quoted and text[0] == '"':
            with suppress(ValueError):
                return parse(text)
        return text

    def json(self, key: str) -> Json:
        """The attribute, parsed if it is JSON text. One that was cut short is read as far as it goes."""
        if key not in self.parsed:
            if (attribute := self.attributes.get(key)) is None:
                return None
            text = (value := attribute.value).string_value
            self.parsed[key] = self._parse(text) if text else plain(value)
        return self.parsed[key]

    def messages(self, key: str, role: Role, most: int) -> list[Line]:
        """The lines of an attribute's messages. Of a long list, only the opening and at least the last `most`."""
        value = self.attributes[key].value
        histories = self._histories or HistoryReader()
        if not (text := value.string_value) and value.WhichOneof("value") == "array_value":
            messages = value.array_value.values[:]
            return [line for message in messages for line in histories.structured(message, read_messages, role)]
        if text.startswith("["):
            with suppress(ValueError, RecursionError):  # it may have been cut short
                messages = histories.split(text)
                return histories.lines(self._latest(messages, most) if len(text) > _LONG_TEXT else messages, role)
        was_parsed = key in self.parsed
        lines = read_messages(self.json(key), role)
        if self.cut and not was_parsed:
            del self.parsed[key]  # so that whoever reads the tools in it learns of the cut too
        return lines

    def _latest(self, messages: list[bytes], most: int) -> list[bytes]:
        """The messages without the middle of a long list."""
        surplus = (len(messages) - most - _OPENING) // most * most
        if surplus <= 0:
            return messages
        self.shortened = True
        return messages[:_OPENING] + messages[_OPENING + surplus :]

    def _parse(self, text: str) -> Json:
        if text[0] not in "{[" and not (self.quoted and text[0] == '"'):
            return None if text == "__REDACTED__" else text
        try:
            return parse(text)
        except ValueError:
            if not self.may_be_cut(text):
                return text
        self.cut = True
        with suppress(ValueError):
            return pydantic_core.from_json(text, allow_partial=True)
        return None

    def may_be_cut(self, text: str) -> bool:
        """A length limit cuts without a marker, but then no attribute is longer."""
        longest = max(len(attribute.value.string_value) for attribute in self.attributes.values())
        return len(text) == longest >= _SHORTEST_LIMIT

    def is_cut_json(self, text: str) -> bool:
        if not text.startswith(("{", "[")):
            return False
        try:
            parse(text)
        except ValueError:
            return self.may_be_cut(text)
        return False

    def adopt(self, attributes: Iterable[Any]) -> None:
        """Read an event's attributes as if they were the span's own."""
        for attribute in attributes:
            self.attributes.setdefault(attribute.key, attribute)
