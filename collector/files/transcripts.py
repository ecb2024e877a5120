"""A chat transcript as a trace with one fact."""

from hashlib import blake2b

import msgspec

from ...core.jsontext import Json, dump, parse_or_text
from ...core.settings import Settings
from ..bundles import Bundle
from ..clocks import EARLIEST, stored_time
from ..facts import Labels, Transcript
from ..readers.reading import Catalogue
from ..scrubbing import name
from ..shapes.messages import ROLES, read_messages
from ..shapes.parts import Object, string
from .times import read_time

_LABELS = ("environment", "release", "user", "agent", "model")


def _lines_of(document: Object) -> list[Json]:
    """OpenAI's Responses form keeps a conversation in `input` and `output`."""
    if "messages" not in document and document.keys() & {"input", "output"}:
        return [document.get("input"), document.get("output")]
    messages = document.get("messages")
    messages = parse_or_text(messages) if isinstance(messages, str) else messages
    if not isinstance(messages, list):
        hint = (
            "this is one message; put a conversation's in a list under" if "role" in document else "there is no list of"
        )
        raise ValueError(f'{hint} "messages"')
    return [_with_known_role(message, number) for number, message in enumerate(messages, 1)]


def _with_known_role(message: Json, number: int) -> Json:
    """A message that was passed over would make the values that it gave look invented."""
    if not isinstance(message, dict) or "role" not in message or (role := string(message["role"])) in ROLES:
        return message
    if (plain := role.strip().lower()) not in ROLES:
        raise ValueError(f"message {number} has the role {role[:40]!r}; use system, user, assistant or tool")
    return message | {"role": plain}


def read_transcript(document: Json, service: str, settings: Settings, catalogue: Catalogue) -> tuple[str, Bundle]:
    """The trace's id and its facts. Raises ValueError with the cause."""
    if not isinstance(document, dict):
        raise ValueError('expected an object with "messages"')
    messages = _lines_of(document)
    lines = read_messages(messages)
    if messages and not lines:
        raise ValueError('no message has a known "role" and content')
    lines[:0] = read_messages(document.get("system") or document.get("instructions"), "system")
    time = read_time(document.get("time"), settings.time_zone, settings.date_order_of(service))
    labels = {label: name(string(document.get(label))) for label in _LABELS}
    conversation = name(string(document.get("id")))
    offered = document.get("tools") or document.get("functions")
    tools = catalogue(service, (offered if isinstance(offered, str) else dump(offered),), True) if offered else None
    kept_time = stored_time(time) if time >= EARLIEST else time  # a date that is written out may well be old
    fact = Transcript("", "", kept_time, kept_time, Labels(service, conversation=conversation, **labels), tools, lines)
    # A conversation that has grown since it was last imported is the same trace, and only its new calls are added.
    opening = [line for line in lines if line.role == "user"][:1] if conversation else lines
    fact.span = _digest(lines)
    return _digest([fact.labels, time, opening]), Bundle("", True, [fact])


def _digest(value: object) -> str:
    return blake2b(msgspec.msgpack.encode(value), digest_size=16).hexdigest()
