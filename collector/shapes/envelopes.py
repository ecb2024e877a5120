"""What frameworks wrap around a tool's arguments and result on its span."""

import ast
import re
from contextlib import suppress

from ...core.jsontext import Json, dump, parse_or_text
from ...core.patterns import detector
from .messages import unwrapped
from .parts import content_text, flagged_as_error

_CALL_WRAPPER_KEYS = frozenset({"args", "kwargs", "sanitize_inputs_outputs"})
_LONGEST_REPR = 100_000
# Most spans have no envelope, and are not parsed.
_may_wrap_arguments = detector(r'"(?:kwargs|input_str|INVALID_JSON|tool_call)"')
_may_wrap_result = detector(r'"(?:tool_call_id|raw_output)"')
_BLOCKS = re.compile(r'\[\s*\{\s*"(?:text|json|type)"')


def bare_arguments(text: str) -> str | None:
    """The arguments as the model sent them, or None where their names are lost."""
    if not text.lstrip().startswith("{"):
        return None if text else text
    if text.startswith("{'") and len(text) < _LONGEST_REPR:
        with suppress(ValueError, SyntaxError, TypeError, AttributeError):
            return dump(ast.literal_eval(text))
        return None
    if not _may_wrap_arguments(text) or not isinstance(value := parse_or_text(text), dict):
        return text
    if "kwargs" in value and value.keys() <= _CALL_WRAPPER_KEYS:
        return None if value.get("args") else dump(value["kwargs"])
    if "input_str" in value and "tags" in value:
        return dump(value["inputs"]) if isinstance(value.get("inputs"), dict) else None
    if value.get("type") == "tool_call" and "args" in value:
        return dump(value["args"])
    return raw if len(value) == 1 and isinstance(raw := value.get("INVALID_JSON"), str) else text


def bare_result(text: str) -> tuple[str | None, bool]:
    """What the tool returned, and whether the envelope marks it as an error."""
    if _BLOCKS.match(text):
        return content_text(parse_or_text(text)), False
    if not _may_wrap_result(text) or not isinstance(value := parse_or_text(text), dict):
        return text, False
    if "raw_output" in value and "is_error" in value:  # LlamaIndex
        return content_text(value["raw_output"]), flagged_as_error(value)
    inner: Json = value.get("output", value)
    message = unwrapped(inner) if isinstance(inner, dict) else {}
    if "tool_call_id" in message and "content" in message:  # a LangChain ToolMessage
        return content_text(message["content"]), flagged_as_error(message)
    return text, False
