"""Give each requested call its tool span. Many spans have no call id, and many ids are not unique."""

from bisect import bisect_right
from collections import defaultdict
from operator import attrgetter

from ..facts import Execution
from .entries import Entry, is_distinctive, likeness

_CANDIDATES = 128
_time = attrgetter("fact.start")


def match_by_id(executions: list[Execution], calls: list[Entry]) -> list[Execution]:
    """Returns the executions that are left."""
    by_id: defaultdict[str, list[Entry]] = defaultdict(list)
    for call in calls:
        by_id[call.line.call_id].append(call)
    left: list[Execution] = []
    for execution in executions:
        named = by_id.get(execution.call_id, []) if execution.call_id else []
        if len(named) == 1 and is_distinctive(execution.call_id, execution.tool):
            named[0].execution = execution  # where it was run again, the last run counts
        elif call := _likeliest(execution, named):
            call.execution = execution
            named.remove(call)
        else:
            left.append(execution)
    return left


def match_by_tool(executions: list[Execution], calls: list[Entry]) -> list[Execution]:
    by_tool: defaultdict[str, list[Entry]] = defaultdict(list)
    for call in calls:
        if call.execution is None:
            by_tool[call.line.tool].append(call)
    left: list[Execution] = []
    for execution in executions:
        call = _likeliest(execution, by_tool[execution.tool])
        if call and (_is_just_before(call, execution, calls) or likeness(call.line.text, execution.arguments) > 0):
            call.execution = execution
            by_tool[execution.tool].remove(call)
        else:
            left.append(execution)
    return left


def _is_just_before(call: Entry, execution: Execution, calls: list[Entry]) -> bool:
    """Arguments may have been repaired on the way, but then no other request came between."""
    if call.line.call_id and execution.call_id:
        return False
    return call.time >= calls[max(0, bisect_right(calls, execution.start - 1, key=_time) - 1)].time


def _likeliest(execution: Execution, calls: list[Entry]) -> Entry | None:
    end = bisect_right(calls, execution.start, key=_time)
    earlier = [
        call
        for call in calls[max(0, end - _CANDIDATES) : end]
        if call.line.tool == execution.tool and not call.execution
    ]
    if len(earlier) < 2:
        return earlier[0] if earlier else None
    # `max` keeps the first of equals, so identical calls are run in the order that they were asked for.
    return max(
        earlier,
        key=lambda call: (
            max(0, likeness(call.line.text, execution.arguments)),
            call.time < execution.start,
            call.step,
        ),
    )
