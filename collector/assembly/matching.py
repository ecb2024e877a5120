"""Give each requested call its tool span. Many spans have no call id, many ids repeat, and clocks disagree."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable
from itertools import pairwise
from operator import attrgetter

from ..clocks import SECOND
from ..facts import Execution, Fact
from .entries import Entry
from .sameness import (
    Likeness,
    are_strangers,
    conflict,
    is_distinctive,
    likeness,
    normal_arguments,
    overlap_mostly,
    run_the_same,
)
from .spans import Spans

_CANDIDATES = 128  # how many calls are weighed for one span, which keeps the cost linear
_CLOCK_SKEW = 5 * SECOND  # how early a span may seem to run, where only its tool says which call it is
_requested_at = attrgetter("fact.start")

# Makes a key of a fact, a tool and its arguments.
_Grouping = Callable[[Fact, str, str | None], Hashable]
_GROUPINGS: tuple[_Grouping, ...] = (
    lambda fact, tool, arguments: (fact.parent, fact.labels.user, tool, normal_arguments(arguments)),
    lambda fact, tool, arguments: (tool, normal_arguments(arguments)),
)


def match_executions(spans: Spans, calls: list[Entry]) -> list[Execution]:
    """Set each call's `execution`, by the surest evidence first. Returns the executions that nobody requested."""
    left = spans.runs.executions
    if not (left and calls):
        return left
    left = _match_by_unique_id(left, calls)
    for grouping in _GROUPINGS:
        left = left and _match_in_order(left, calls, grouping, spans)
    left = left and _match_by_repeated_id(left, calls)
    left = left and _match_by_time(left, calls)
    left = left and _fold_doubles(left, calls, spans)
    return left and _match_early(left, calls)


def _unrun_by(calls: list[Entry], key: Callable[[Entry], Hashable]) -> defaultdict[Hashable, list[Entry]]:
    groups: defaultdict[Hashable, list[Entry]] = defaultdict(list)
    for call in calls:
        if call.execution is None:
            groups[key(call)].append(call)
    return groups


def _match_by_unique_id(executions: list[Execution], calls: list[Entry]) -> list[Execution]:
    by_id = _unrun_by(calls, attrgetter("line.call_id"))
    left: list[Execution] = []
    for execution in executions:
        named = by_id.get(execution.call_id, ())
        if len(named) == 1 and is_distinctive(execution.call_id, execution.tool):
            named[0].execution = execution  # where it was run again, the last run counts
        else:
            left.append(execution)
    return left


def _match_in_order(
    executions: list[Execution], calls: list[Entry], grouping: _Grouping, spans: Spans
) -> list[Execution]:
    """Where equal calls have as many spans, the first is the first's, and so on. This compares no two clocks."""
    requested = _unrun_by(calls, lambda call: grouping(call.fact, call.line.tool, call.line.text))
    run: defaultdict[Hashable, list[Execution]] = defaultdict(list)
    for execution in executions:
        run[grouping(execution, execution.tool, execution.arguments)].append(execution)
    matched: set[str] = set()
    for key, group in run.items():
        if len(group) != len(requested[key]):
            continue
        pairs = list(zip(requested[key], group, strict=True))
        if all(_may_be_run_of(call, execution, spans) for call, execution in pairs) and not _run_too_soon(pairs):
            for call, execution in pairs:
                call.execution = execution
                matched.add(execution.span)
    return [execution for execution in executions if execution.span not in matched]


def _may_be_run_of(call: Entry, execution: Execution, spans: Spans) -> bool:
    if conflict(call.line.call_id, execution.call_id):
        return False
    return not are_strangers(spans.labels_of(call.fact), spans.labels_of(execution))


def _run_too_soon(pairs: list[tuple[Entry, Execution]]) -> bool:
    """Whether a span overlaps the one before, though its call was made later: it is then the same run, seen twice."""
    return any(
        overlap_mostly(first_run, second_run) and second_call.fact.start >= first_call.fact.end > first_call.fact.start
        for (first_call, first_run), (second_call, second_run) in pairwise(pairs)
    )


def _match_by_repeated_id(executions: list[Execution], calls: list[Entry]) -> list[Execution]:
    by_id = _unrun_by(calls, attrgetter("line.call_id", "line.tool"))
    left: list[Execution] = []
    for execution in executions:
        named = by_id[execution.call_id, execution.tool] if execution.call_id else []
        index = _likeliest(execution, named)
        if index is None:
            left.append(execution)
        else:
            named.pop(index).execution = execution
    return left


def _match_by_time(executions: list[Execution], calls: list[Entry]) -> list[Execution]:
    by_tool = _unrun_by(calls, attrgetter("line.tool"))
    left: list[Execution] = []
    for execution in executions:
        unrun = by_tool[execution.tool]
        index = _likeliest(execution, unrun)
        if index is not None and _fits(unrun[index], execution, calls):
            unrun.pop(index).execution = execution
        else:
            left.append(execution)
    return left


def _fits(call: Entry, execution: Execution, calls: list[Entry]) -> bool:
    """Arguments may have been repaired on the way, but then no other request came between."""
    if likeness(call.line.text, execution.arguments) >= Likeness.ALIKE:
        return True
    if call.line.call_id and execution.call_id:
        return False
    last_before = max(0, bisect_left(calls, execution.start, key=_requested_at) - 1)
    return call.fact.start >= calls[last_before].fact.start


def _likeliest(execution: Execution, calls: list[Entry]) -> int | None:
    """The index of the call, of those requested before a span began, that it most likely ran."""
    end = bisect_right(calls, execution.start, key=_requested_at)
    if end < 2:
        return 0 if end else None

    def weight(index: int) -> tuple[int, bool, int]:
        call = calls[index]
        alike = max(Likeness.UNKNOWN, likeness(call.line.text, execution.arguments))
        return alike, call.fact.start < execution.start, call.step

    # `max` keeps the first of equals, so identical calls are run in the order that they were asked for.
    return max(range(max(0, end - _CANDIDATES), end), key=weight)


def _fold_doubles(executions: list[Execution], calls: list[Entry], spans: Spans) -> list[Execution]:
    """A span that is left over, and ran at the same time as an equal one that was requested, is the same run."""
    matched: defaultdict[str, list[Execution]] = defaultdict(list)
    for run in sorted((call.execution for call in calls if call.execution), key=attrgetter("start")):
        matched[run.tool].append(run)
    left: list[Execution] = []
    for execution in executions:
        runs = matched[execution.tool]
        middle = bisect_left(runs, execution.start, key=attrgetter("start"))
        nearby = runs[max(0, middle - _CANDIDATES) : middle + _CANDIDATES]
        double = next((run for run in nearby if overlap_mostly(run, execution) and run_the_same(run, execution)), None)
        if double and not are_strangers(spans.labels_of(double), spans.labels_of(execution)):
            spans.runs.fold(execution, double)
        else:
            left.append(execution)
    return left


def _match_early(executions: list[Execution], calls: list[Entry]) -> list[Execution]:
    """On a host whose clock is behind, a tool seems to run before it was requested."""
    by_tool = _unrun_by(calls, attrgetter("line.tool"))
    left: list[Execution] = []
    for execution in executions:
        unrun = by_tool[execution.tool]
        first = bisect_left(unrun, execution.start, key=_requested_at)
        later = range(first, min(len(unrun), first + _CANDIDATES))
        index = next((index for index in later if _fits_early(unrun[index], execution)), None)
        if index is None:
            left.append(execution)
        else:
            unrun.pop(index).execution = execution
    return left


def _fits_early(call: Entry, execution: Execution) -> bool:
    if conflict(call.line.call_id, execution.call_id):
        return False
    alike = likeness(call.line.text, execution.arguments)
    if alike == Likeness.UNKNOWN:
        return call.fact.start - execution.start <= _CLOCK_SKEW
    return alike >= Likeness.ALIKE
