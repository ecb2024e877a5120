"""Every check, in the order that they build on each other."""

from collections.abc import Callable
from functools import partial

from ..model import DateOrder, Trace
from .outcomes import judge
from .recovery import follow_recovery
from .retries import find_retries
from .values import check_values


def run_checks(trace: Trace, date_order: DateOrder | None) -> list[Exception]:
    """Fill in the findings of the trace's calls. A check that crashes costs only its own findings, and is returned."""
    checks: list[Callable[[], None]] = [partial(judge, call) for call in trace.calls]
    checks += partial(find_retries, trace), partial(follow_recovery, trace), partial(check_values, trace, date_order)
    crashes = []
    for check in checks:
        try:
            check()
        except Exception as crash:
            crashes.append(crash)
    return crashes
