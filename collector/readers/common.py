"""What the readers of model requests, tool spans and scopes share."""

import math
import re
from collections.abc import Callable

from ..facts import Labels, Line, Tools
from .convention import Convention
from .record import Record
from .sources import LONGEST_HISTORY, find_definitions, find_lines

ERROR_STATUS = 2  # OTLP's STATUS_CODE_ERROR
_WINDOW_STRIDE = 50  # the window moves in strides, so that successive requests still share a prefix
_TRACEBACK = re.compile(r"\s*Traceback \(most recent call last\)")

# Stores a service's definitions, given as JSON texts, and says how a fact refers to them.
Catalogue = Callable[[str, tuple[str, ...], bool], Tools | None]
# The fields that every fact begins with: its span, its parent, its start, its end and its labels.
Where = tuple[str, str, int, int, Labels]


def offered_tools(record: Record, convention: Convention, labels: Labels, catalogue: Catalogue) -> Tools | None:
    """The tools on offer. Afterwards `record.cut` says whether their attribute was cut."""
    record.cut = False
    texts = find_definitions(record, convention.tools)
    whole = not (record.cut or record.source.dropped_attributes_count)
    return catalogue(labels.service, texts, whole) if texts else None


def drop_middle(history: list[Line]) -> None:
    """Shorten a long history to its opening and its latest lines."""
    opening = next((index + 1 for index, line in enumerate(history[:_WINDOW_STRIDE]) if line.role == "user"), 0)
    strides = math.ceil((len(history) - LONGEST_HISTORY) / _WINDOW_STRIDE)
    del history[opening : opening + strides * _WINDOW_STRIDE]


def task_of(record: Record, convention: Convention) -> list[Line]:
    """For traces that have tool spans but no model requests."""
    return [line for line in find_lines(record, convention.task, "user") if line.role == "user"][-_WINDOW_STRIDE:]


def exception_of(record: Record) -> tuple[str, str]:
    """The text and the class of the span's exception, or else its status message."""
    event = next((Record(event) for event in record.source.events if event.name == "exception"), None)
    text = (event and event.text("exception.message")) or record.source.status.message
    return _TRACEBACK.split(text, 1)[0] or text, (event and event.text("exception.type")) or ""
