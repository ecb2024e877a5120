"""The result still shows the value from before the call."""

from collections.abc import Iterator

from ...model import Call, Flag
from ..check import Check, Context, FlagKind
from ..values.assessments import shown
from .records import plain_value
from .writes import Sent, write_of

IGNORED_ARGUMENT = FlagKind(
    "ignored_argument",
    "tool",
    "Ignored argument",
    "The tool reported success, but its result still shows the value from before the call.",
    "Fix the tool's code: it accepts this argument and does not store it. No change to the description will help.",
)


def _find(call: Call, context: Context) -> Iterator[Flag]:
    """The value check has found what the tool stored differently. This tells which of it was there before."""
    changed = [value for value in call.values if value.changed_by == "tool"]
    write = write_of(call, context) if changed else None
    if write is None or (record := write.target) is None:
        return
    for value in changed:
        argument = Sent(value.parameter, value.sent)
        before = record.attributes.get(argument.name)
        if before is not None and "[]" not in argument.path and plain_value(before) == plain_value(value.stored):
            reason = (
                f"The model sent {shown(value.sent)}, but the result still shows {shown(before)}, as before the call."
            )
            still = write.history.place_of(write.step.result_position, str(before), after=argument.name)
            if flag := write.flag(IGNORED_ARGUMENT, argument, reason, [still, write.history.place_in(record, before)]):
                yield flag


CHECK = Check((IGNORED_ARGUMENT,), _find)
