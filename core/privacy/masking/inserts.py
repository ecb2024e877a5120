"""Passwords in SQL's INSERT, where a value's name is its place in the list of columns."""

import re

from .names import Kind, is_secret, kind_of
from .spans import Found

SIGN = r"(?i:(?:pass|pwd|secret|token|key)[^()]*\)\s*values)"

_COLUMNS = re.compile(r"\((?P<columns>[^()]{1,2000})\)\s{0,40}values\s{0,40}(?=\()", re.IGNORECASE)
_TEXT = r"'(?:[^']|'')*+'"
_ROW = re.compile(rf",?\s*+\((?P<values>(?:{_TEXT}|\((?:{_TEXT}|[^'()])*+\)|[^'()])*+)\)")
_VALUE = re.compile(rf"\s*+((?:{_TEXT}|\((?:{_TEXT}|[^'()])*+\)|[^',()])++)")
_LONGEST_ROW = 4000


def inserted_secrets_in(text: str) -> list[Found]:
    found: list[Found] = []
    position = 0
    while statement := _COLUMNS.search(text, position):
        kinds: list[Kind] = [kind_of(column.strip()) for column in statement["columns"].split(",")]
        position = statement.end()
        while row := _ROW.match(text, position, position + _LONGEST_ROW):
            position = row.end()
            for kind, value in zip(kinds, _VALUE.finditer(text, *row.span("values")), strict=False):
                literal = re.search(_TEXT, value[1])  # also inside a call such as crypt('...', ...)
                if literal and is_secret(kind, literal[0][1:-1]):
                    found.append(Found(value.start(1) + literal.start() + 1, value.start(1) + literal.end() - 1))
    return found
