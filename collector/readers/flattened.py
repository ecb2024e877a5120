"""Messages and definitions that were flattened into one attribute for each field."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache

from ...core.jsontext import dump, parse_or_text
from ..facts import Line
from ..shapes.messages import read_messages
from ..shapes.parts import Object
from .record import Record
from .sources import note_choices

# llm.input_messages.2.message.tool_calls.0.tool_call.function.name, or gen_ai.prompt.2.tool_calls.0.name
_KEY = re.compile(r"([a-z_.]+)\.(\d{1,9})\.(?:message\.)?(?:(tool_calls|contents)\.(\d{1,9})\.)?(.+)")
_WRAPPERS = re.compile(r"^(?:tool_call\.|message_content\.|tool\.)?(?:function\.)?")
_INNER_LISTS = ("tool_calls", "contents")
_OLD_CALL_FIELDS = {
    "function_call_name": "name",
    "function_call.name": "name",
    "function_call_arguments_json": "arguments",
    "function_call.arguments": "arguments",
}


@lru_cache(maxsize=16384)
def _place(key: str) -> tuple[str, int, str, int, str] | None:
    """The list that a key belongs to, its item, the inner list and item if any, and the field."""
    found = _KEY.fullmatch(key)
    if not found:
        return None
    if found[5] in _OLD_CALL_FIELDS:
        return found[1], int(found[2]), "tool_calls", 0, _OLD_CALL_FIELDS[found[5]]
    field = _WRAPPERS.sub("", found[5])
    if field in _INNER_LISTS:  # sent whole, as JSON
        field = f"whole {field}"
    return found[1], int(found[2]), found[3] or "", int(found[4] or 0), field


def _new_lists() -> dict[str, dict[int, Object]]:
    return defaultdict(lambda: defaultdict(dict))


def _lists(record: Record) -> dict[str, dict[int, Object]]:
    """Every flattened list of a record by its name, with the items by their numbers. It is worked out once."""
    if (lists := record.parsed.get("")) is None:
        lists = record.parsed[""] = _new_lists()
        for place, attribute in zip(map(_place, record.attributes), record.attributes.values(), strict=True):
            if place:
                name, index, inner, inner_index, field = place
                item = lists[name][index]
                if inner:
                    item = item.setdefault(inner, {}).setdefault(inner_index, {})
                item[field] = attribute.value.string_value
    return lists


def _in_order(items: dict[int, Object]) -> list[Object]:
    return [items[index] for index in sorted(items)]


def _items(record: Record, name: str) -> list[Object]:
    """One list's items in order. A gap in their numbers marks the record as cut."""
    if not (items := _lists(record).get(name)):
        return []
    if max(items) >= len(items):
        record.cut = True
    return _in_order(items)


def _message(item: Object) -> Object:
    """An item as a message in OpenAI's form."""
    if "contents" in item:
        item["content"] = item.get("content") or _in_order(item["contents"])
    if "tool_calls" in item:
        item["tool_calls"] = [call for call in _in_order(item["tool_calls"]) if "name" in call]
    elif "whole tool_calls" in item:
        item["tool_calls"] = parse_or_text(item["whole tool_calls"])
    if "role" not in item and "tool_call_id" in item:
        item["role"] = "tool"
    return item


def _has_lost_its_sender(item: Object) -> bool:
    return "role" not in item and "content" in item and "tool_call_id" not in item


def flattened_history(name: str) -> Callable[[Record], list[Line] | None]:
    def read(record: Record) -> list[Line] | None:
        if not (items := _items(record, name)):
            return None
        messages = [_message(item) for item in items if not _has_lost_its_sender(item)]
        if not record.source.dropped_attributes_count:
            for message in messages:
                if "tool_call_id" in message:
                    message.setdefault("content", "")  # an empty result is left out
        return read_messages(messages) or None

    return read


def _lists_output_items(record: Record) -> bool:
    """Whether the messages are parts of one reply, as from OpenAI's Responses API, and not its alternatives."""
    response = record.text("output.value")
    return response is not None and '"choices"' not in response and '"candidates"' not in response


def _lists_calls(record: Record, name: str) -> bool:
    """LiteLLM numbers the calls of one reply as if each were an alternative, but gives them no sender."""
    return f"{name}.1.function_call.name" in record.attributes and f"{name}.1.role" not in record.attributes


def flattened_reply(name: str) -> Callable[[Record], list[Line] | None]:
    def read(record: Record) -> list[Line] | None:
        if not (items := _items(record, name)):
            return None
        messages = [read_messages(_message({"role": "assistant", **item})) for item in items]
        if len(messages) > 1 and not (_lists_output_items(record) or _lists_calls(record, name)):
            note_choices(record, messages)
        lines = [line for message in messages for line in message]
        return [
            Line("call", line.text, line.tool, line.call_id, cut=True)
            if line.role == "call" and record.is_cut_json(line.text or "")
            else line
            for line in lines
        ] or None

    return read


def flattened_tools(name: str) -> Callable[[Record], tuple[str, ...] | None]:
    def read(record: Record) -> tuple[str, ...] | None:
        return tuple(map(_definition, _items(record, name))) or None

    return read


def _definition(item: Object) -> str:
    if "json_schema" in item:
        return item["json_schema"]
    schema = item.get("parameters") or item.get("input_schema") or item.get("arguments")
    return _joined_definition(item.get("name"), item.get("description"), schema)


@lru_cache(maxsize=1024)
def _joined_definition(name: str | None, description: str | None, schema: str | None) -> str:
    parameters = parse_or_text(schema) if schema else None
    if isinstance(parameters, str):
        return parameters  # cut short, so it will not be read
    return dump({"name": name, "description": description, "parameters": parameters})
