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
from ..tool_purpose import only_reads
from .descriptions import CALENDAR_PARTS, stated_default, stated_examples, stated_options, stated_scale, stated_unit
from .grammar.units import Unit

Steps = tuple[str | int, ...]
Side = Literal["from", "to"]

_LONGEST_DESCRIPTION = 500
_MOST_PATHS = 500  # a model can invent parameter names without end

_FILLER = stems("number num count total value flag boolean whether indicating name type id amount given specified")
_GENERIC_NAMES = vocabulary("value values item items name id amount date time datetime")
_FROM = vocabulary(
    "from origin source src start starts begin since after min departure pickup checkin old sender outbound"
)
_TO = vocabulary(
    "to destination dest dst target end ends until before max return dropoff checkout new recipient arrival"
)
_WRITTEN = vocabulary(
    """query q search keyword keywords term terms prompt question answer text body content contents message msg subject
    title heading label labels caption description summary note notes comment comments reason reasoning thought details
    instructions task goal topic code script command cmd args sql statement expression pattern regex glob filter
    selector xpath path paths file files filename filepath dir directory folder cwd url urls uri link html markdown
    data payload headers string str input output template slug branch tag tags memo reference purpose explanation
    justification rationale remarks feedback narrative bio excerpt greeting announcement
    element style font color colour field fields column columns key cursor token model rows cells context"""
)
_DIMENSIONS = {
    **dict.fromkeys(vocabulary("amount price cost"), "money"),
    **dict.fromkeys(vocabulary("duration timeout interval delay ttl"), "time"),
    "temperature": "temperature",
}
_COUNT_WORDS = vocabulary("number num count quantity qty")
_HEAD_COUNTS = vocabulary("guests attendees participants passengers travelers travellers diners headcount pax") | {
    "party size",
    "group size",
}
_PEOPLE = stems("people")
_PLURAL = re.compile(r"(?:[^sui]s|children|people)$")
_WHEN = vocabulary("arrival departure date day time")
_LIMIT_WORDS = vocabulary("max min maximum minimum limit")
_LIMIT = re.compile(r"(?:the |a )?(?:max|min|upper|lower|highest|lowest)")


class Parameter(Struct, frozen=True, eq=False):
    path: str
    words: frozenset[str]  # of its name
    head: str  # the last of them
    topic: frozenset[str]  # stems by which a user might call it
    about: frozenset[str]  # stems of its description
    tool_words: tuple[str, ...]
    description: str  # folded
    examples: tuple[str, ...]  # that its description gives
    options: tuple[str, ...]  # that its schema or its description lists
    schema: dict[str, Json]
    declared: bool
    required: bool
    unit: Unit | None
    scale: float  # a million, where it is in millions
    dimension: str | None  # known even where the unit is not: an `amount` is money
    side: Side | None  # which end of a journey or a range it is
    is_count: bool  # it says how many there are of something
    is_calendar_part: bool  # such as `day` or `hour`
    is_numeric: bool  # by its schema
    is_limit: bool  # a maximum or a minimum
    written: bool  # the model is meant to compose it
    only_reads: bool  # its tool looks things up, and stores nothing

    def is_default(self, value: Json) -> bool:
        """Whether the schema, or else the description, gives this value as the default."""
        default = self.schema.get("default", self.schema.get("const"))
        if default is None:
            return "default" in self.description and stated_default(self.description) == str(value).lower()
        return default == value or str(default) == value


def _dimension(words: list[str], description: str) -> str | None:
    """What the name says that it measures. The last word decides: `price_date` is no sum of money."""
    head = words[0] if "per" in words else words[-1]
    if head == "amount" and ("unit" in description or "scroll" in words):
        return None
    return _DIMENSIONS.get(head)


def _is_count(words: list[str], description: str, path: str) -> bool:
    """Whether it is like `num_rooms`, `replicas` or "The number of seats"."""
    if not _COUNT_WORDS.isdisjoint(words) and words[-1] != "number":
        return True
    is_plural = _PLURAL.search(words[-1]) is not None and "[]" not in path
    return is_plural or "number of" in description or "how many" in description


def _counts_people(words: list[str]) -> bool:
    """Whether it is the whole head count, as `party_size` and `num_guests` are and `adults` is not."""
    return " ".join(word for word in words if word not in _COUNT_WORDS and word not in ("of", "total")) in _HEAD_COUNTS


def _side(words: list[str], siblings: str) -> Side | None:
    """Which end of a journey or a range it is, given the names of all the tool's parameters."""
    if _WHEN.issuperset(words) and "arriv" in siblings:
        return None  # a flight departs before it arrives, but a guest arrives first
    for word in (*words, "".join(words[:2])):
        if word in _FROM or word in _TO:
            return "from" if word in _FROM else "to"
    is_beside_return_date = words[-1] == "date" and "return" in siblings and siblings.count("date") == 2
    return "from" if is_beside_return_date else None


def _members(root: Json, keyword: str) -> list[str]:
    """The names under a schema's `properties` or `required`."""
    members = root.get(keyword) if isinstance(root, dict) else None
    return [name for name in members if isinstance(name, str)] if isinstance(members, dict | list) else []


def _describe(tool: str, path: str, definition: Definition | None) -> Parameter:
    root = definition and definition.parameters
    found = schema_at(root, path) if root else None
    array = schema_at(root, path.rstrip("[]")) if root and path.endswith("[]") else None
    schema = found or {}
    description = schema.get("description") or (array or {}).get("description")
    description = description[:_LONGEST_DESCRIPTION] if isinstance(description, str) else ""
    folded = fold(description)

    *parents, name = path.split(".")
    words = list(name_words(name)) or [""]
    if parents and _GENERIC_NAMES.issuperset(words):
        words = [*name_words(parents[-1]), *words]
    unit = stated_unit(words, description, schema)
    dimension = unit.dimension if unit else _dimension(words, folded)
    counts_people = _counts_people(words)
    return Parameter(
        path=path,
        words=frozenset(words),
        head=words[-1],
        topic=stems(" ".join(words)) - _FILLER | (_PEOPLE if counts_people else frozenset()),
        about=stems(folded) - _FILLER,
        tool_words=name_words(tool),
        description=folded,
        examples=stated_examples(description),
        options=stated_options(schema, description),
        schema=schema,
        declared=not isinstance(root, dict) or found is not None or array is not None,
        required=path in _members(root, "required"),
        unit=unit,
        scale=stated_scale(words, folded),
        dimension=dimension,
        is_count=counts_people or (not dimension and _is_count(words, folded, path)),
        is_calendar_part=words[-1] in CALENDAR_PARTS,
        is_numeric=schema.get("type") in ("integer", "number"),
        side=_side(words, " ".join(_members(root, "properties") or [path]).lower()),
        is_limit=not _LIMIT_WORDS.isdisjoint(words) or _LIMIT.match(folded) is not None,
        written=words[-1] in _WRITTEN or (words[-1] in ("name", "names") and not _WRITTEN.isdisjoint(words)),
        only_reads=only_reads(tool, definition) is True,
    )


@by_version
def _known_parameters(definition: Definition) -> dict[Steps | str, Parameter]:
    return {}


@lru_cache(maxsize=4096)
def _undefined_parameter(tool: str, path: str) -> Parameter:
    return _describe(tool, path, None)


def parameters_of(definition: Definition | None) -> dict[Steps | str, Parameter]:
    """The parameters that calls have used so far, by their steps and by their path."""
    return _known_parameters(definition) if definition else {}


def parameter_at(tool: str, steps: Steps, definition: Definition | None) -> Parameter:
    """The parameter at these steps. The items of an array share one."""
    path = str(steps[0]) if len(steps) == 1 else path_of(steps)
    if definition is None:
        return _undefined_parameter(tool, path)
    known = _known_parameters(definition)
    parameter = known.get(path) or _describe(tool, path, definition)
    if len(known) < _MOST_PATHS:
        known[steps] = known[path] = parameter
    return parameter
