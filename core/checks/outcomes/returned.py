"""Tell whether what a tool returned is a failure, or only talks about one."""

import ast
import re
from typing import NamedTuple

from ... import jsontext
from ...jsontext import Json
from ...patterns import detector

LONGEST_READ = 20_000  # failures are short; of a longer result only the ends are read
_ENDS = 400
_ONE_LINER = 240
_DEEPEST = 4


class Failed(NamedTuple):
    text: str
    data: Json = None  # the text parsed, where it is JSON or a Python repr


# Data with none of these is not parsed, which is the usual case.
_has_telling_key = detector(
    r"""["'](?:[eE]rr\w{0,12}\\?["']: ?(?:[^ nN\[]|\[[^\]]|n[^u]|N[^o]| \s)"""
    r"""|(?:[sS]uccess\w{0,3}|succeeded|ok)\\?["']: ?[fF]"""
    r"""|status\w{0,5}\\?["']: ?\\?["']?(?:[45]\d\d\b|(?i:err|fail|inval|not.?found))|code["']: ?(?:[45]\d\d\b|-32)"""
    r"""|is_?[eE]rror["']: ?[tT]|(?:detail|loc|exception)["']|type["']: ?["']text"""
    r"""|(?:result|output|message)["']: ?["'])"""
)
_OPENS_AS_FAILURE = re.compile(
    r"""\{\s*["'](?:error["']: ?(?:\{\s*["']|["'][^"'])|(?:success|ok)["']: ?[fF]alse|is_?[eE]rror["']: ?[tT]rue)"""
)
_ENDS_AS_FAILURE = re.compile(r"""is_?[eE]rror["']?(?:: ?|=)[tT]rue(?:,? ["']?\w+["']?(?:: ?|=)[\w"']+)*\s*[})]?\s*$""")
_REPR_TEXT = re.compile(r"""\btext=('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")""")
_REPR_OPENINGS = ("CallToolResult(", "meta=", "content=[", "[TextContent(")

_OPENING = re.compile(
    r"[\W_]{0,4}(?:(?:[\w.$]{0,80}(?:Error|Exception|Timeout)|(?i:error|fatal|exception|failed|failure))"
    r"(?: ?[:：\]>]| - |\(|!|\.?$)"
    r"|Error (?:[a-z]+ing|while|when|in tool|from|code|-?\d+:)(?<!handling)(?<!reporting)(?<!tracking)(?<!logging)"
    r"|(?:MCP|HTTP|API|Tool|Input validation|Validation|Internal|Server|Execution|Unexpected) "
    r"(?i:error)(?::| -?\d|\.?$)"
    r"|An? (?:unexpected )?(?:error|exception) (?:has )?occurred|Traceback \(most recent|tool_use_error>"
    r"|\d+ validation errors?(?: for|:)|Invalid (?:input|arguments?|param\w+|request|JSON)\b(?::| for|\.?$)"
    r"|(?:Tool (?:call |execution )?|Validation |Request )failed|json: cannot |错误[:：]|✖ )"
)
_SHORT_FAILURE = re.compile(
    r"[\W_]{0,4}(?:(?:failed to|unable to|could ?n[o']t|invalid|unsupported|missing required) "
    r"|can(?:not|'t) (?:find|read|open|parse|connect|access|create|update|delete|process|convert|resolve) "
    r"|(?:HTTP\S* )?[45]\d\d:? (?:bad |not |unauth|forbid|too many|internal|service|gateway|unproc|conflict|client e)"
    r"|(?:permission|access) denied|unauthori[sz]ed\W*(?:$|:)|forbidden\W*$|rate limit (?:exceeded|reached)"
    r"|too many requests|no such (?:file|tool|\w+:)|time data |unconverted data"
    r"|(?!no |\d)(?:\S+ ){0,5}(?:not found|does not exist|timed out)(?:[.!]?$|:| after \d|\. (?:please|try)))",
    re.IGNORECASE,
)
_LOG_LINE = re.compile(r"\n\W?(?:\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|INFO|WARN|DEBUG)")

_FLAGS = {"iserror": True, "success": False, "successful": False, "succeeded": False, "ok": False}
_ERROR_KEYS = ("error", "errormessage", "errormsg", "errmsg", "err", "exception", "errorcode", "errcode")
_NO_ERROR = frozenset({"", "0", "none", "null", "ok", "no", "false", "success", "n/a", "no error", "no errors"})
_STATE_KEYS = ("status", "state", "level", "severity", "conclusion")
_FAILED_STATES = frozenset({"error", "failed", "failure", "fail", "invalid", "not_found"})
_FAILED_CODE = re.compile(r"[45]\d\d|-32\d\d\d")
_WRAPPING = frozenset({"result", "output", "response", "structuredcontent"})
_ENVELOPE = frozenset(
    """code status statuscode httpstatus statustext message msg detail details title type reason description errors
    body headers hint help suggestion retriable retryable retryafter requestid traceid timestamp path instance name
    documentationurl invalidparams extensions meta jsonrpc""".split()  # noqa: SIM905
).union(_ERROR_KEYS, _FLAGS)


def parse_data(text: str, longest: int = LONGEST_READ) -> Json:
    """The object or array that JSON or a Python repr spells, or None."""
    if not text.startswith(("{", "[")) or len(text) > longest:
        return None
    try:
        return jsontext.parse(text if '"' in text or "\\" in text else _repr_as_json(text))
    except ValueError:
        return _literal(text)


def _repr_as_json(text: str) -> str:
    """For a repr with no quote or escape in its strings. Python's own parser is twenty times as slow."""
    pieces = text.split("'")
    between = "'".join(pieces[::2]).replace("None", "null").replace("True", "true").replace("False", "false")
    pieces[::2] = between.split("'")
    return '"'.join(pieces)


def _literal(text: str) -> Json:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError, OverflowError):
        return None


def as_failure(text: str, levels: int = _DEEPEST) -> Failed:
    """Read a text that is known to be a failure, without its MCP wrapping."""
    text = text.strip()
    data = parse_data(text)
    inner = _mcp_text(data) if data is not None else repr_text(text[:LONGEST_READ])
    if inner and levels:
        return as_failure(inner, levels - 1)
    if isinstance(data, list) and len(data) == 1 and isinstance(data[0], str):
        return Failed(data[0])
    half = LONGEST_READ // 2
    return Failed(text if len(text) <= LONGEST_READ else f"{text[:half]}\n{text[-half:]}", data)


def failure_in(text: str, levels: int = _DEEPEST) -> Failed | None:
    """The failure that a result spells, although nothing flags it."""
    head = text[:_ENDS].lstrip()
    if head.startswith(_REPR_OPENINGS):
        flagged = _ENDS_AS_FAILURE.search(text[-_ENDS:])
        return as_failure(text) if flagged else _failure_in_data(repr_text(text[:LONGEST_READ]), levels)
    if head.startswith(("{", "[")) and head[1:2] not in ("E", "e"):
        if len(text) <= LONGEST_READ:
            if not _has_telling_key(text):
                return None
            if (data := parse_data(text.strip())) is not None:
                found = _failure_in_data(data, levels)
                return Failed(text, data) if found and found.data is data else found
        return as_failure(text) if _OPENS_AS_FAILURE.match(head) or _ENDS_AS_FAILURE.search(text[-_ENDS:]) else None
    if head.startswith('"') and len(text) <= LONGEST_READ and isinstance(inner := _literal(text), str):
        return _failure_in_data(inner, levels)
    if _OPENING.match(head):
        return None if _LOG_LINE.search(head) else as_failure(text)
    short = len(text) <= _ONE_LINER and "\n" not in head.rstrip()
    return Failed(head.rstrip()) if short and _SHORT_FAILURE.match(head.rstrip()) else None


def claims_success(text: str) -> bool:
    """Some frameworks mark a span as failed for any `error` key, even an empty one."""
    data = parse_data(text)
    if not isinstance(data, dict) or _failure_in_data(data, _DEEPEST):
        return False
    return data.get("success") is True or any(key in data and not data[key] for key in ("error", "errors"))


def plain_key(key: Json) -> str:
    return str(key).lower().replace("_", "").replace("-", "")


def plain_keys(data: dict[Json, Json]) -> dict[str, Json]:
    return {plain_key(key): value for key, value in data.items()}


def repr_text(text: str) -> str:
    """The text in the Python repr of an MCP result, or "" for anything else."""
    if not text.startswith(_REPR_OPENINGS):
        return ""
    return "\n".join(str(_literal(quoted) or "") for quoted in _REPR_TEXT.findall(text)[:20])


def block_texts(data: Json) -> list[str | None]:
    """The text of each block of an MCP result, with None for one that is no text."""
    blocks = data.get("content") if isinstance(data, dict) else data
    return list(map(_text_of, blocks)) if isinstance(blocks, list) else []


def _text_of(block: Json) -> str | None:
    text = block.get("text") if isinstance(block, dict) and block.get("type") == "text" else None
    return text if isinstance(text, str) else None


def _mcp_text(data: Json) -> str:
    return "\n".join(text for text in block_texts(data) if text is not None)


def _failure_in_data(data: Json, levels: int) -> Failed | None:
    if not levels:
        return None
    if isinstance(data, str):
        return failure_in(data, levels - 1)
    fields = plain_keys(data) if isinstance(data, dict) else {}
    if text := _mcp_text(data):
        return as_failure(text) if fields.get("iserror") is True else failure_in(text, levels - 1)
    if isinstance(data, list):
        lone = len(data) == 1 and isinstance(data[0], dict) and plain_keys(data[0]).keys() <= _ENVELOPE
        failed = _is_pydantic_list(data) or (lone and "error" in data[0] and _failure_in_data(data[0], levels - 1))
        return Failed(str(data), data) if failed else None
    if _says_failed(fields):
        return Failed(str(data), data)
    if fields.keys() - {"jsonrpc", "id", "iserror"} <= _WRAPPING or fields.keys() == {"message"}:
        inner = (_failure_in_data(fields[key], levels - 1) for key in fields if key in _WRAPPING or key == "message")
        return next(filter(None, inner), None)
    return None


def _is_pydantic_list(data: Json) -> bool:
    return isinstance(data, list) and bool(data) and isinstance(data[0], dict) and {"loc", "msg"} <= data[0].keys()


def _says_failed(fields: dict[str, Json]) -> bool:
    flags = {key: fields[key] for key in _FLAGS if isinstance(fields.get(key), bool)}
    if any(flag is _FLAGS[key] for key, flag in flags.items()):
        return True
    if flags.keys() - {"iserror"}:
        return False
    has_payload = any(value or value == 0 for key, value in fields.items() if key not in _ENVELOPE)
    states = [fields[key].lower() for key in _STATE_KEYS if isinstance(fields.get(key), str)]
    if any(_is_error(fields.get(key), fields) for key in _ERROR_KEYS):
        # A failed job or a log entry, fetched without trouble, has an error of its own.
        is_record = has_payload and states and (states != ["error"] or "status" not in fields)
        return not (is_record and not all(state.isdigit() for state in states))
    if has_payload:
        return states == ["error"] and "status" in fields and "message" in fields and "id" not in fields
    if isinstance(fields.get("errors"), list | dict) and fields["errors"]:
        return True
    if isinstance(detail := fields.get("detail"), str) and len(fields) == 1:
        return bool(_SHORT_FAILURE.match(detail[:_ONE_LINER]))
    explained = any(fields.get(key) for key in ("message", "msg", "detail", "title", "body", "reason", "statustext"))
    codes = (str(fields.get(key)) for key in ("status", "statuscode", "httpstatus", "code"))
    if not explained:
        return states == ["error"]
    return _is_pydantic_list(detail) or not _FAILED_STATES.isdisjoint(states) or any(map(_FAILED_CODE.fullmatch, codes))


def _is_error(value: Json, fields: dict[str, Json]) -> bool:
    if isinstance(value, str):
        return value.lower() not in _NO_ERROR
    if isinstance(value, dict):
        return any(isinstance(inner, str | list | dict) and _is_error(inner, {}) for inner in value.values())
    if type(value) is int:  # a code has a message beside it; a count does not
        return value != 0 and ("message" in fields or "msg" in fields)
    return value is True or (isinstance(value, list) and bool(value))
