"""What LangChain leaves in the spans of every instrumentation."""

import re
from collections.abc import Callable

from ...core.jsontext import Json, parse_or_text
from ..facts import Line
from ..shapes.messages import read_messages
from ..shapes.parts import listed_call
from .record import Record

MALFORMED_CALL = re.compile(r'"invalid_tool_calls": ?\[ ?\{')
_CALL_ID = re.compile(r'"lc_tool_call_id": ?"([^"\\]+)"')
_AGENT = re.compile(r'"lc_agent_name": ?"([^"\\]+)"')
_SESSION = re.compile(r'"(?:thread|session|conversation)_id": ?"([^"\\]+)"')


def _in_metadata(pattern: re.Pattern[str], record: Record) -> str | None:
    found = pattern.search(record.text("metadata") or "")
    return found and found[1]


def metadata_call_id(record: Record) -> str | None:
    return _in_metadata(_CALL_ID, record)


def metadata_session(record: Record) -> str | None:
    return _in_metadata(_SESSION, record)


def metadata_agent(record: Record) -> str | None:
    return _in_metadata(_AGENT, record)


def structured_run(key: str) -> Callable[[Record], list[Line] | None]:
    """A graph's final messages, where it ended by calling the tool that stands for its structured response."""

    def read(record: Record) -> list[Line] | None:
        return read_messages(record.json(key)) if '"structured_response"' in (record.text(key) or "") else None

    return read


def malformed_calls(state: str) -> list[Line]:
    """Calls whose arguments did not parse, anywhere in a graph's state."""
    if not MALFORMED_CALL.search(state):
        return []
    found: list[Line] = []
    pending: list[Json] = [parse_or_text(state)]
    for value in pending:
        if isinstance(value, dict):
            if isinstance(calls := value.get("invalid_tool_calls"), list):
                found += (listed_call(call) for call in calls if isinstance(call, dict))
            pending += value.values()
        elif isinstance(value, list):
            pending += value
    return found
