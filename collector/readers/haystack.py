"""Haystack's own tracing: the steps of an agent, and the chat generators of a pipeline."""

from collections.abc import Callable

from ...core.jsontext import dump
from .convention import Convention, Kind, inside
from .record import Record


def _kind(record: Record) -> Kind:
    if "haystack.tool.name" in record.attributes:
        return "tool"
    is_generator = (record.text("haystack.component.type") or "").endswith("ChatGenerator")
    return "model" if is_generator or "haystack.agent.step.llm.input" in record.attributes else "scope"


def _tools_in(key: str) -> Callable[[Record], tuple[str, ...] | None]:
    """Read a request's tools. Each is serialised as its class and its `data`."""
    find = inside(key, "tools")

    def read(record: Record) -> tuple[str, ...] | None:
        tools = find(record)
        if not isinstance(tools, list) or record.cut:
            return None
        return tuple(dump(tool.get("data")) for tool in tools if isinstance(tool, dict))

    return read


def _failure(record: Record) -> str | None:
    return "" if (record.text("haystack.tool.error") or "").lower() == "true" else None


HAYSTACK = Convention(
    markers=("haystack.agent.step.llm.input", "haystack.tool.name", "haystack.component.type"),
    kind=(_kind,),
    history=("haystack.agent.step.llm.input", "haystack.component.input"),
    reply=("haystack.agent.step.llm.output", "haystack.component.output"),
    tools=(_tools_in("haystack.agent.step.llm.input"), _tools_in("haystack.component.input")),
    tool=("haystack.tool.name",),
    arguments=("haystack.agent.step.tool.input",),
    result=("haystack.agent.step.tool.output",),
    failure=(_failure,),
)
