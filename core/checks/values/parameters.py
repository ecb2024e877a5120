"""What a parameter's name, description and schema say about its values. Worked out once for each definition."""

import re
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from ...jsontext import Json
from ...model import Definition
from ..by_version import by_version
from ..schema_paths import path_of, schema_at
from ..text.words import fold, name_words, stems, vocabulary
from .grammar.units import UNITS, Unit

Steps = tuple[str | int, ...]
Side = Literal["from", "to"]

CALENDAR_PARTS = vocabulary("year month week day weekday night hour minute second")
NEGATIVE_NAMES = vocabulary(
    "no non not disable disabled exclude excluded except avoid skip hide without ignore omit suppress"
)

_MOST_PATHS = 500  # a model can invent parameter names without end

_FILLER = stems("number num count total value flag boolean whether indicating name type id amount given specified")
_GENERIC_NAMES = vocabulary("value values item items name id amount date time datetime")
_SIDES: dict[str, Side] = {
    **dict.fromkeys(
        vocabulary("from origin source src start begin since after min departure pickup checkin old"), "from"
    ),
    **dict.fromkeys(
        vocabulary("to destination dest dst target end until before max return dropoff checkout new"), "to"
    ),
    "sender": "from",
    "outbound": "from",
    "recipient": "to",
    "arrival": "to",
}
_WRITTEN = vocabulary(
    """query q search keyword keywords term terms prompt question answer text body content contents message msg subject
    title heading label labels caption description summary note notes comment comments reason reasoning thought details
    instructions task goal topic code script command cmd args sql statement expression pattern regex glob filter
    selector xpath path paths file files filename filepath dir directory folder cwd url urls uri link html markdown
    data payload headers string str input output template slug branch tag tags memo reference purpose explanation
    element style font color colour field fields column columns key cursor token model rows cells context"""
)
_READS = vocabulary("get list search find read fetch query lookup look check count browse view show describe convert")
_MEASURES = {
    **dict.fromkeys(vocabulary("amount price cost fee budget balance salary payment fare tip deposit rent"), "money"),
    **dict.fromkeys(vocabulary("duration timeout interval delay ttl"), "time"),
    "temperature": "temperature",
}
_WHEN = vocabulary("arrival departure date day time")
_TIMED = vocabulary("duration time length timeout interval delay wait")
_NEVER_MEASURED = vocabulary("date id type name currency")
_UNIT_IN_PROSE = re.compile(r"(?:\bin |\(|\bnumber of |\bhow many |^)(?:whole |us )?([a-z]{2,}|%)")
_MINOR_UNIT = re.compile(r"\bcents\b|\bpence\b|(?:smallest|minor|lowest) (?:currency )?(?:unit|denomination)")


class Parameter(Struct, frozen=True, eq=False):
    path: str
    words: frozenset[str]  # of its name
    head: str  # the last of them
    topic: frozenset[str]  # stems by which a user might call it
    about: frozenset[str]  # stems of its description
    tool_words: tuple[str, ...]
    description: str  # folded
    schema: dict[str, Json]
    declared: bool
    unit: Unit | None
    dimension: str | None  # known even where the unit is not: an `amount` is money
    side: Side | None  # which end of a journey or a range it is
    written: bool  # the model is meant to compose it
    only_reads: bool  # its tool looks things up, and stores nothing

    def is_default(self, value: Json) -> bool:
        default = self.schema.get("default", self.schema.get("const"))
        return default is not None and (default == value or str(default) == value)


def _unit(words: list[str], description: str) -> Unit | None:
    if words[-1] in _NEVER_MEASURED:
        return None
    if _MINOR_UNIT.search(description) and not re.search(r"\b(?:not|dollars|euros)\b", description):
        return UNITS["cents"]
    # A short word is a unit only at the end of a name, as in `timeout_s`; and "min" is mostly a minimum.
    named = [word for word in reversed(words) if len(word) > 1 or (word == words[-1] and len(words) > 1)]
    timed = words[-1] == "min" and not _TIMED.isdisjoint(words)
    for word in (*named, *_UNIT_IN_PROSE.findall(description)):
        if word in UNITS and word not in CALENDAR_PARTS and (word != "min" or timed):
            return UNITS[word]
    return None


def _dimension(words: list[str]) -> str | None:
    """The last word says what it is: `payment_date` is no sum of money, though `price_per_night` is."""
    return None if "scroll" in words else _MEASURES.get(words[0] if "per" in words else words[-1])


def _siblings(root: Json) -> list[str]:
    properties = root.get("properties") if isinstance(root, dict) else None
    return list(properties) if isinstance(properties, dict) else []


def _describe(tool: str, path: str, definition: Definition | None) -> Parameter:
    root = definition and definition.parameters
    found = schema_at(root, path) if root else None
    holder = schema_at(root, path.rstrip("[]")) if root and path.endswith("[]") else None
    schema = found or {}
    description = schema.get("description") or (holder or {}).get("description")
    description = fold(description[:500]) if isinstance(description, str) else ""

    *parents, name = path.split(".")
    words = list(name_words(name)) or [""]
    if parents and _GENERIC_NAMES.issuperset(words):
        words = [*name_words(parents[-1]), *words]
    unit = None if "per" in words and _dimension(words) else _unit(words, description)
    sides: list[Side] = [_SIDES[word] for word in (*words, "".join(words[:2])) if word in _SIDES]
    beside = " ".join(_siblings(root) or [path]).lower()
    if _WHEN.issuperset(words) and "arriv" in beside:
        sides = []  # a flight departs before it arrives, but a guest arrives first
    elif not sides and words[-1] == "date" and "return" in beside and beside.count("date") == 2:
        sides = ["from"]
    return Parameter(
        path=path,
        words=frozenset(words),
        head=words[-1],
        topic=stems(" ".join(words)) - _FILLER,
        about=stems(description) - _FILLER,
        tool_words=name_words(tool),
        description=description,
        schema=schema,
        declared=not isinstance(root, dict) or found is not None or holder is not None,
        unit=unit,
        dimension=unit.dimension if unit else _dimension(words),
        side=sides[0] if sides else None,
        written=words[-1] in _WRITTEN or (words[-1] in ("name", "names") and not _WRITTEN.isdisjoint(words)),
        only_reads=not _READS.isdisjoint(name_words(tool)[:3]),
    )


@by_version
def _known_parameters(definition: Definition) -> dict[Steps | str, Parameter]:
    return {}


@lru_cache(maxsize=4096)
def _undefined_parameter(tool: str, path: str) -> Parameter:
    return _describe(tool, path, None)


def parameters_of(definition: Definition | None) -> dict[Steps | str, Parameter]:
    """Those that calls have used so far, by their steps and by their path."""
    return _known_parameters(definition) if definition else {}


def parameter_at(tool: str, steps: Steps, definition: Definition | None) -> Parameter:
    """The items of an array share one."""
    path = str(steps[0]) if len(steps) == 1 else path_of(steps)
    if definition is None:
        return _undefined_parameter(tool, path)
    known = _known_parameters(definition)
    parameter = known.get(path) or _describe(tool, path, definition)
    if len(known) < _MOST_PATHS:
        known[steps] = known[path] = parameter
    return parameter
