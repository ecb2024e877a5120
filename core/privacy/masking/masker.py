"""Replace each secret in a text with a mask that is the same wherever that secret appears."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from hashlib import blake2b
from typing import Self

from sqlalchemy import Engine

from ... import jsontext
from ...model import MASK_PREFIX
from ...patterns import detector
from ...settings import Settings
from ..mask_key import mask_key
from . import prose, shapes
from .names import SIGNS, STEMS, Kind, holds_secret, is_secret, kind_of, words_of
from .prose import Found

_DEEPEST_JSON_IN_JSON = 6
_JSON_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*+:)?|-?\d[\d.eE+-]*+|[\[\]{}]')
_SCHEMA = re.compile(r'\{\s*"(?:type"\s*:\s*(?:\[|"(?:string|integer|number|object|array)")|\$ref"|anyOf"|title")')
_NAMING_KEYS = ('"name"', '"key"', '"field"')  # as in {"name": "DB_PASSWORD", "value": ...}
_MASK = re.compile(re.escape(MASK_PREFIX) + r"[0-9a-f]{8}\]")
_LONGEST_NAME = 100
_ECHO_LENGTH, _MOST_ECHOES = 6, 16

Name = tuple[int, Kind]  # where a secret's name ends, and its kind


def _is_json(text: str) -> bool:
    if text.lstrip()[:1] in ("{", "[", '"'):
        with suppress(ValueError):
            jsontext.parse(text)
            return True
    return False


def _unescaped(secret: str) -> str:
    """As the user typed it, however many times it was written into a string since."""
    for _ in range(_DEEPEST_JSON_IN_JSON):
        if "\\" not in secret:
            break
        try:
            secret = json.loads('"' + secret.replace("\\'", "'") + '"', strict=False)
        except ValueError:
            break
    return secret


class Masker:
    def __init__(self, key: bytes, patterns: Iterable[re.Pattern[str]] = (), parameters: Iterable[str] = ()) -> None:
        self._key = key
        self._patterns = list(patterns)
        self._secrets_seen: list[str] | None = None
        self._chosen = frozenset(filter(None, (" ".join(words_of(name)) for name in parameters)))
        last_words = sorted(re.escape(name.rpartition(" ")[2]) for name in self._chosen)
        self._chosen_stems = re.compile("|".join(last_words), re.IGNORECASE) if last_words else None
        # In JSON text, escapes can hide what these would match.
        self._reads_everything = bool(self._patterns) or not "".join(last_words).isascii()
        signs = [*SIGNS, *shapes.SIGNS, *(f"(?i:{word})" for word in last_words)]
        self._shows_a_sign = detector("|".join(signs))

    @classmethod
    def load(cls, engine: Engine, settings: Settings) -> Self:
        return cls(mask_key(engine), settings.mask_patterns, settings.mask_parameters)

    def mask(self, text: str) -> str:
        """The text without its secrets. JSON stays JSON, and all else in it stays as it was written."""
        return self._masked(text, "", 0)

    def mask_answer(self, text: str, arguments: str) -> str:
        """Mask a call's result or error, in which the secrets of its unmasked arguments may come back unnamed."""
        if self.mask(arguments) == arguments:
            return self.mask(text)
        own = copy(self)
        own._secrets_seen = secrets = list[str]()
        own.mask(arguments)
        if echoes := [re.escape(secret) for secret in secrets if len(secret) >= _ECHO_LENGTH][:_MOST_ECHOES]:
            own._patterns = [
                *self._patterns,
                *(re.compile(rf"(?<![A-Za-z0-9]){echo}(?![A-Za-z0-9])") for echo in echoes),
            ]
            own._reads_everything = True
        return own.mask(text)

    def _mask_of(self, secret: str) -> str:
        if self._secrets_seen is not None:
            self._secrets_seen.append(secret)
        same = shapes.digits_of(secret) if shapes.is_written_as_card(secret) else _unescaped(secret).strip()
        digest = blake2b(same.encode(errors="replace"), key=self._key, digest_size=4)
        return f"{MASK_PREFIX}{digest.hexdigest()}]"

    def _kind(self, name: str) -> Kind:
        return kind_of(name[-_LONGEST_NAME:], self._chosen)

    def _names_in(self, text: str, lower: bytes) -> list[Name]:
        places: list[int] = []
        for stem in STEMS:
            place = lower.find(stem)
            while place >= 0:
                places.append(place)
                place = lower.find(stem, place + 1)
        if self._chosen_stems:
            places += [match.start() for match in self._chosen_stems.finditer(text)]
        names: list[Name] = []
        end = 0
        for place in sorted(places):
            if place >= end:
                name, end = prose.name_around(text, place)
                if holds_secret(kind := self._kind(name)):
                    names.append((end, kind))
        return names

    def _masked(self, text: str, label: Kind, depth: int) -> str:
        """`label` is the kind of the JSON key that the text stands under."""
        narrow = text.encode("ascii", "replace")
        if not (self._reads_everything or self._shows_a_sign(narrow)):
            return text
        lower = narrow.lower()
        names = self._names_in(text, lower)
        keys = shapes.keys_in(text, narrow, lower)
        numbers = shapes.long_numbers_in(text, narrow)
        if not (names or keys or numbers or self._reads_everything):
            return text
        if depth < _DEEPEST_JSON_IN_JSON and _is_json(text):
            places = [end - 1 for end, _ in names] + [start for start, _ in keys + numbers]
            return self._masked_json(text, sorted(places), depth)

        def label_of(start: int) -> Kind:
            return self._kind(prose.label_before(text, start)) if start else label

        # A page token can be a JSON web token.
        found = [Found(*span) for span in keys if not (text.startswith("eyJ", span[0]) and label_of(span[0]) == "id")]
        cards = (span for span in numbers if shapes.is_card(text, span, label_of(span[0])))
        found += [Found(*span, prose.quote_for_number(text, span)) for span in cards]
        found += self._named_values(text, names)
        return self._replaced(text, [*found, *self._matches_of_patterns(text)])

    def _named_values(self, text: str, names: list[Name]) -> list[Found]:
        found: list[Found] = []
        position = 0
        for end, kind in names:
            if end > position:
                values, position = prose.values_after(text, end, kind)
                found += values
        # An error often repeats the value away from its name.
        secrets = dict.fromkeys(text[start:end] for start, end, _ in found if end - start >= _ECHO_LENGTH)
        for secret in [secret for secret in secrets if not secret.isalpha()][:_MOST_ECHOES]:
            place = text.find(secret)
            while place >= 0:
                end = place + len(secret)
                if text[place - 1 : place] in ("'", '"') and text[end : end + 1] in ("'", '"', "\\"):
                    found.append(Found(place, end))
                place = text.find(secret, end)
        return found

    def _matches_of_patterns(self, text: str) -> Iterator[Found]:
        masks = {place for mask in _MASK.finditer(text) for place in range(*mask.span())} if self._patterns else ()
        for pattern in self._patterns:
            yield from (Found(*match.span()) for match in pattern.finditer(text) if match.start() not in masks)

    def _replaced(self, text: str, found: list[Found]) -> str:
        pieces: list[str] = []
        position = 0
        for start, end, quote in sorted(found, key=lambda secret: (secret.start, -secret.end)):
            if start >= position and end > start:
                pieces += [text[position:start], quote, self._mask_of(text[start:end]), quote]
                position = end
            elif start < position:
                position = max(position, end)
        return "".join([*pieces, text[position:]])

    def _masked_value(self, value: str, kind: Kind, depth: int) -> str:
        start = prose.without_scheme(value, 0)
        if is_secret(kind, value[start:]):
            return value[:start] + self._mask_of(value[start:])
        return self._masked(value, kind, depth + 1)

    def _masked_json(self, text: str, places: list[int], depth: int) -> str:
        """Rewrite only the strings and numbers that hold one of the places, or stand under a secret's name."""
        # For each open bracket, the kind that its members inherit: a list's name, or a name that the user chose.
        inherited: list[Kind] = [""]
        kind: Kind = ""
        key = named = ""

        def rewrite(token: re.Match[str]) -> str:
            nonlocal kind, key, named
            written, string, colon = token[0], token[1], token[2] or ""
            if written in ("[", "{"):
                passes_on = written == "[" or (kind == "chosen" and not _SCHEMA.match(text, token.start()))
                kind = kind if passes_on else ""
                inherited.append(kind)
                return written
            if written in ("]", "}"):
                inherited.pop()
                kind, named = inherited[-1], ""
                return written
            if colon:
                key = string
                kind = inherited[-1] or self._kind(named if key == '"value"' else key[1:-1])
            elif string and key in _NAMING_KEYS:
                named = string[1:-1]
            label = "" if colon else kind
            has_place = bisect_left(places, token.start()) < bisect_left(places, token.end())
            if not (has_place or holds_secret(label) or (self._reads_everything and not colon)):
                return written
            value = jsontext.parse(string) if string else written
            masked = self._masked_value(value, label, depth)
            return written if masked == value else jsontext.dump(masked) + colon

        return _JSON_TOKEN.sub(rewrite, text)
