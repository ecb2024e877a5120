"""The older GenAI form, with one event for each message: on a span, or as a log record."""

from collections.abc import Callable

from ...core.jsontext import Json, parse_or_text
from ..facts import Line
from ..shapes.messages import read_messages
from ..shapes.parts import string
from ..shapes.refusals import dropped_calls
from ..shapes.written_calls import with_written_reply
from .any_value import plain_attributes
from .record import Record

REPLY_EVENT = "gen_ai.choice"
HISTORY_EVENTS = {f"gen_ai.{role}.message": role for role in ("system", "developer", "user", "assistant", "tool")}
# These carry attributes that a span could have had itself.
DETAIL_EVENTS = frozenset(
    {"gen_ai.client.inference.operation.details", "gen_ai.content.prompt", "gen_ai.content.completion"}
)


def event_lines(name: str, body: Json) -> list[Line]:
    """The lines of one message's event. Of a reply's alternatives only the first is read."""
    body = body if isinstance(body, dict) else {"content": body}
    if name != REPLY_EVENT:
        return read_messages({**body, "role": HISTORY_EVENTS[name]})
    if body.get("index"):
        return []
    if dropped := dropped_calls(body):
        return dropped
    message = body.get("message", body.get("content"))
    if not isinstance(message, dict):
        message = {"content": message}
    reply = read_messages({"tool_calls": body.get("tool_calls"), **message, "role": "assistant"})
    return with_written_reply(reply, [])


def _event_body(attributes: dict[str, Json]) -> Json:
    """Attributes cannot nest, so a span event has its structure as JSON text."""
    if isinstance(whole := attributes.get("gen_ai.event.content"), str):
        return parse_or_text(whole)
    for key in ("content", "message", "tool_calls"):
        if string(attributes.get(key)).startswith('[{"' if key == "content" else ("[", "{")):
            attributes[key] = parse_or_text(attributes[key])
    return attributes


def span_events(*, reply: bool) -> Callable[[Record], list[Line] | None]:
    def read(record: Record) -> list[Line] | None:
        if not record.source.events:
            return None
        return [
            line
            for event in record.source.events[:]
            if (event.name == REPLY_EVENT if reply else event.name in HISTORY_EVENTS)
            for line in event_lines(event.name, _event_body(plain_attributes(event.attributes)))
        ] or None

    return read


def event_text(name: str, key: str) -> Callable[[Record], str | None]:
    def read(record: Record) -> str | None:
        event = next((event for event in record.source.events if event.name == name), None)
        return event and Record(event).text(key)

    return read
