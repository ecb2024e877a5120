"""What a rejection can be about: the parameters that were sent or declared, and their values."""

from collections.abc import Collection
from functools import cached_property
from itertools import islice

from ...jsontext import Json
from ...model import Definition
from ..by_version import by_version
from ..validation import declared_paths

_MOST_VALUES = 500
_ROOTS = ("body", "query", "params", "data", "arguments", "args", "input", "kwargs", "request", "attributes")


def squeezed(name: str) -> str:
    """`end_date`, `endDate` and `EndDate` are one name."""
    return name.lower().replace("_", "").replace("-", "")


def _by_name(paths: list[str]) -> dict[str, str]:
    """Each path under its own spelling, and under its last key where no other path has taken that."""
    last_keys = {squeezed(path.rpartition(".")[2]): path for path in reversed(paths) if not path.endswith("[]")}
    return last_keys | {squeezed(path): path for path in paths}


@by_version
def _declared_by_name(definition: Definition) -> dict[str, str]:
    return _by_name(list(declared_paths(definition)))


class CallParameters:
    """One call's parameters, found by the name or the value that a rejection gives."""

    def __init__(self, definition: Definition | None, arguments: Json, faulty: Collection[str] = ()) -> None:
        self.definition = definition if definition and isinstance(definition.parameters, dict) else None
        self.has_schema = self.definition is not None
        self.arguments = arguments
        self.faulty = faulty  # the paths that break the schema

    @cached_property
    def values(self) -> list[tuple[str, Json]]:
        """Everything that was sent, objects and arrays included, shallowest first."""
        found: list[tuple[str, Json]] = [("", self.arguments)]
        for path, value in found:
            room = max(0, _MOST_VALUES - len(found))
            if isinstance(value, dict):
                found += [(f"{path}.{key}" if path else key, item) for key, item in islice(value.items(), room)]
            elif isinstance(value, list):
                found += [(f"{path}[]", item) for item in value[:room]]
        return found[1:]

    @cached_property
    def sent(self) -> dict[str, Json]:
        return dict(reversed(self.values))

    @cached_property
    def by_name(self) -> dict[str, str]:
        return _by_name(list(self.sent)) | (_declared_by_name(self.definition) if self.definition else {})

    def locate(self, path: str) -> str | None:
        """The call's own path for one that a validator gave, which may add a root or leave out indexes."""
        if path in self.sent:
            return path
        steps = squeezed(path).split(".")
        while len(steps) > 1 and steps[0] in _ROOTS and ".".join(steps[:2]) not in self.by_name:
            steps.pop(0)
        if found := self.by_name.get(".".join(steps)):
            return found
        found = self.by_name.get(steps[-1])
        return found if found and len(steps) > 1 and squeezed(found).startswith(steps[0].removesuffix("[]")) else None

    def holding(self, quoted: str, *, ending: bool = False) -> list[str]:
        """The paths whose value a text quotes."""
        if ending:  # the text quotes only what was left over after a date, so the longest such values are meant
            dates = [(len(value), path) for path, value in self.values if _is_date_ending(value, quoted)]
            return list(dict.fromkeys(path for length, path in dates if length == max(dates)[0]))
        bare = quoted[1:-1] if len(quoted) > 1 and quoted[0] == quoted[-1] and quoted[0] in "'\"`" else quoted
        spellings = (bare, {"null": "None", "true": "True", "false": "False"}.get(bare))
        texts = [(path, str(value)) for path, value in self.values if not (value and isinstance(value, dict | list))]
        exact = [path for path, text in texts if text in spellings]
        # Tools often put a value in capitals before they look it up in an enum.
        holders = list(dict.fromkeys(exact or (path for path, text in texts if text.upper() == bare)))
        return [path for path in holders if path in self.faulty] or holders


def _is_date_ending(value: Json, ending: str) -> bool:
    return (
        isinstance(value, str) and value.endswith(ending) and value[: -len(ending)][-1:].isdigit() and len(value) < 80
    )
