"""A provider's refusal of a call or of a tool's definition, as a call with a failed result."""

import ast
import re
from contextlib import suppress

from ...core.checks.outcomes.providers import is_refusal, says_definition_was_refused
from ...core.definitions import read_definitions
from ...core.jsontext import Json, parse_or_text
from ..facts import REFUSED, UNNAMED_TOOL, Line
from .written_calls import calls_in

# The reasons to finish with which Gemini and Bedrock report a call that they dropped, in either case.
_REASONS = ("malformed_function_call", "unexpected_tool_call", "malformed_tool_use")
REFUSING_FINISH_REASONS = frozenset({*_REASONS, *map(str.upper, _REASONS)})

_LONGEST_REFUSAL = 8000
_NAMED_TOOL = re.compile(
    r"(?:parameters for tool|attempted to call tool|schema for (?:function|tool)|submit request because)"
    r" \\?['\"`]?([\w.:-]+)|default_api[.:](\w+)|function call: (?:call:)?(?!print\b)(\w+)[({]",
    re.IGNORECASE,
)
_NUMBERED_TOOL = re.compile(r"function_?declarations\[(\d{1,4})\]|tools[.\[](\d{1,4})(?!\d|\]\.function_?d)", re.I)
_GENERATION = re.compile(r"""(?:failed_generation["']: ?|raw=)("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')""")


def refused_calls(error: str, offered: Json) -> list[Line]:
    """Lines for what an error refuses, given the request's tools in any form. Empty for any other error."""
    error = error[:_LONGEST_REFUSAL]
    if not is_refusal(error.lower()):
        return []
    tools = [definition.name for definition in read_definitions(offered)]
    if says_definition_was_refused(error.lower()):
        calls = [Line("call", None, tool) for tool in _named_tools(error) or _numbered_tools(error, offered)]
    else:
        calls = _attempted_calls(error)
    calls = calls or [Line("call", None, tools[0] if len(tools) == 1 else UNNAMED_TOOL)]
    return [*calls, *(Line("result", REFUSED + error, call.tool, failed=True) for call in calls)]


def _named_tools(error: str) -> list[str]:
    names = ("".join(groups).rstrip(":.") for groups in _NAMED_TOOL.findall(error))
    return list(dict.fromkeys(names))


def _numbered_tools(error: str, offered: Json) -> list[str]:
    """The tools that an error names by their places in the request."""
    listed = parse_or_text(offered[0]) if isinstance(offered, list) and len(offered) == 1 else offered
    names: list[str] = []
    for declaration, tool in _NUMBERED_TOOL.findall(error):
        if tool and isinstance(listed, list):  # a hosted tool takes a place, though it has no definition
            found = read_definitions(listed[int(tool) : int(tool) + 1])
        else:
            found = read_definitions(offered)[int(declaration or tool) :]
        names += (definition.name for definition in found[:1])
    return list(dict.fromkeys(names))


def _attempted_calls(error: str) -> list[Line]:
    """The call that the model tried to make, with its arguments where the error repeats them."""
    named = _named_tools(error)
    written: list[Line] = []
    if generation := _GENERATION.search(error):
        with suppress(ValueError, SyntaxError):
            written = calls_in(ast.literal_eval(generation[1]))
    fitting = [call for call in written if not named or call.tool == named[0]]
    return fitting[:1] or [Line("call", None, tool) for tool in named[:1]]


def dropped_calls(response: dict[str, Json], offered: Json = None) -> list[Line]:
    """Lines for the call that a response or a choice reports as dropped, by its reason to finish."""
    reason = response.get("finish_reason") or response.get("finishReason") or response.get("stopReason")
    if not isinstance(reason, str) or reason not in REFUSING_FINISH_REASONS:
        return []
    detail = response.get("finishMessage") or response.get("finish_message") or response.get("error_message")
    return refused_calls(f"{reason}: {detail}" if detail else reason, offered)
