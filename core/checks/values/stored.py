"""Find what a tool's result says that it stored for each argument."""

import re

from msgspec import structs

from ...jsontext import Json, parse_or_text
from ...model import MASK_PREFIX, Call
from ...text_caches import cached_for_batch
from ..history.wrappings import unwrapped
from ..previews import is_preview
from ..text.words import name_words, vocabulary
from .arguments import Argument, read_argument
from .grammar.units import UNITS
from .parameters import Steps, parameter_at

_LONGEST_RESULT = 20_000  # a receipt is short; anything longer is a listing
_MOST_OBJECTS = 8

_ASIDE = vocabulary("meta metadata pagination previous old before original error usage")
_OPTIONAL_WORDS = vocabulary("in of at stored saved actual final date time datetime")
_PAIR = re.compile(
    r"""\b(?P<name>[A-Za-z_]{1,40})['"]? ?[:=] ?"""
    r"""(?:'(?P<single>[^'\n]{0,80})'|"(?P<double>[^"\n]{0,80})"|(?P<bare>[\w:.+-]{1,40})(?=[,;)}\n]|$))"""
)


@cached_for_batch
def _essence(name: str, tool: tuple[str, ...]) -> frozenset[str]:
    """What like names share: `duration_minutes` and `durationInSeconds`, `time` and `set_alarm`'s `alarm_time`."""
    words = frozenset(name_words(name))
    if len(words) > 1 and "id" not in words and "name" not in words:
        words = words.difference(tool[-1:])
    return words - _OPTIONAL_WORDS - UNITS.keys() or words


def _from_prose(text: str) -> dict[str, Json]:
    """Read `name: value` and `name=value` in text. A name that occurs twice gives no value."""
    pairs: dict[str, Json] = {}
    for name, single, double, bare in _PAIR.findall(text[:1000]):
        bare = bare.rstrip(".")
        pairs[name] = None if name in pairs or bare in ("None", "null") else single or double or bare
    return pairs


def _objects(result: str) -> list[dict[str, Json]]:
    """The result and the objects wrapped in it, outermost first. Rows of a list are other records, and are left out."""
    objects: list[dict[str, Json]] = []
    text, data = unwrapped(result)
    pending: list[Json] = [text if data is None else data]
    for value in pending:
        if isinstance(value, str):
            value = parse_or_text(value)
            value = _from_prose(value) if isinstance(value, str) else value
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        if not isinstance(value, dict):
            continue
        objects.append(value)
        for key, inner in value.items():
            wraps = isinstance(inner, dict) or (key in ("content", "text", "result", "output") and inner)
            if wraps and key not in _ASIDE and len(pending) < _MOST_OBJECTS:
                pending.append(inner)
    return objects


def _follow(record: Json, steps: Steps, sent: Json) -> Json:
    """What the record holds at the argument's path."""
    for step in steps:
        if isinstance(step, int):
            # Items are compared only where none was added or dropped, and are not plain values that may be reordered.
            if not (isinstance(record, list) and len(record) == len(sent) and isinstance(record[step], dict)):
                return None
            record = record[step]
        elif isinstance(record, dict):
            record = record.get(step)
        else:
            return None
        sent = sent[step]
    return record


def _under_like_name(argument: Argument, objects: list[dict[str, Json]], call: Call) -> Argument | None:
    """What the result reports under the one name that is like the parameter's."""
    parameter = argument.parameter
    essence, tool = _essence(parameter.path, parameter.tool_words), parameter.tool_words
    alike = [(key, value) for record in objects for key, value in record.items() if _essence(key[:80], tool) == essence]
    if len(alike) != 1 or alike[0][0] in call.evidence.arguments or not _is_plain(alike[0][1]):
        return None
    named, value = parameter_at(call.tool, (alike[0][0],), None), alike[0][1]
    if {named.head, parameter.head} == {"date", "time"} and not str(value).startswith(str(argument.value)[:4]):
        return None  # `start_date` and `start_time` are two halves
    if named.unit in (None, parameter.unit) and value == argument.value:
        return None
    parameter = structs.replace(parameter, unit=named.unit, dimension=named.dimension or parameter.dimension)
    report = read_argument(argument.steps, value, parameter)
    return report if report.kind is argument.kind else None


def _is_plain(value: Json) -> bool:
    return MASK_PREFIX not in value if isinstance(value, str) else isinstance(value, int | float)


def _report(argument: Argument, objects: list[dict[str, Json]], call: Call) -> Argument | None:
    """What the result reports for the argument, unless any part of it shows the value that was sent."""
    steps, first = argument.steps, None
    for record in objects:
        if steps[0] in record:
            value = _follow(record, steps, call.evidence.arguments)
            if value == argument.value:
                return None
            first = value if first is None else first
    if first is None:
        may_be_renamed = len(steps) == 1 and not argument.parameter.is_limit  # `seats` is no report of `min_seats`
        return _under_like_name(argument, objects, call) if may_be_renamed else None
    return read_argument(steps, first, argument.parameter) if _is_plain(first) else None


def reported_values(call: Call, arguments: list[Argument]) -> dict[Steps, Argument]:
    """What the result reports for each argument that it does not show as it was sent."""
    result = call.evidence.result or call.evidence.answer
    if not result or len(result) > _LONGEST_RESULT or not arguments:
        return {}
    if arguments[0].parameter.only_reads or is_preview(call.evidence.arguments):
        return {}  # what it returns describes the world, and is no record of what it was sent
    objects = _objects(result)
    reports: dict[Steps, Argument] = {}
    for argument in arguments if objects else ():
        if _is_plain(argument.value) and (report := _report(argument, objects, call)):
            reports[argument.steps] = report
    return reports
