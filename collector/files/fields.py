"""Make a transcript of JSON in any shape, from the paths that the user gives, and suggest paths where none is given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...core.jsontext import Json
from ..shapes.parts import Object
from .cells import at_path, nested

MESSAGE_KEYS = frozenset({"messages", "contents", "input", "output"})
_NESTED_KEYS = MESSAGE_KEYS | {"tools", "scores"}
_OTHER_KEYS = frozenset(
    {"id", "time", "tools", "scores", "system", "instructions", "model", "environment", "release", "user", "agent"}
)
_MOST_KEYS_NAMED = 12
_LONGEST_KEY_NAMED = 40
_DEEPEST_SUGGESTION = 5


@dataclass(frozen=True)
class FieldPaths:
    """The options of `toolwatch import` that say where a record keeps each part of a transcript."""

    records: str | None = None
    messages: Sequence[str] = ()
    tools: str | None = None
    id: str | None = None
    time: str | None = None
    scores: Sequence[str] = ()


class FieldReader:
    """Reads one file's records by the paths, and remembers which of them led nowhere."""

    def __init__(self, paths: FieldPaths) -> None:
        self._paths = paths
        self._found: set[str] = set()
        self._missed: dict[str, str] = {}  # each option with its path, and the keys of a record that lacked it

    def records_in(self, document: Json) -> list[Json]:
        if not self._paths.records:
            return [document]
        records = nested(at_path(document, self._paths.records))
        if not isinstance(records, list):
            raise ValueError(f"there is no list at --records {self._paths.records} ({_keys_of(document)})")
        return records

    def transcript(self, record: Json) -> Json:
        """The record in a transcript's form. Raises ValueError if it has no messages."""
        if not isinstance(record, dict):
            return record
        if self._paths.messages:
            # Any other key may mean something else here than it does in a transcript.
            transcript = {key: value for key, value in record.items() if key in _OTHER_KEYS}
            transcript["messages"] = self._messages(record)
        elif "role" in record or not MESSAGE_KEYS.isdisjoint(record):
            transcript = dict(record)
        else:
            raise ValueError(f"no messages were found ({_keys_of(record)}); {_advice(record)}")
        for key, path in (("tools", self._paths.tools), ("id", self._paths.id), ("time", self._paths.time)):
            if path:
                transcript[key] = self._value(record, key, path)
        if self._paths.scores:
            transcript["scores"] = self._scores(record)
        return transcript

    def paths_never_found(self) -> list[str]:
        """A cause for each path that no record had, since it is likely to be misspelt."""
        return [
            f"no record has {option} ({keys})" for option, keys in self._missed.items() if option not in self._found
        ]

    def _value(self, record: Object, name: str, path: str) -> Json:
        option = f"--{name} {path}"
        value = at_path(record, path)
        if value is not None:
            self._found.add(option)
        elif option not in self._missed:
            self._missed[option] = _keys_of(record)
        return nested(value) if name in _NESTED_KEYS else value

    def _messages(self, record: Object) -> list[Json]:
        if all(at_path(record, path) is None for path in self._paths.messages):
            wanted = " or ".join(self._paths.messages)
            raise ValueError(f"there is nothing at --messages {wanted} ({_keys_of(record)}); {_advice(record)}")
        messages: list[Json] = []
        for path in self._paths.messages:
            found = self._value(record, "messages", path)
            if found is not None:
                messages += found if isinstance(found, list) else [found]
        return messages

    def _scores(self, record: Object) -> list[Json]:
        """A path leads to several scores, or to the value of one that is named after the path's last key."""
        scores: list[Json] = []
        for path in self._paths.scores:
            found = self._value(record, "scores", path)
            if isinstance(found, list):
                scores += found
            else:
                by_name = found if isinstance(found, dict) else {path.rpartition(".")[2]: found}
                scores += ({"name": name, "value": value} for name, value in by_name.items())
        return scores


def from_table(row: Object) -> Object:
    """A table's row with a transcript's columns added under their usual names, and their JSON decoded."""
    known: Object = {}
    for column, cell in row.items():
        key = column.lower()
        if key in _NESTED_KEYS:
            known[key] = nested(cell)
        elif key in _OTHER_KEYS:
            known[key] = cell
    return row | known


def _shown(key: str) -> str:
    return key if key.isprintable() and len(key) <= _LONGEST_KEY_NAMED else repr(key[:_LONGEST_KEY_NAMED])


def _keys_of(record: Json) -> str:
    if not isinstance(record, dict) or not record:
        return "it has no keys"
    names = [_shown(key) for key in list(record)[:_MOST_KEYS_NAMED]]
    if len(record) > _MOST_KEYS_NAMED:
        names.append("...")
    return f"its keys are {', '.join(names)}"


def _advice(record: Object) -> str:
    keys = next(_paths_to_messages(record, []), None)
    if keys is None:
        return "name the field that holds them with --messages PATH"
    if None not in keys:
        return f"try --messages {_dotted(keys)}"
    split = keys.index(None)
    return f"try --records {_dotted(keys[:split])} --messages {_dotted(keys[split + 1 :])}"


def _dotted(keys: list[str | None]) -> str:
    return ".".join("0" if key is None else _shown(key) for key in keys)


def _paths_to_messages(value: Json, keys: list[str | None]) -> Iterator[list[str | None]]:
    """The keys that lead to each list of messages. None stands for the items of a list."""
    value = nested(value)
    if len(keys) > _DEEPEST_SUGGESTION:
        return
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _paths_to_messages(item, [*keys, key])
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        if "role" in value[0]:
            yield keys
        else:
            yield from _paths_to_messages(value[0], [*keys, None])
