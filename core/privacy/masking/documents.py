"""The strings and numbers of a JSON text, so that some can be rewritten and all else stays as it was written."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from ... import jsontext
from .fields import is_document, is_value_key, kind_of_field
from .names import Kind

DEEPEST_JSON_IN_JSON = 6

_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*+:)?|-?\d[\d.eE+-]*+|[\[\]{}]')
_SCHEMA = re.compile(r'\{\s*"(?:type"\s*:\s*(?:\[|"(?:string|integer|number|object|array)")|\$ref"|anyOf"|title")')
_LOCATORS = frozenset({"locator", "selector", "element", "target"})


@dataclass(slots=True)
class Scalar:
    """A key, a string or a number."""

    start: int
    end: int
    value: str
    is_number: bool = False
    is_key: bool = False
    kind: Kind = ""  # of the name that it stands under


@dataclass(slots=True)
class _Container:
    is_list: bool
    inherited: Kind  # a list's name, or a name that the user chose, covers the members
    key: str = ""  # that it stands under
    members: list[tuple[str, Scalar]] = field(default_factory=list)


def is_json(text: str) -> bool:
    if text.lstrip()[:1] in ("{", "[", '"'):
        with suppress(ValueError):
            jsontext.parse(text)
            return True
    return False


def _scalar(token: re.Match[str]) -> Scalar:
    string = token[1]
    if string is None:
        return Scalar(*token.span(), token[0], is_number=True)
    value = jsontext.parse(string) if "\\" in string else string[1:-1]
    return Scalar(*token.span(1), value, is_key=token[2] is not None)


def scalars_in(text: str) -> list[Scalar]:
    return [_scalar(token) for token in _TOKEN.finditer(text) if token[0] not in "[]{}"]


def _label_field(members: list[tuple[str, Scalar]], kind_of: Callable[[str], Kind]) -> None:
    unnamed = [(key, scalar) for key, scalar in members if not scalar.kind and is_value_key(key)]
    values = [scalar for key, scalar in unnamed if not is_document(key, scalar.value)]
    if values and (kind := kind_of_field([(key, scalar.value) for key, scalar in members], kind_of)):
        for scalar in values:
            scalar.kind = kind


def labelled_scalars_in(text: str, kind_of: Callable[[str], Kind]) -> tuple[list[Scalar], list[list[Scalar]]]:
    """Every scalar with the kind of its name; and the scalars of each list, which may be a command's arguments."""
    scalars: list[Scalar] = []
    lists: list[list[Scalar]] = []
    containers = [_Container(is_list=False, inherited="")]
    kind: Kind = ""
    key = ""
    for token in _TOKEN.finditer(text):
        written = token[0]
        if written in ("[", "{"):
            passes_on = written == "[" or (kind == "chosen" and not _SCHEMA.match(text, token.start()))
            kind = kind if passes_on else ""
            containers.append(_Container(written == "[", kind, key))
        elif written in ("]", "}"):
            closed = containers.pop()
            kind = containers[-1].inherited
            if closed.is_list:
                lists.append([scalar for _, scalar in closed.members])
            else:
                _label_field(closed.members, kind_of)
                if closed.key in _LOCATORS:  # as in {"locator": {"by": "css", "value": "#password"}, "text": ...}
                    containers[-1].members += [(closed.key, scalar) for _, scalar in closed.members]
        else:
            scalars.append(scalar := _scalar(token))
            if scalar.is_key:
                key = scalar.value
                kind = containers[-1].inherited or kind_of(key)
            else:
                scalar.kind = kind
                containers[-1].members.append((key, scalar))
    return scalars, lists


def rewritten(text: str, values: Iterable[tuple[Scalar, str]]) -> str:
    """The text with these values, given in its order, in place of its scalars. A changed number becomes a string."""
    pieces: list[str] = []
    position = 0
    for scalar, value in values:
        if value != scalar.value:
            pieces += [text[position : scalar.start], jsontext.dump(value)]
            position = scalar.end
    return "".join([*pieces, text[position:]])
