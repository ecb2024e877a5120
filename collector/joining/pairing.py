"""Whether what two traces hold is surely of one conversation. In doubt the answer is no."""

from itertools import groupby, pairwise
from typing import NamedTuple

from ...core.jsontext import parse_or_text
from ..assembly.draft import Draft
from ..assembly.entries import Entry
from ..assembly.sameness import (
    are_strangers,
    conflict,
    differ_both_ways,
    have_different_recorders,
    normal_arguments,
    overlap_mostly,
    run_the_same,
    say_the_same,
    user_words,
)
from ..facts import Exchange, Execution, Labels, Line
from .ends import Ends
from .links import RUN_WINDOW, Link, arguments_of, has_distinctive_id, instructions_of, lines_before

Posting = tuple[int, str]  # a link's time and trace


class Located(NamedTuple):
    """An entry, and the trace that it is in."""

    ends: Ends
    entry: Entry

    @property
    def labels(self) -> Labels:
        return self.ends.draft.labels_of(self.entry)

    @property
    def time(self) -> int:
        return self.ends.draft.own.clock_reading(self.entry.fact)


def offers_in_turn(link: Link, trace_id: str, waits: list[Posting], offers: list[Posting]) -> list[str]:
    """The traces whose offers are for this wait, where several conversations are the same word for word.

    Only time tells those apart, and only if each was answered before the next began. A steady stream of overlapping
    ones looks the same from the middle, so its start must be in view.
    """
    if waits == [(link.time_ns, trace_id)]:
        return [other for _, other in offers]
    events = sorted([*((time, False, own) for time, own in waits), *((time, True, own) for time, own in offers)])
    if link.window:
        view_start = (link.time_ns // link.window - 1) * link.window
        if events and events[0][0] < view_start + link.window // 2:
            return []
    if any(first[0] == second[0] and first[1] != second[1] for first, second in pairwise(events)):
        return []
    turns = [[own for *_, own in group] for _, group in groupby(events, key=lambda event: event[1])]
    waiting, offering = turns[0::2], turns[1::2]
    if not offering or events[0][1] or any(len(traces) > 1 for traces in waiting):
        return []
    if any(len(traces) != len(offering[0]) for traces in offering):
        return []
    return next((offered for own, offered in zip(waiting, offering, strict=False) if own == [trace_id]), [])


def may_be_related(first: Located, second: Located) -> bool:
    """Whether two entries are in different traces that no label tells apart."""
    return first.ends is not second.ends and not are_strangers(first.labels, second.labels)


def may_repeat(call: Located, told: Located) -> bool:
    """Whether a call in a later trace's history may be this one, though the two histories are not the same."""
    if are_strangers(call.labels, told.labels):
        return False
    before, repeated = lines_before(call.entry), lines_before(told.entry)
    if not has_distinctive_id(call.entry):
        is_same_user = bool(call.labels.user and told.labels.user)
        if not is_same_user and instructions_of(call.entry) != instructions_of(told.entry):
            return False
        return _is_trimmed_from(repeated, before)
    if _have_other_arguments(call.entry.line.text, told.entry.line.text):
        return False
    # A history that has been shortened may hold a summary, which is in the user's voice.
    return len(repeated) < len(before) or not before or set(user_words(repeated)) <= set(user_words(before))


def _is_trimmed_from(shorter: list[Line], longer: list[Line]) -> bool:
    remaining = ((line.role, line.text) for line in longer)
    return all((line.role, line.text) in remaining for line in shorter)


def _have_other_arguments(requested: str | None, seen: str | None) -> bool:
    """Frameworks rewrite malformed arguments, and histories drop long ones, so empty ones agree with any."""
    if "{}" in (normal_arguments(requested), normal_arguments(seen)):
        return False
    return differ_both_ways(requested, seen)


def may_be_run_of(call: Located, run: Located) -> bool:
    """Whether a tool span in a trace of its own may be this call's."""
    if call.entry.line.tool != run.entry.line.tool or conflict(call.entry.line.call_id, run.entry.line.call_id):
        return False
    return may_be_related(call, run)


def are_close(first: Located, second: Located) -> bool:
    return abs(first.time - second.time) <= RUN_WINDOW


def has_arguments_of(call: Entry, run: Entry) -> bool:
    return not _have_other_arguments(call.line.text, arguments_of(run))


def agrees_with_answer(call: Entry, run: Entry) -> bool:
    """Whether what the tool returned is what the model was told, where both are known."""
    told = call.answer and call.answer.text
    returned = run.execution and (run.execution.result or run.execution.exception)
    if not (told and returned):
        return True
    return returned in told or told in returned or parse_or_text(told) == parse_or_text(returned)


def are_one_request(first: Located, second: Located, *, has_unique_id: bool) -> bool:
    """Whether two traces recorded the same request, each named by its first call. Two users may also say the same."""
    one, other = first.entry.fact, second.entry.fact
    if not (isinstance(one, Exchange) and isinstance(other, Exchange)):
        return False
    if are_strangers(first.labels, second.labels) or not say_the_same(one, other):
        return False
    # Any one of these can come about by chance.
    evidence = has_unique_id, have_different_recorders(one, other), _overlap(first, second)
    return sum(evidence) >= 2


def are_one_run(first: Located, second: Located) -> bool:
    """Whether two tool spans with the same id, which nobody requested, are the same run."""
    one, other = first.entry.execution, second.entry.execution
    if not (one and other and run_the_same(one, other)) or are_strangers(first.labels, second.labels):
        return False
    return have_different_recorders(one, other) or (_overlap(first, second) and one.result == other.result)


def _overlap(first: Located, second: Located) -> bool:
    """By the senders' clocks, since two traces with a wrong one are dated by their arrivals."""
    one, other = first.entry.fact, second.entry.fact
    return overlap_mostly(one, other, skew=(one.start - first.time) - (other.start - second.time))


def claim_of(call: Located) -> tuple[bool | int | str, ...]:
    """Of two records of one request, the one with the greater claim owns its calls: the one that shows more of them."""
    ends, fact, labels = call.ends, call.entry.fact, call.labels
    calls = ends.replies[call.entry.step]
    return (
        any(each not in ends.unrun for each in calls),
        any(each not in ends.unanswered for each in calls),
        bool(labels.user or labels.conversation),
        len(ends.draft.own.by_id) > 1,
        fact.recorder if isinstance(fact, Exchange) else 0,
        ends.trace_id,
    )


def same_callers(first: Draft, later: list[Draft]) -> list[Draft]:
    """Of the lone tool spans that follow one in its process, those that may be the same caller's."""
    if first.own.labels.user or first.own.labels.connection:
        return later
    # Nothing names the caller, for a session id may be the same for everybody. One caller waits for each result.
    runs = [draft.own.runs.executions[0] for draft in (first, *later)]
    if any(following.start < run.end for run, following in pairwise(runs)):
        return []
    return [draft for draft, run in zip(later, runs[1:], strict=True) if not _is_other_task(runs[0], run)]


def _is_other_task(first: Execution, second: Execution) -> bool:
    """A caller who tries again keeps some of the values."""
    one, other = parse_or_text(first.arguments or ""), parse_or_text(second.arguments or "")
    if first.tool != second.tool or not (isinstance(one, dict) and isinstance(other, dict)):
        return False
    shared = one.keys() & other.keys()
    return len(shared) > 1 and all(str(one[name]).lower() != str(other[name]).lower() for name in shared)
