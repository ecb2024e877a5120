"""A tool span."""

from functools import lru_cache

from ...core.jsontext import dump, parse_or_text
from ..facts import UNNAMED_TOOL, Execution, Labels, Tools
from ..shapes.envelopes import bare_arguments, bare_result
from .common import ERROR_STATUS, Catalogue, Where, exception_of, task_of
from .convention import Convention
from .genai import GENAI
from .record import Record
from .sources import find_definitions, find_text

_SERVER_KIND = 2  # OTLP's SPAN_KIND_SERVER


def read_execution(record: Record, convention: Convention, where: Where, catalogue: Catalogue) -> Execution:
    span = record.source
    tool = find_text(record, convention.tool) or UNNAMED_TOOL
    asked = task_of(record, GENAI) if "gen_ai.input.messages" in record.attributes else []
    execution = Execution(*where, _own_definition(record, convention, tool, where[-1], catalogue), asked, tool)
    execution.call_id = find_text(record, convention.call_id) or ""
    if (arguments := find_text(record, convention.arguments)) is not None:
        execution.cut = record.is_cut_json(arguments)
        execution.arguments = arguments if execution.cut else bare_arguments(arguments)
    if (result := find_text(record, convention.result)) is not None:
        execution.result, execution.failed = bare_result(result)
    failure = find_text(record, convention.failure)
    if failure is not None or span.status.code == ERROR_STATUS:
        text, exception_class = exception_of(record)
        execution.failed, execution.exception = True, text or failure or ""
        execution.error_type = find_text(record, convention.error_type) or exception_class
    if "mcp.method.name" in record.attributes:
        execution.layer = 2 if span.kind == _SERVER_KIND else 1
    return execution


def _own_definition(
    record: Record, convention: Convention, tool: str, labels: Labels, catalogue: Catalogue
) -> Tools | None:
    """The definition that a tool span carries of its own tool."""
    if texts := find_definitions(record, GENAI.tools):
        return catalogue(labels.service, texts, False)
    if not (schema := find_text(record, convention.schema)):
        return None
    definition = _as_definition(tool, find_text(record, convention.description) or "", schema)
    return catalogue(labels.service, (definition,), False) if definition else None


@lru_cache(maxsize=256)
def _as_definition(tool: str, description: str, text: str) -> str | None:
    schema = parse_or_text(text)
    # Several instrumentations put the arguments, or bare properties, where the schema belongs.
    if not isinstance(schema, dict) or schema.get("type") not in ("object", "function"):
        return None
    if schema["type"] == "function":
        return text
    return dump({"name": tool, "description": description, "parameters": schema})
