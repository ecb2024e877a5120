"""Rejections that come as data: the issue lists of pydantic, zod and Ajv, and the error bodies of HTTP APIs."""

import json
import re
from collections.abc import Iterator
from itertools import islice

from ...jsontext import Json
from ..schema_paths import path_of
from ..validation import MOST_ERRORS
from .complaints import Complaint, path_in, rule_of
from .returned import parse_data, plain_key, plain_keys

_PLACES = (
    *("loc", "instancepath", "datapath", "field", "fieldname", "param", "parameter", "argument", "property"),
    *("propertyname", "pointer", "path"),
)
_MESSAGES = ("msg", "message", "problem", "reason", "detail", "description", "issue", "error", "errormessage")
# Keys of an object that may map names to faults, and whether it surely does.
_BY_FIELD: dict[str, bool] = dict.fromkeys(("errors", "fielderrors", "validationerrors"), True)
_BY_FIELD |= dict.fromkeys(("", "error", "details", "fields"), False)
_LISTS_BY_NAME = frozenset({"invalidparams", "invalidparameters"})
_MISSING_KEYS = frozenset({"missing", "missingfields", "missingparameters"})
_ECHOES = frozenset({"input", "arguments", "args", "request", "schema"})
_NOT_FIELDS = frozenset(
    {"code", "type", "status", "title", "hint", "stack", *_MESSAGES, *_PLACES, *_BY_FIELD, *_ECHOES}
)
_READS_AS_FAULT = re.compile(r"(?i)(?:this field |input |value )?(?:must |should |is |can't |required|invalid|not a )")
_EMBEDDED = re.compile(r"""(?:^|(?<=[:-] )|(?<=\n))(?:\[\s*)?\{\s*["']""")
_DEEPEST = 8
_decoder = json.JSONDecoder()


def embedded_data(text: str) -> Json:
    """The first JSON or repr inside a sentence, as in `Invalid arguments for tool x: [{...}]`."""
    if "{" not in text or "[type=" in text or "\nOn instance" in text or not (start := _EMBEDDED.search(text)):
        return None
    rest = text[start.start() :]
    try:
        return _decoder.raw_decode(rest)[0]
    except (ValueError, RecursionError):
        return parse_data(rest[: rest.rfind("]" if rest[0] == "[" else "}") + 1])


def complaints_in_data(data: Json) -> list[Complaint]:
    return list(dict.fromkeys(islice(_walk(data, "", _DEEPEST), MOST_ERRORS)))


def sentences_in(data: Json, levels: int = _DEEPEST) -> Iterator[str]:
    """What an error body says, without the arguments or data that it echoes."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, list) and levels:
        for item in data[:MOST_ERRORS]:
            yield from sentences_in(item, levels - 1)
    elif isinstance(data, dict) and levels:
        for key, value in plain_keys(data).items():
            if key in ("code", "status", "statuscode", "httpstatus", "errorcode") and isinstance(value, int | str):
                yield f"code {str(value)[:100]}"
            elif key in _MESSAGES or key.startswith("err") or key in ("details", "title", "type", "body", "exception"):
                yield from sentences_in(value, levels - 1)


def _walk(data: Json, under: str, levels: int) -> Iterator[Complaint]:
    if isinstance(data, list) and levels:
        for item in data[:MOST_ERRORS]:
            yield from _walk(item, "item" if under and under in _BY_FIELD else under, levels - 1)
    elif isinstance(data, dict) and levels:
        fields = plain_keys(data)
        if isinstance(source := fields.get("source"), dict):  # JSON:API
            fields |= plain_keys(source)
        if under in _LISTS_BY_NAME:
            fields.setdefault("field", fields.get("name"))
        if under == "detail" and isinstance(place := fields.get("loc"), list) and len(place) > 1:
            fields["loc"] = place[1:] if place[0] in ("body", "query", "path") else place  # FastAPI
        if found := list(_issue(fields)):
            yield from found
            return
        if under in _BY_FIELD:
            yield from _by_field(data, [], surely=_BY_FIELD[under])
        for key, value in islice(fields.items(), MOST_ERRORS):
            if key in _MISSING_KEYS and isinstance(value, list):
                names = (name for name in value if isinstance(name, str))
                yield from (Complaint(path_in(name), "required", f"{name} is missing") for name in names)
            elif key not in _ECHOES:
                yield from _walk(value, key, levels - 1)


def _by_field(data: Json, steps: list[str | int], *, surely: bool) -> Iterator[Complaint]:
    """`{"age": ["must be a number"]}`, perhaps nested. Unless it surely lists faults, each text must read as one."""
    if isinstance(data, dict) and len(steps) < _DEEPEST:
        for name, value in islice(data.items(), MOST_ERRORS):
            if plain_key(name) not in _NOT_FIELDS or (surely and isinstance(value, list)):
                yield from _by_field(value, [*steps, str(name)], surely=surely)
        return
    text = data[0] if isinstance(data, list) and data else data
    if isinstance(text, str) and (_READS_AS_FAULT.match(text) or (surely and " " in text)):
        yield Complaint(path_in(path_of(steps)), rule_of(text), text)


def _issue(fields: dict[str, Json]) -> Iterator[Complaint]:
    place = next((fields[key] for key in _PLACES if isinstance(fields.get(key), str | list | tuple)), None)
    if isinstance(rules := fields.get("constraints"), dict):  # class-validator
        fields = fields | {"message": next(iter(rules.values()), None)}
    code = next((fields[key] for key in ("code", "type") if isinstance(fields.get(key), str)), "")
    message = next((fields[key] for key in _MESSAGES if isinstance(fields.get(key), str)), code)
    if place is None or not message or "locations" in fields or "timestamp" in fields:  # GraphQL's and Spring's paths
        return
    if isinstance(place, str):
        path = path_in(place)
    else:
        path = path_of(step if isinstance(step, int) else str(step) for step in place)
    params = fields["params"] if isinstance(fields.get("params"), dict) else {}
    keyword = fields.get("keyword")
    known = isinstance(keyword, str) and keyword.isalpha() and len(keyword) < 22 and "schemapath" in fields
    rule = str(keyword) if known else rule_of(message, code)
    if fields.get("validation") == "regex":
        rule = "pattern"
    elif rule == "type" and fields.get("received") == "undefined":
        rule = "required"
    elif rule in ("minimum", "maximum") and fields.get("inclusive") is False:
        rule = f"exclusive{rule.title()}"
    keys = fields.get("keys") or [params.get("missingProperty") or params.get("additionalProperty")]
    for key in keys[:MOST_ERRORS] if isinstance(keys, list) else [None]:
        yield Complaint(f"{path}.{key}".removeprefix(".") if isinstance(key, str) else path, rule, message)
