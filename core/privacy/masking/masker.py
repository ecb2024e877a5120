"""Find the secrets of one text, and replace each with a mask."""

import json
import re
from collections.abc import Iterable
from hashlib import blake2b
from itertools import pairwise
from typing import Self

from sqlalchemy import Engine

from ...masks import shape_of, write_mask
from ...patterns import scanner
from ...settings import Settings
from ..mask_key import mask_key
from . import blobs, cards, commands, inserts, keys, names, prose
from .documents import DEEPEST_JSON_IN_JSON, Scalar, is_json, labelled_scalars_in, rewritten
from .names import Kind, holds_secret, is_secret
from .snippets import SNIPPETS
from .spans import Found, outside_masks
from .strength import digits_in_mask, is_long_and_random

_MOST_REMEMBERED = 50_000  # about 4 MB
_LONGEST_NAME = 100
_ECHO_LENGTH, _MOST_ECHOES = 6, 16
_LONGEST_COMMAND = 100  # arguments
_VALUE_KEY = re.compile(r'(?:alues?|val|ext|keys|nput|ontent)\\*"\s*:')  # as in `fields`

# The places of the finders' signs in the scan. Those of the snippets follow.
_BLOBS, _NAMES, _KEYS, _CARDS, _COMMANDS, _INSERTS, _FIRST_SNIPPET = range(7)

Name = tuple[int, Kind]  # where a secret's name ends, and its kind


def _unescaped(secret: str) -> str:
    """As the user typed it, however many times it was written into a string since."""
    for _ in range(DEEPEST_JSON_IN_JSON):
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
        self._clean: set[int] = set()  # hashes of texts without secrets: each request repeats the prompt and history
        self._patterns = list(patterns)
        self._chosen = frozenset(filter(None, (" ".join(names.words_of(name)) for name in parameters)))
        last_words = sorted(re.escape(name.rpartition(" ")[2]) for name in self._chosen)
        self._chosen_stems = re.compile("|".join(last_words), re.IGNORECASE) if last_words else None
        # The scan cannot stand in for the user's patterns, and sees only ASCII.
        self._reads_everything = bool(self._patterns) or not "".join(last_words).isascii()
        name_sign = "|".join([names.SIGN, *(f"(?i:{word})" for word in last_words)])
        signs = [blobs.SIGN, name_sign, keys.SIGN, cards.SIGN, commands.SIGN, inserts.SIGN]
        self._scan = scanner([*signs, *(snippet.sign for snippet in SNIPPETS)])

    @classmethod
    def load(cls, engine: Engine, settings: Settings) -> Self:
        return cls(mask_key(engine), settings.mask_patterns, settings.mask_parameters)

    def mask(self, text: str, secrets: list[str] | None = None) -> str:
        """The text without its secrets and files. JSON stays JSON, and all else in it stays as it was written.

        The secrets that could recur unnoticed elsewhere are added to `secrets`.
        """
        if hash(text) in self._clean:
            return text
        if self._scan(text.encode("ascii", "replace")) or self._reads_everything:
            masked = self._masked(text, "", 0, [] if secrets is None else secrets)
            if masked != text:
                return masked
        if len(self._clean) >= _MOST_REMEMBERED:
            self._clean.clear()
        self._clean.add(hash(text))
        return text

    def digest(self, text: str) -> str:
        """Eight hex digits, which depend on this database's key."""
        return blake2b(text.encode(errors="replace"), key=self._key, digest_size=4).hexdigest()

    def mask_of(self, secret: str, *, is_number: bool = False) -> str:
        secret = _unescaped(secret)
        if is_long_and_random(secret):
            return write_mask(self.digest(secret.strip()))
        shape = shape_of(secret, is_number=is_number)
        digest = self.digest(cards.digits_of(secret) if cards.is_written_as_card(secret) else secret)
        return write_mask(str(shape), digest[: digits_in_mask(shape)])

    def replaced(self, text: str, found: list[Found]) -> str:
        """The text with a mask for each of these. Those that overlap share the mask of the first."""
        pieces: list[str] = []
        position = 0
        for start, end, quote, _ in sorted(found, key=lambda secret: (secret.start, -secret.end)):
            if start >= position and end > start:
                pieces += [text[position:start], quote, self.mask_of(text[start:end], is_number=bool(quote)), quote]
                position = end
            elif start < position:
                position = max(position, end)
        return "".join([*pieces, text[position:]])

    def _kind(self, name: str) -> Kind:
        return names.kind_of(name[-_LONGEST_NAME:], self._chosen)

    def _masked(self, text: str, label: Kind, depth: int, secrets: list[str]) -> str:
        """`label` is the kind of the JSON key that the text stands under."""
        narrow = text.encode("ascii", "replace")  # one byte for each character
        signs = self._scan(narrow) or []
        if not (signs or self._reads_everything):
            return text
        if _BLOBS in signs and not depth and (shorter := blobs.without_blobs(text, self.digest)) != text:
            text, narrow = shorter, shorter.encode("ascii", "replace")
            signs = self._scan(narrow) or []
        named = self._names_in(text, narrow) if _NAMES in signs or self._reads_everything else []
        found_keys = keys.keys_in(text) if _KEYS in signs else []
        numbers = cards.long_numbers_in(text) if _CARDS in signs else []
        has_surroundings = any(sign >= _COMMANDS for sign in signs)
        may_choose_field = _NAMES in signs and _VALUE_KEY.search(text)
        if not (named or found_keys or numbers or has_surroundings or may_choose_field or self._reads_everything):
            return text
        if depth < DEEPEST_JSON_IN_JSON and is_json(text):
            return self._masked_json(text, depth, secrets, may_list_arguments=_COMMANDS in signs or "--" in text)

        def label_of(secret: Found) -> Kind:
            return self._kind(prose.label_before(text, secret.start)) if secret.start else label

        # A page token can be a JSON web token.
        found = [key for key in found_keys if not (text.startswith("eyJ", key.start) and label_of(key) == "id")]
        for number in numbers:
            if cards.is_card(text, number, label_of(number)):
                by_form = cards.is_card(text, number, "")
                found.append(Found(number.start, number.end, prose.quote_for_number(text, number), by_form))
        found += _with_echoes(text, _values_of_names(text, named))
        found += _by_surroundings(text, signs)
        found += [Found(*match.span(), by_form=True) for each in self._patterns for match in each.finditer(text)]
        found = outside_masks(text, found)
        secrets += (_unescaped(text[each.start : each.end]) for each in found if not each.by_form)
        return self.replaced(text, found)

    def _names_in(self, text: str, narrow: bytes) -> list[Name]:
        lower = narrow.lower()
        places: list[int] = []
        for stem in names.STEMS:
            place = lower.find(stem)
            while place >= 0:
                places.append(place)
                place = lower.find(stem, place + 1)
        if self._chosen_stems:
            places += [match.start() for match in self._chosen_stems.finditer(text)]
        named: list[Name] = []
        end = 0
        for place in sorted(places):
            if place >= end:
                name, end = prose.name_around(text, place)
                if holds_secret(kind := self._kind(name)):
                    named.append((end, kind))
        return named

    def _masked_json(self, text: str, depth: int, secrets: list[str], *, may_list_arguments: bool) -> str:
        scalars, lists = labelled_scalars_in(text, self._kind)
        arguments: dict[int, str] = {}
        for items in lists if may_list_arguments else ():
            arguments |= self._masked_arguments(items, secrets)
        values = [arguments.get(scalar.start) or self._masked_scalar(scalar, depth, secrets) for scalar in scalars]
        return rewritten(text, zip(scalars, values, strict=True))

    def _masked_scalar(self, scalar: Scalar, depth: int, secrets: list[str]) -> str:
        value = scalar.value
        if holds_secret(scalar.kind):
            start = prose.without_scheme(value, 0)
            if is_secret(scalar.kind, value[start:]):
                secrets.append(value[start:])
                return value[:start] + self.mask_of(value[start:], is_number=scalar.is_number)
        masked = self._masked(value, scalar.kind, depth + 1, secrets)
        return self.mask_of(value, is_number=True) if scalar.is_number and masked != value else masked

    def _masked_arguments(self, items: list[Scalar], secrets: list[str]) -> dict[int, str]:
        """Read a list such as ["sshpass", "-p", "x"] as a command. Gives the masked items, by where they start."""
        if len(items) > _LONGEST_COMMAND or not any(item.value.startswith("-") for item in items):
            return {}
        line = " ".join(item.value for item in items)
        passwords = [line[each.start : each.end] for each in outside_masks(line, commands.passwords_in(line))]
        masked: dict[int, str] = {}
        for before, item in pairwise(items):
            if before.value.startswith("--") and not item.value.startswith("-"):
                item.kind = item.kind or self._kind(before.value)
            follows_option = before.value.startswith("-") or item.value.startswith("-")
            password = next(filter(item.value.endswith, passwords), None)
            if password and follows_option and " " not in item.value:
                secrets.append(password)
                masked[item.start] = item.value.removesuffix(password) + self.mask_of(password)
        return masked


def _by_surroundings(text: str, signs: list[int]) -> list[Found]:
    found = commands.passwords_in(text) if _COMMANDS in signs else []
    if _INSERTS in signs:
        found += inserts.inserted_secrets_in(text)
    for sign in signs:
        if sign >= _FIRST_SNIPPET:
            found += SNIPPETS[sign - _FIRST_SNIPPET].secrets_in(text)
    return found


def _values_of_names(text: str, named: list[Name]) -> list[Found]:
    found: list[Found] = []
    position = 0
    for end, kind in named:
        if end > position:
            values, position = prose.values_after(text, end, kind)
            found += values
    return found


def _with_echoes(text: str, found: list[Found]) -> list[Found]:
    """Add the places where these values stand again in quotes: an error often repeats one away from its name."""
    values = dict.fromkeys(text[each.start : each.end] for each in found if each.end - each.start >= _ECHO_LENGTH)
    echoes: list[Found] = []
    for value in [value for value in values if not value.isalpha()][:_MOST_ECHOES]:
        start = text.find(value)
        while start >= 0:
            end = start + len(value)
            if text[start - 1 : start] in ("'", '"') and text[end : end + 1] in ("'", '"', "\\"):
                echoes.append(Found(start, end))
            start = text.find(value, end)
    return found + echoes
