"""The records in a result: each object that has an id, with those listed beside it."""

import re
from collections import deque
from collections.abc import Iterable
from itertools import islice, repeat

from ...jsontext import Json
from ...model import MASK_PREFIX
from ...text_caches import cached_for_batch
from ..lazy import lazy
from ..text.words import fold, name_words, stem, stems, vocabulary

_MOST_OBJECTS = 500  # of one result
_CONTAINERS = (dict, list)
_BARE_IDS = vocabulary("id uuid guid key")
_ID_WORDS = _BARE_IDS | vocabulary("ids number numbers no code sku ref reference identifier")
_STAND_INS = ("name", "token")  # for an id, where an object has none
_LONGEST_ID = 100
_LONGEST_TRAIT = 60  # characters; more is prose, which nobody repeats
_OF_THE_ANSWER = frozenset({("request", "id"), ("trace", "id"), ("correlation", "id"), ("timestamp",)})
_STATE_NAMES = stems("status state")

DATE = re.compile(r"\d{4}-\d\d-\d\d")


@cached_for_batch
def name_stems(name: str) -> frozenset[str]:
    """What a name is about: `line_ids` and `lineId` are both about a line."""
    return frozenset(stem(word) for word in name_words(name) if word not in _ID_WORDS)


@cached_for_batch
def names_an_id(name: str) -> bool:
    words = name_words(name)
    return bool(words) and (words[-1] in _ID_WORDS or words[0] == "id")


def is_about_the_answer(name: str) -> bool:
    """Whether a field is new in every result, whichever record that shows."""
    return name_words(name) in _OF_THE_ANSWER


def is_state(name: str) -> bool:
    """Whether a field tells what state its record is in."""
    return not _STATE_NAMES.isdisjoint(name_stems(name))


def is_trait(value: Json) -> bool:
    """Whether people could tell a record by the value. Numbers and very short words turn up by chance."""
    if not isinstance(value, str) or MASK_PREFIX in value:
        return False
    return 3 <= len(value) <= _LONGEST_TRAIT and value.lower() not in ("yes", "none", "true", "false", "other")


def as_id(value: Json) -> str | None:
    """The value as text, if it could be an id. A masked one could be any."""
    if type(value) is int:
        return str(value)
    if isinstance(value, str) and 0 < len(value) <= _LONGEST_ID and MASK_PREFIX not in value:
        return value
    return None


def shape_of(text: str) -> str:
    """What ids of one kind share: `T-101` and `T-207` are both `T-999`, and all addresses are `@`."""
    return "@" if "@" in text else re.sub(r"\d", "9", text)


def plain_value(value: Json) -> Json:
    """A form in which 2, 2.0 and "2" are equal, and so are "Open" and "open"."""
    if isinstance(value, dict):
        return {name: plain_value(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [plain_value(inner) for inner in value]
    if isinstance(value, str):
        return fold(value).strip().removesuffix(".0")
    return str(value).lower().removesuffix(".0")


class ShownRecord:
    """An object that a result showed."""

    def __init__(self, id: str, id_name: str, fields: dict[str, Json], message: int, holder: str) -> None:
        self.id = id
        self.id_name = id_name  # of the field that holds the id
        self.fields = fields
        self.message = message  # the result's index in `Trace.messages`
        self.holder = holder  # the name that it is listed under, or else the tool's
        self.listed_with: list[ShownRecord] = []  # the records of its list, itself included; empty if it stands alone

    @lazy
    def attributes(self) -> dict[str, Json]:
        """Its plain fields, and those of the objects directly in it, by their names."""
        attributes: dict[str, Json] = {}
        for name, value in self.fields.items():
            if type(value) not in _CONTAINERS:
                attributes[str(name)] = value
            elif isinstance(value, dict):
                for inner_name, inner in value.items():
                    if type(inner) not in _CONTAINERS and (inner_name == name or inner_name not in self.fields):
                        attributes[str(inner_name)] = inner
        return attributes

    @lazy
    def traits(self) -> dict[str, str]:
        """The attributes that people could tell it by, with its id."""
        named = {self.id_name or "id": self.id} | self.attributes
        return {name: value for name, value in named.items() if is_trait(value)}


@cached_for_batch
def _id_name(names: tuple[str, ...], holder: str) -> str | None:
    """Which of an object's fields is its own id, and no reference to another record."""
    candidates = [name for name in names if isinstance(name, str) and names_an_id(name)]
    bare = [name for name in candidates if name.lower().strip("_") in _BARE_IDS]
    candidates.sort(key=lambda name: "id" not in name_words(name))
    like_holder = [name for name in candidates if name_stems(name) and name_stems(name) <= name_stems(holder)]
    ending_in_id = [name for name in candidates if "id" in name_words(name)]
    named = [name for name in _STAND_INS if name in names]
    return next(iter(bare + like_holder + ending_in_id + candidates + named), None)


def _is_map_of_records(value: dict[str, Json]) -> bool:
    """Whether objects are listed under their ids, as in {"A1": {"id": "A1"}}."""
    for key, inner in value.items():
        if not isinstance(inner, dict) or (key not in inner.values() and str(key).replace("_", "").isalpha()):
            return False
    return True


def lacks_an_id(fields: dict[str, Json], holder: str) -> bool:
    """Whether an object has no id of its own, or only something that stands in for one."""
    id_name = _id_name(tuple(fields), holder)
    return id_name is None or id_name in _STAND_INS or as_id(fields[id_name]) is None


def _record(fields: dict[str, Json], message: int, holder: str, key: str | None) -> ShownRecord | None:
    """An object without an id goes by the key that it is listed under."""
    if key and lacks_an_id(fields, holder):
        return ShownRecord(key, "", fields, message, holder)
    id_name = _id_name(tuple(fields), holder)
    own_id = as_id(fields[id_name]) if id_name else None
    return ShownRecord(own_id, id_name, fields, message, holder) if own_id and id_name else None


def _members(value: Json) -> Iterable[tuple[Json, Json]] | None:
    """What an array or a map of records lists, each with its key. None for an object that stands alone."""
    if isinstance(value, list):
        return zip(repeat(None), value[:_MOST_OBJECTS])
    return islice(value.items(), _MOST_OBJECTS) if _is_map_of_records(value) else None


def records_in(data: Json, message: int, tool: str) -> dict[str, ShownRecord]:
    """By their ids, the outermost winning."""
    found: dict[str, ShownRecord] = {}
    pending: deque[tuple[str, Json]] = deque([(tool, data)])
    room = _MOST_OBJECTS
    while pending and room > 0:
        holder, value = pending.popleft()
        members = _members(value)
        listed: list[ShownRecord] = []
        for key, member in [(None, value)] if members is None else members:
            room -= 1
            if isinstance(member, list):
                pending.append((holder, member))
            elif isinstance(member, dict):
                for name, inner in member.items():
                    if type(inner) in _CONTAINERS:
                        pending.append((str(name), inner))
                if record := _record(member, message, holder, as_id(key) if key else None):
                    found.setdefault(record.id, record)
                    if members is not None:
                        listed.append(record)
                        record.listed_with = listed
    return found
