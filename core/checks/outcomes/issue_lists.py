"""Rejections that come as data: the issue lists of pydantic, zod and Ajv, and the error bodies of HTTP APIs."""

import json
import re
from collections.abc import Iterator
from itertools import islice

from ...jsontext import Json
from ..schema_paths import path_of
from ..validation import MOST_ERRORS
from .complaints import Complaint, path_in, rule_of
from .returned import parse_data, plain_keys

_PLACES = (
    *("loc", "instancepath", "datapath", "field", "fieldname", "param", "parameter", "argument", "property"),
    *("propertyname", "pointer", "path"),
)
_MESSAGES = ("msg", "message", "problem", "reason", "detail", "description", "issue", "error", "errormessage")
_BY_FIELD = frozenset({"errors", "fielderrors", "fields", "details", "validationerrors", "error"})
_LISTS_BY_NAME = frozenset({"invalidparams", "invalidparameters"})
_NOT_FIELDS = frozenset({"code", "type", "status", "name", "hint", "stack", "formerrors", *_MESSAGES, *_PLACES})
_KEY_LISTS = {"missing": "required", "missingfields": "required", "missingparameters": "required"}
_EMBEDDED = re.compile(r"""\[\s*\{\s*["']|\{\s*["']""")
_DEEPEST = 6
_decoder = json.JSONDecoder()


def embedded_data(text: str) -> Json:
    """The first JSON or repr inside a sentence, as in `Invalid arguments for tool x: [{...}]`."""
    if "{" not in text or not (start := _EMBEDDED.search(text)):
        return None
    rest = text[start.start() :]
    try:
        return _decoder.raw_decode(rest)[0]
    except (ValueError, RecursionError):
        return parse_data(rest[: rest.rfind("]" if rest[0] == "[" else "}") + 1])


def complaints_in_data(data: Json) -> list[Complaint]:
    return list(islice(_walk(data, "", _DEEPEST), MOST_ERRORS))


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
            yield from _walk(item, under, levels - 1)
    elif isinstance(data, dict) and levels:
        fields = plain_keys(data)
        if isinstance(source := fields.get("source"), dict):  # JSON:API
            fields |= plain_keys(source)
        if under in _LISTS_BY_NAME:
            fields.setdefault("field", fields.get("name"))
        if found := list(_issue(fields)):
            yield from found
            return
        for name, value in islice(data.items(), MOST_ERRORS):
            key = str(name).lower().replace("_", "").replace("-", "")
            texts = [text for text in (value if isinstance(value, list) else [value]) if isinstance(text, str)]
            if key in _KEY_LISTS and isinstance(value, list):
                yield from (Complaint(path_in(text), _KEY_LISTS[key], f"{text} is missing") for text in texts)
            elif texts and key not in _BY_FIELD and _holds_messages(key, value, under):
                yield Complaint(path_in(str(name)), rule_of(texts[0]), texts[0])
            elif key not in ("input", "arguments", "args", "request", "schema"):
                yield from _walk(value, key, levels - 1)


def _holds_messages(key: str, value: Json, under: str) -> bool:
    """`{"errors": {"age": ["must be a number"]}}`. A lone string may be an echoed value, so it must read as a fault."""
    if isinstance(value, list):
        return (under in _BY_FIELD or not under) and key not in _MESSAGES and " " in str(value[0])
    if under not in _BY_FIELD or key in _NOT_FIELDS:
        return False
    return under not in ("error", "details") or value.lower().startswith(
        ("must ", "should ", "is ", "required", "invalid")
    )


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
    if rule == "type" and fields.get("received") == "undefined":
        rule = "required"
    elif rule in ("minimum", "maximum") and fields.get("inclusive") is False:
        rule = f"exclusive{rule.title()}"
    keys = fields.get("keys") or [params.get("missingProperty") or params.get("additionalProperty")]
    for key in keys[:MOST_ERRORS] if isinstance(keys, list) else [None]:
        yield Complaint(f"{path}.{key}".removeprefix(".") if isinstance(key, str) else path, rule, message)
