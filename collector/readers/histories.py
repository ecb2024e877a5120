"""Read lists of messages, each of which may repeat most of an earlier one."""

from collections import deque
from collections.abc import Callable
from functools import lru_cache
from itertools import chain, repeat
from typing import Any, TypeVar

import msgspec

from ...core.jsontext import Json, parse
from ...core.model import Role
from ..facts import Line
from ..shapes.messages import read_messages
from .any_value import plain

Sender = TypeVar("Sender", bound=str)

_REMEMBERED_MESSAGES = 4096
_REMEMBERED_LISTS = 8  # conversations whose spans may alternate in one request
_SHORTEST_REMEMBERED = 2000  # characters; a shorter list is split in less time than it is looked for

_split_list = msgspec.json.Decoder(list[msgspec.Raw]).decode


def _lines_of(message: bytes, role: Role) -> list[Line]:
    return read_messages(parse(message.decode()), role)


def _split(text: str) -> list[bytes]:
    return list(map(bytes, _split_list(text)))


class HistoryReader:
    """One for each request. It holds unmasked text, so drop it soon."""

    def __init__(self) -> None:
        self._lines_of = lru_cache(maxsize=_REMEMBERED_MESSAGES)(_lines_of)
        # Each list's text as it would begin a longer one, with its messages. The newest is first.
        self._earlier: deque[tuple[str, list[bytes]]] = deque(maxlen=_REMEMBERED_LISTS)
        self._structured: dict[tuple[object, str, bytes], list[Line]] = {}

    def split(self, text: str) -> list[bytes]:
        """The JSON of each message in a list. Raises ValueError if it is no whole list. Do not change the result."""
        if len(text) < _SHORTEST_REMEMBERED:
            return _split(text)
        messages = self._continued(text) or _split(text)
        if messages and text.endswith("]"):
            self._earlier.appendleft((text[:-1] + ",", messages))
        return messages

    def _continued(self, text: str) -> list[bytes] | None:
        """The messages of a list that goes on from an earlier one, which it then replaces."""
        for index, (opening, messages) in enumerate(self._earlier):
            if text.startswith(opening) and (further := _split("[" + text[len(opening) :])):
                del self._earlier[index]
                return messages + further
        return None

    def lines(self, messages: list[bytes], role: Role) -> list[Line]:
        """The lines of these messages, in which bare text is said by `role`."""
        return list(chain.from_iterable(map(self._lines_of, messages, repeat(role))))

    def structured(self, message: Any, read: Callable[[Json, Sender], list[Line]], sender: Sender) -> list[Line]:
        """The lines that `read` finds in a message that is an OTLP value, and not JSON. Do not change the result."""
        key = read, sender, message.SerializeToString()  # many times as quick as converting it
        if (lines := self._structured.get(key)) is None:
            if len(self._structured) >= _REMEMBERED_MESSAGES:
                self._structured.clear()
            lines = self._structured[key] = read(plain(message), sender)
        return lines
