"""OTLP's attribute values as Python's.

Repeated fields are sliced before they are walked: protobuf copies one in less time than it takes to iterate over it.
"""

from collections.abc import Iterable
from typing import Any

from ...core.jsontext import Json


def plain(value: Any) -> Json:
    """An OTLP AnyValue as Python."""
    if text := value.string_value:
        return text
    kind = value.WhichOneof("value")
    if kind == "kvlist_value":
        return {item.key: plain(item.value) for item in value.kvlist_value.values[:]}
    if kind == "array_value":
        return [plain(item) for item in value.array_value.values[:]]
    if kind == "bytes_value":
        return value.bytes_value.decode(errors="replace")
    return getattr(value, kind) if kind else None


def plain_attributes(attributes: Iterable[Any]) -> dict[str, Json]:
    return {attribute.key: plain(attribute.value) for attribute in attributes}
