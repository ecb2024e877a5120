"""Read and write JSON as models really write it: with NaN, huge numbers, NUL and halves of emoji."""

import json
import math
import re
from typing import Any, Self

import msgspec

Json = Any

MAX_DEPTH = 100  # real tool arguments nest under 10 levels; Python's stack ends near 1,000
_LONGEST_INTEGER = 4000  # Python refuses to convert more than 4,300 digits
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_UNSTORABLE_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")


class TooDeep(ValueError):
    """The text may be good JSON, but it nests beyond what can be read."""


class Verbatim(float):
    """A number that Python cannot hold, or JSON cannot spell, kept as it was written."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number


def _as_written(value: Any) -> msgspec.Raw:
    return msgspec.Raw(value.text)


def _read_integer(text: str) -> int | Verbatim:
    return int(text) if len(text) <= _LONGEST_INTEGER else Verbatim(text)


def _read_float(text: str) -> float:
    number = float(text)
    return number if math.isfinite(number) else Verbatim(text)


_decoder = msgspec.json.Decoder()
_encoder = msgspec.json.Encoder(enc_hook=_as_written)
_strict_encoder = msgspec.json.Encoder(enc_hook=lambda number: number.text)
_lenient_decoder = json.JSONDecoder(parse_int=_read_integer, parse_float=_read_float, parse_constant=Verbatim)


def storable(text: str) -> str:
    """Replace what Postgres and UTF-8 cannot hold: NUL and lone surrogates."""
    if text.isascii() and "\x00" not in text:
        return text
    return _UNSTORABLE.sub("\ufffd", text)


def _storable_value(value: Json) -> Json:
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, list):
        return [_storable_value(item) for item in value]
    if isinstance(value, dict):
        return {storable(key): _storable_value(item) for key, item in value.items()}
    return value


def parse(text: str) -> Json:
    """Read JSON text, or raise ValueError. Escapes in it never yield a string that cannot be stored."""
    try:
        if "\\u0000" not in text:
            try:
                return _decoder.decode(text)
            except msgspec.DecodeError:
                pass
        value = _lenient_decoder.decode(text)
        return _storable_value(value) if _UNSTORABLE_ESCAPE.search(text) else value
    except RecursionError:
        raise TooDeep("JSON is nested too deeply") from None


def parse_or_text(text: str) -> Json:
    """Return the object or array that the text spells, or else the text itself."""
    if text.lstrip()[:1] not in ("{", "["):
        return text
    try:
        return parse(text)
    except ValueError:
        return text


def dump(value: Json) -> str:
    """Write compact JSON, with numbers as they were written."""
    return _encoder.encode(value).decode()


def dump_strict(value: object) -> bytes:
    """Write JSON that any reader takes: a `Verbatim` number becomes its text, in quotes."""
    return _strict_encoder.encode(value)


def nests_deeper_than(value: Json, levels: int = MAX_DEPTH) -> bool:
    """Tell whether objects and arrays nest more than so many levels deep."""
    layer = [value]
    for _ in range(levels + 1):
        containers = [item for item in layer if isinstance(item, dict | list)]
        if not containers:
            return False
        layer = []
        for container in containers:
            layer.extend(container.values() if isinstance(container, dict) else container)
    return True
