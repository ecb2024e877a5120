"""Formats and patterns on which validators differ. A value that any common validator takes is not a mistake."""

import re
import unicodedata
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from ipaddress import IPv6Address
from uuid import UUID

import jsonschema_rs
from pydantic import TypeAdapter

from .schema_bounds import compile_schema

_LONGEST_READ = 2000
_URL = re.compile(r"\s*[A-Za-z][A-Za-z0-9+.-]*:.*\S")  # browsers' parsers escape spaces and accents themselves
_EMAIL = re.compile(r"[^@]+@[^@]+\Z")
_HOSTNAME = re.compile(r"[\w.-]+\Z")
_GO_DURATION = re.compile(r"-?(?:\d+(?:\.\d+)?(?:ns|us|µs|ms|s|m|h))+\Z")  # protobuf's "3.5s" is one too
_CHARACTER_CLASS = re.compile(r"\\[wdsb]", re.IGNORECASE)
_POSIX_CLASS = re.compile(r"\[:[a-z]+:\]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")

# Other validators' readings of each format. A reading refuses a text by returning None or raising ValueError.
_READINGS: dict[str, tuple[Callable[[str], object], ...]] = {
    "date": (TypeAdapter(date).validate_python,),
    "date-time": (TypeAdapter(datetime).validate_python, datetime.fromisoformat),
    "time": (TypeAdapter(time).validate_python,),
    "duration": (TypeAdapter(timedelta).validate_python, _GO_DURATION.match),
    "uri": (_URL.match,),
    "iri": (_URL.match,),
    "email": (_EMAIL.match,),
    "idn-email": (_EMAIL.match,),
    "hostname": (_HOSTNAME.match,),
    "idn-hostname": (_HOSTNAME.match,),
    "uuid": (UUID,),
    "ipv6": (IPv6Address,),
}
# Hardly a validator checks these, and no two check them alike.
_SELDOM_CHECKED = frozenset(("uri-reference", "iri-reference", "uri-template", "regex"))


def fits_format_somewhere(name: str, text: str) -> bool:
    """Whether a common validator takes a text that breaks the strict form of a format."""
    if name in _SELDOM_CHECKED:
        return True
    return any(_is_taken(reading, text[:_LONGEST_READ]) for reading in _READINGS.get(name, ()))


def fits_pattern_somewhere(pattern: str, text: str) -> bool:
    r"""Whether Python, Rust or .NET would match a text that JavaScript's reading of the pattern refuses.

    There `\w`, `\d` and `\s` cover every script, and `$` may stand before a last line break.
    """
    if _POSIX_CLASS.search(pattern):
        return True  # JavaScript reads it as something else altogether
    stand_in = text.removesuffix("\n")
    if _CHARACTER_CLASS.search(pattern):
        stand_in = _NOT_ASCII.sub(_ascii_of_same_class, stand_in)
    return stand_in != text and _pattern_validator(pattern).is_valid(stand_in)


def _is_taken(reading: Callable[[str], object], text: str) -> bool:
    try:
        return reading(text) is not None
    except (ValueError, OverflowError):
        return False


def _ascii_of_same_class(found: re.Match[str]) -> str:
    character = found[0]
    if character.isdecimal():
        return "0"
    if character.isspace():
        return " "
    is_mark = unicodedata.category(character).startswith("M")
    return "_" if character.isalnum() or is_mark else character  # `\w` takes "_", and `[a-z]` does not


@lru_cache(maxsize=256)
def _pattern_validator(pattern: str) -> jsonschema_rs.Validator:
    return compile_schema({"pattern": pattern})
