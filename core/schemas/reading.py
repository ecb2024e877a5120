"""Tool definitions from text that a person saved or pasted."""

import json
import re
from collections.abc import Iterator

from .. import jsontext
from ..definitions import read_definitions
from ..errors import UserError
from ..jsontext import Json
from ..model import Definition

_SPACE = re.compile(r"[\s\ufeff]*")
_decoder = json.JSONDecoder(parse_int=str)  # it only finds where each value ends
_USUAL_CAUSES = {
    ("//", "/*", "#"): "remove the comment",
    ("```",): "remove the Markdown fence",
    ("'", "“"): "use plain double quotes",
    ("True", "False", "None"): "write true, false or null",
}
_NO_TOOL = "a tool needs a `name`, and its schema under `parameters`, `input_schema` or `inputSchema`"


def read_definition_text(text: str) -> list[Definition]:
    """One JSON value, or several as in JSON Lines. A tool that cannot be read is an error, never passed over."""
    found: list[Definition] = []
    for value in _values(jsontext.storable(text)):
        tools = value.get("tools", value) if isinstance(value, dict) else value
        for position, entry in enumerate(tools if isinstance(tools, list) else [value], 1):
            if not (read := read_definitions(entry)) and not _is_built_in(entry):
                place = (
                    f"entry {position} is not a tool definition" if isinstance(tools, list) else "no tool is defined"
                )
                raise UserError(f"{place}: {_NO_TOOL}")
            found += read
    if not found:
        raise UserError(f"no tool is defined: {_NO_TOOL}")
    return found


def _is_built_in(entry: Json) -> bool:
    """A provider's own tool has no schema: `{"type": "web_search"}`, or Gemini's `{"googleSearch": {}}`."""
    if not isinstance(entry, dict) or entry.keys() & {"function", "parameters", "input_schema", "inputSchema"}:
        return False
    return entry.get("type", "function") not in ("function", "object") or list(entry.values()) == [{}]


def _values(text: str) -> Iterator[Json]:
    end = 0
    while (space := _SPACE.match(text, end)) and (start := space.end()) < len(text):
        try:
            end = _decoder.raw_decode(text, start)[1]
            yield jsontext.parse(text[start:end])
        except json.JSONDecodeError as error:
            raise UserError(f"not JSON at line {error.lineno}, column {error.colno}: {_cause(error)}") from None
        except (RecursionError, ValueError):
            raise UserError("the JSON is nested too deeply") from None


def _cause(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos : error.pos + 20]
    if rest.startswith(("]", "}")) and error.doc[: error.pos].rstrip().endswith(","):
        return "remove the comma before this bracket"
    usual = (cause for starts, cause in _USUAL_CAUSES.items() if rest.startswith(starts))
    return next(usual, error.msg.removesuffix(" at"))
