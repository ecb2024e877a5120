"""Calls of tools that the provider runs itself, such as web search, code execution and remote MCP servers."""

from collections.abc import Sequence
from typing import Any

from ...core.jsontext import Json
from ..facts import HOSTED_FAILURE, Line
from .parts import Object, content_text, flagged_as_error, string

_CALLS = frozenset({"server_tool_use", "mcp_tool_use", "server_tool_call"})  # Anthropic, OpenTelemetry, LangChain
# OpenAI's Responses hold a call and its result in one item.
_ITEMS = frozenset(
    {"mcp_call", "web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call"}
)
HOSTED_CALL_TYPES = _CALLS | _ITEMS
_ITEM_ARGUMENTS = ("action", "queries", "code")


def hosted_lines(part: Object, siblings: Sequence[Json] = ()) -> list[Line]:
    """The hosted call or result that a part holds, or both. Empty for any other part.

    A call that the other parts of its message do not answer is left out: it would pass for one to an unknown tool.
    """
    kind = string(part.get("type"))
    if kind in _ITEMS:
        return _item_lines(part, kind)
    if kind in _CALLS:
        arguments = _first(part, "input", "args", "server_tool_call")
        call = Line("call", content_text(arguments), string(part.get("name")), string(part.get("id")))
        if any(map(_is_result, siblings)):
            return [call]
        has_failed = kind == "server_tool_call" and _is_error(arguments)
        return [call, _result(arguments, call.call_id, failed=True)] if has_failed else []
    if _is_result(part):
        content = _first(part, "content", "output", "server_tool_call_response")
        call_id = string(_first(part, "tool_use_id", "tool_call_id", "id"))
        return [_result(content, call_id, failed=flagged_as_error(part) or _is_error(content))]
    return []


def _is_result(part: Json) -> bool:
    kind = string(part.get("type")) if isinstance(part, dict) else ""
    return kind.endswith("_tool_result") or kind == "server_tool_call_response"


def _first(part: Object, *keys: str) -> Any:
    return next((part[key] for key in keys if part.get(key) is not None), None)


def _item_lines(item: Object, kind: str) -> list[Line]:
    tool, call_id = string(item.get("name")) or kind.removesuffix("_call"), string(item.get("id"))
    arguments = item.get("arguments") or {key: item[key] for key in _ITEM_ARGUMENTS if key in item}
    call = Line("call", content_text(arguments), tool, call_id)
    if _is_error(item):
        return [call, _result(item.get("error"), call_id, failed=True)]
    if item.get("status") not in (None, "completed"):
        return []
    return [call, _result(_first(item, "output", "outputs", "results"), call_id, failed=False)]


def _is_error(content: Json) -> bool:
    if not isinstance(content, dict):
        return False
    if content.get("error") or content.get("error_code") or content.get("status") == "failed":
        return True
    inner = content.get("content")
    return flagged_as_error(content) or (isinstance(inner, dict) and bool(inner.get("error_code")))


def _result(content: Json, call_id: str, *, failed: bool) -> Line:
    if isinstance(content, list):
        content = [_without_encrypted_page(item) for item in content]
    if failed:
        return Line("result", HOSTED_FAILURE + (content_text(content) or "failed"), "", call_id, failed=True)
    return Line("result", content_text(content) or "completed", "", call_id)


def _without_encrypted_page(item: Json) -> Json:
    """Anthropic's search results carry each page in a form that only Anthropic can read."""
    return {key: value for key, value in item.items() if key != "encrypted_content"} if isinstance(item, dict) else item
