"""The result still shows the value from before the call."""

from collections.abc import Iterator

from ...jsontext import Json
from ...model import MASK_PREFIX, SUSPECT_VERDICTS, Call, Flag, Value
from ..check import Check, Context, FlagKind
from ..history.records import ShownRecord, plain_value, shape_of
from ..text.words import fold
from ..values.assessments import shown
from .writes import Sent, Write, write_of

IGNORED_ARGUMENT = FlagKind(
    "ignored_argument",
    "tool",
    "Ignored argument",
    "The tool reported success, but its result still shows the value from before the call.",
    "Fix the tool's code: it accepts this argument and does not store it. No change to the description will help.",
)

_SHORTEST_WORD = 4  # a shorter one may be a code for the stored value


def _plainly_differ(sent: Json, stored: Json) -> bool:
    """Whether two values cannot be two forms of one."""
    if isinstance(sent, bool) and isinstance(stored, bool):
        return sent != stored
    if not isinstance(sent, str) or not isinstance(stored, str) or MASK_PREFIX in sent + stored:
        return False
    if shape_of(sent) == shape_of(stored):
        return fold(sent) != fold(stored)
    are_words = all(word.isalpha() and len(word) >= _SHORTEST_WORD for word in (sent, stored))
    return are_words and fold(sent)[:2] != fold(stored)[:2]


def _is_ignored(value: Value, before: Json, write: Write, record: ShownRecord) -> bool:
    name = value.parameter.removeprefix(write.step.prefix)
    sent = write.step.fields.get(name)
    if value.changed_by != "tool" and (write.step.action != "update" or not _plainly_differ(sent, before)):
        return False
    after = write.step.record(record.id)
    if after and isinstance(sent, str) and sent in after.attributes.values():
        return False  # kept under another name, it may be waiting to take effect
    if value.changed_by == "tool":  # the value check knows units, dates and other forms
        return plain_value(before) == plain_value(value.stored)
    if after is None or after.attributes.get(name) != before:
        return False
    return value.verdict not in SUSPECT_VERDICTS


def _find(call: Call, context: Context) -> Iterator[Flag]:
    write = write_of(call, context)
    if write is None or not write.step.result:
        return
    if write.step.action != "update" and not any(value.changed_by == "tool" for value in call.values):
        return
    if (record := write.target) is None:
        return
    for value in list(call.values):
        name = value.parameter.rpartition(".")[2]
        before = record.attributes.get(name)
        if before is None or "[]" in value.parameter or not _is_ignored(value, before, write, record):
            continue
        if value.sent is None:
            value.sent, value.stored = value.stored, before
        reason = f"The model sent {shown(value.sent)}, but the result still shows {shown(before)}, as before the call."
        still = write.history.place_of(write.step.result_position, str(before), after=name)
        places = [still, write.history.place_in(record, before)]
        if flag := write.flag(IGNORED_ARGUMENT, Sent(value.parameter, value.sent), reason, places):
            yield flag


CHECK = Check((IGNORED_ARGUMENT,), _find)
