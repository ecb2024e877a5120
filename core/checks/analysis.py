"""Run every check, in the order that they build on each other."""

from collections.abc import Callable, Sequence
from functools import partial

from ..model import Call, DateOrder, Trace
from .check import Check, Context
from .memo import new_memo
from .outcomes import set_outcome
from .recovery import follow_recovery
from .registry import all_checks
from .retries import find_retries
from .value_flags import flag_suspect_values
from .values import check_values


def _add_flags(check: Check, call: Call, context: Context) -> None:
    call.flags += check.find(call, context)


def run_checks(
    traces: Sequence[Trace], date_order_of: Callable[[str], DateOrder | None]
) -> list[tuple[Trace, Exception]]:
    """Fill in the outcomes, values and flags of the traces' calls.

    A check that crashes costs only its own findings, and is returned. One check runs over all the traces before the
    next begins, which keeps its code in the processor's cache.
    """
    memo = new_memo()
    contexts = [Context(trace, date_order_of(trace.calls[0].service), memo) for trace in traces if trace.calls]
    crashes: list[tuple[Trace, Exception]] = []

    def on_each_trace(step: Callable[[Context], None]) -> None:
        for context in contexts:
            try:
                step(context)
            except Exception as crash:
                crashes.append((context.trace, crash))

    def on_each_call(step: Callable[[Call, Context], None]) -> None:
        for context in contexts:
            for call in context.trace.calls:
                try:
                    step(call, context)
                except Exception as crash:
                    crashes.append((context.trace, crash))

    on_each_call(lambda call, _: set_outcome(call))
    on_each_trace(lambda context: find_retries(context.trace))
    on_each_trace(lambda context: follow_recovery(context.trace))
    on_each_trace(check_values)
    for check in all_checks():
        on_each_call(partial(_add_flags, check))
    on_each_call(lambda call, _: flag_suspect_values(call))
    return crashes
