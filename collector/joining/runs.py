"""Tool spans that are in another trace than the request, or that have no request at all."""

from bisect import bisect_left

from ..assembly.draft import Continuation
from . import pairing
from .ends import STEPS_AHEAD, Ends
from .links import Link
from .neighbourhood import MOST_INSTRUMENTATIONS, Neighbourhood
from .pairing import Located


def take_run(around: Neighbourhood, call: Located) -> None:
    """Give a call its tool span from another trace, if it is certain which that is."""
    runs = [stray for stray in around.strays_of(call) if stray.entry in stray.ends.runs]
    runs = [run for run in runs if pairing.may_be_run_of(call, run)]
    runs = [run for run in runs if pairing.has_arguments_of(call.entry, run.entry)]
    run = _last_run(runs) if runs else _run_by_arguments(around, call)
    if run:
        call.entry.execution = run.entry.execution
        around.tie(call, run)


def _last_run(runs: list[Located]) -> Located | None:
    """Where a call was run again, the last run counts. Two that returned different things may be two callers'."""
    executions = (run.entry.execution for run in runs)
    results = {execution.result for execution in executions if execution and not execution.failed}
    return max(runs, key=lambda run: (run.time, run.ends.trace_id)) if len(results - {None}) <= 1 else None


def _run_by_arguments(around: Neighbourhood, call: Located) -> Located | None:
    """The call's tool span, if the call and the span are the only ones of their kind at that time."""
    link = call.ends.unrun[call.entry]
    runs = [run for run in around.entries_at(link, offered=True) if _may_pair(call, run)]
    if len(runs) != 1 or call.entry.execution or not pairing.agrees_with_answer(call.entry, runs[0].entry):
        return None
    calls = [other for other in around.calls_at(link, offered=False) if _may_pair(other, runs[0])]
    return runs[0] if calls == [call] else None


def _may_pair(call: Located, run: Located) -> bool:
    return pairing.are_close(call, run) and pairing.may_be_run_of(call, run)


def give_up_run(around: Neighbourhood, run: Located) -> None:
    """A tool span is no call of its own if another trace requested it, even where it is not certain which."""
    moved, link = run.ends.draft.moved, run.ends.strays.get(run.entry)
    requesters = around.calls_at(link, offered=True) if link else []
    if len(requesters) == 1 and pairing.may_be_run_of(requesters[0], run):
        (owner,) = requesters
        moved[run.entry] = owner.ends.ids[owner.entry]
        if pairing.has_arguments_of(owner.entry, run.entry):
            around.tie(run, owner)
    elif (call_id := _requested_by_arguments(around, run)) is not None:
        moved[run.entry] = call_id
    elif link and (owner := _first_record_of(around, run, link)):
        moved[run.entry] = owner.ends.ids[owner.entry]
        around.tie(run, owner)


def _requested_by_arguments(around: Neighbourhood, run: Located) -> str | None:
    """The id of the call that requested a run; empty if it is one of several, and None if there is none."""
    link = run.ends.runs[run.entry]
    if around.mailbox.is_crowded(link, offered=False):
        return ""
    calls = [call for call in around.calls_at(link, offered=False) if _may_pair(call, run)]
    if not calls:
        return None
    runs = [other for other in around.entries_at(link, offered=True) if any(_may_pair(call, other) for call in calls)]
    if not runs or len(runs) >= 2 * len(calls):  # most of these runs are other callers'
        return None
    return calls[0].ends.ids[calls[0].entry] if len(calls) == 1 else ""


def _first_record_of(around: Neighbourhood, run: Located, link: Link) -> Located | None:
    """The trace that keeps a run which several recorded under one id, unless it is this one."""
    if len(around.mailbox.postings(link, offered=False)) > MOST_INSTRUMENTATIONS:
        return None
    others = [other for other in around.entries_at(link, offered=False) if other.ends.trace_id < run.ends.trace_id]
    doubles = [other for other in others if pairing.are_one_run(run, other)]
    return min(doubles, key=lambda other: other.ends.trace_id, default=None)


def later_lone_spans(around: Neighbourhood, ends: Ends) -> list[Continuation]:
    """The next few lone tool spans that the same caller may have made."""
    waits = [link for link in ends.process if not link.offered]
    nearest: list[str] = []
    for link in waits:
        offers = around.mailbox.postings(link, offered=True)
        start = bisect_left(offers, (link.time_ns, ""))
        nearest += (other for _, other in offers[start : start + STEPS_AHEAD + 1] if other != ends.trace_id)
    keys = {link.key for link in waits}
    # A span that was alone when it made its offer may since have been joined by its conversation, or a label.
    later = [other for other in around.loaded(nearest[:STEPS_AHEAD]) if other.process and other.process[0].key in keys]
    return [Continuation(draft, 0) for draft in pairing.same_callers(ends.draft, [other.draft for other in later])]
