"""Whose call it was: service, session, user, agent and model."""

from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from ..facts import CONNECTION_MARK, Labels
from ..scrubbing import name
from .convention import Label
from .langchain import metadata_agent, metadata_session
from .record import Record
from .registry import CONVENTIONS

_FIRST_MCP_WITHOUT_SESSIONS = "2026-07-28"  # from then on, servers make up a session id for every call
_PROCESS_KEYS = ("service.instance.id", "host.name", "process.pid")

# Where two keys give the same label, the standard one wins.
_LABEL_OF: dict[str, Label] = {
    key: label for convention in reversed(CONVENTIONS) for label, keys in convention.labels.items() for key in keys
}
_KEYS = frozenset(_LABEL_OF)


def _found(record: Record) -> dict[str, str]:
    """The labels that the record's attributes give."""
    found: dict[str, str] = {}
    keys = _KEYS.intersection(record.attributes)
    for key in _in_order(keys) if len(keys) > 1 else keys:
        if (label := _LABEL_OF[key]) not in found and (text := record.text(key)):
            found[label] = name(text)
    return found


@lru_cache(maxsize=1024)
def _in_order(keys: frozenset[str]) -> list[str]:
    return [key for key in _LABEL_OF if key in keys]


def resource_labels(resource: Any, service: str | None) -> Labels:
    record = Record(resource)
    return Labels(
        service=name(service or record.text("service.name") or "unknown_service"),
        process=name(" ".join(filter(None, map(record.text, _PROCESS_KEYS)))),
        **_found(record),
    )


def record_labels(record: Record, resource: Labels) -> Labels:
    """The resource's labels, overridden by the record's own."""
    found = _found(record)
    if found.get("conversation", "").startswith("resp_"):  # an OpenAI response's id, which changes at every step
        del found["conversation"]
    if "metadata" in record.attributes:
        for label, find in (("conversation", metadata_session), ("agent", metadata_agent)):
            if label not in found and (text := find(record)):
                found[label] = name(text)
    if "mcp.method.name" in record.attributes:
        lasting = (record.text("mcp.protocol.version") or "") < _FIRST_MCP_WITHOUT_SESSIONS
        connection = (lasting and record.text("mcp.session.id")) or record.text("client.address") or ""
        found["process"] = name(f"{connection}{CONNECTION_MARK}{resource.process}")
    return replace(resource, **found) if found else resource
