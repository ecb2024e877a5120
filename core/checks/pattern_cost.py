"""Estimate what a schema's patterns would cost on a call, before running them.

A step is one state of a pattern tried on one character, and takes 10 to 15 ns at worst.
"""

import re
from dataclasses import dataclass

from .. import jsontext
from ..jsontext import Json

MOST_STEPS = 200_000
MOST_STATES = 2500  # a larger pattern takes milliseconds just to compile

_BACKTRACKING_FACTOR = 10
_BACKTRACKS = re.compile(r"\(\?(?:<?[=!]|>|P=)|\\[1-9k]|[*+?}]\+")
_TOKEN = re.compile(
    r"\\[pPux]\{[^}]{0,40}\}|\\.|\[(?:\\.|[^\]\\]){0,1000}\]|\{\s*(?P<least>\d*)\s*,?\s*(?P<most>\d*)\s*\}|.", re.DOTALL
)
_LONGEST_COUNT = 9


def states_of(pattern: str) -> int:
    """The size of a pattern with its counted repeats written out: `(ab){3}` has 6 states."""
    if len(pattern) > MOST_STATES:
        return len(pattern)
    groups: list[list[int]] = [[]]  # the size of each item so far, in each open group
    for token in _TOKEN.finditer(pattern):
        count = token["most"] or token["least"]
        if count and groups[-1]:
            groups[-1][-1] *= max(1, int(count[:_LONGEST_COUNT]))
        elif token[0] == "(":
            groups.append([])
        elif token[0] == ")" and len(groups) > 1:
            closed = groups.pop()
            groups[-1].append(sum(closed))
        else:
            groups[-1].append(1)
    return sum(map(sum, groups))


@dataclass(frozen=True)
class PatternCost:
    """Steps for each character of the arguments."""

    by_parameter: dict[str, int]  # for the patterns inside each top-level parameter
    anywhere: int  # for the patterns that may apply to any parameter

    def is_affordable(self, arguments: Json) -> bool:
        steps = self.anywhere * len(jsontext.dump(arguments)) if self.anywhere else 0
        if isinstance(arguments, dict):
            for name, steps_per_character in self.by_parameter.items():
                if name in arguments:
                    steps += steps_per_character * len(jsontext.dump(arguments[name]))
        return steps <= MOST_STEPS


def pattern_cost(schema: Json) -> PatternCost:
    """The cost of a schema that has no `$ref`s left."""
    if not isinstance(schema, dict):
        return PatternCost({}, 0)
    costs = {name: _steps_per_character(inner) for name, inner in schema.get("properties", {}).items()}
    rest = {keyword: value for keyword, value in schema.items() if keyword != "properties"}
    return PatternCost({name: steps for name, steps in costs.items() if steps}, _steps_per_character(rest))


def _steps_per_character(schema: Json) -> int:
    if isinstance(schema, list):
        return sum(map(_steps_per_character, schema))
    if not isinstance(schema, dict):
        return 0
    steps = 0
    for keyword, value in schema.items():
        if keyword == "pattern":
            steps += _steps_of_pattern(value)
        elif keyword == "properties":  # a character lies in one property only
            steps += max(map(_steps_per_character, value.values()), default=0)
        elif keyword == "patternProperties":
            steps += sum(map(_steps_of_pattern, value)) + _steps_per_character(list(value.values()))
        elif keyword == "dependentSchemas":
            steps += _steps_per_character(list(value.values()))
        elif keyword not in ("enum", "const", "dependentRequired"):
            steps += _steps_per_character(value)
    return steps


def _steps_of_pattern(pattern: str) -> int:
    return states_of(pattern) * (_BACKTRACKING_FACTOR if _BACKTRACKS.search(pattern) else 1)
