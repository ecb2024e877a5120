"""Every check, in the order that they build on each other."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from ..model import DateOrder, Trace
from .outcomes import judge
from .recovery import follow_recovery
from .retries import find_retries
from .values import check_values

T = TypeVar("T")


def run_checks(
    traces: Sequence[Trace], date_order_of: Callable[[str], DateOrder | None]
) -> list[tuple[Trace, Exception]]:
    """Fill in the findings of the traces' calls. A check that crashes costs only its own findings, and is returned."""
    crashes: list[tuple[Trace, Exception]] = []

    # One check runs over all the traces before the next begins, which keeps its code in the processor's cache.
    def run(check: Callable[[T], None], subjects: Callable[[Trace], Sequence[T]]) -> None:
        for trace in traces:
            for subject in subjects(trace) if trace.calls else ():
                try:
                    check(subject)
                except Exception as crash:
                    crashes.append((trace, crash))

    run(judge, lambda trace: trace.calls)
    for check in (
        find_retries,
        follow_recovery,
        lambda trace: check_values(trace, date_order_of(trace.calls[0].service)),
    ):
        run(check, lambda trace: (trace,))
    return crashes
