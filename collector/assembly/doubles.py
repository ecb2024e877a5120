"""Fold together the spans of one trace that record the same request, or the same run of a tool."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from operator import attrgetter

from msgspec.structs import replace

from ..clocks import SECOND
from ..facts import UNNAMED_TOOL, AnyFact, Exchange, Execution, Fact
from .sameness import (
    Likeness,
    are_strangers,
    have_different_recorders,
    is_distinctive,
    likeness,
    normal_arguments,
    overlap_mostly,
    run_the_same,
    say_the_same,
)

Ancestors = Callable[[Fact], Iterator[AnyFact]]

_CLOCK_SKEW = SECOND  # between an MCP client and its server
_NEARBY = 32  # how many spans on either side are compared, which keeps the cost linear
_WRAPPER_SLACK = SECOND // 20  # how much earlier or later than a request a wrapper around it begins and ends
_start = attrgetter("start")


def distinct_exchanges(exchanges: list[Exchange], ancestors: Ancestors) -> list[Exchange]:
    """One exchange for each request that made calls, however many instrumentations recorded it."""
    kept: list[Exchange] = []
    recorders: list[set[int]] = []  # those that each of `kept` stands for
    by_tools: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for exchange in exchanges:
        if exchange.reply and exchange.reply[-1].failed and _is_told_better_outside(exchange, ancestors):
            continue
        tools = tuple(line.tool for line in exchange.reply if line.role == "call")
        for index in by_tools[tools][-_NEARBY:] if tools else ():
            if exchange.start < kept[index].end and _is_double(kept[index], exchange, recorders[index], ancestors):
                kept[index] = _merged_exchanges(kept[index], exchange)
                recorders[index].add(exchange.recorder)
                break
        else:
            by_tools[tools].append(len(kept))
            kept.append(exchange)
            recorders.append({exchange.recorder})
    return kept


def _is_told_better_outside(inner: Exchange, ancestors: Ancestors) -> bool:
    """Whether a request around this one has parsed its written call, or names the tool of its refused one."""
    outer_replies = (outer.reply for outer in ancestors(inner) if isinstance(outer, Exchange))
    outer_calls = [line for reply in outer_replies for line in reply if line.role == "call"]
    if inner.reply[-1].is_written_call:
        return any(not call.is_written_call for call in outer_calls)
    return inner.reply[-1].tool == UNNAMED_TOOL and any(call.text is None for call in outer_calls)


def _is_double(first: Exchange, second: Exchange, recorders: set[int], ancestors: Ancestors) -> bool:
    """Whether two requests that overlap in time are one. Agents also send the same request twice at once."""
    if are_strangers(first.labels, second.labels) or not say_the_same(first, second):
        return False
    if any(ancestor.span == first.span for ancestor in ancestors(second)):
        return True
    if have_different_recorders(first, second) and second.recorder not in recorders:
        return first.parent == second.parent or overlap_mostly(first, second)
    wraps = second.start - first.start <= _WRAPPER_SLACK and abs(first.end - second.end) <= _WRAPPER_SLACK
    return wraps and len(recorders) == 1 and first.parent == second.parent and overlap_mostly(first, second)


def _merged_exchanges(first: Exchange, second: Exchange) -> Exchange:
    fuller = max(first, second, key=_fullness)
    return replace(
        fuller,
        span=first.span,
        parent=first.parent,
        start=first.start,
        end=first.end,
        labels=first.labels.filled_from(second.labels),
        tools=first.tools or second.tools,
        recorder=first.recorder,
    )


def _fullness(exchange: Exchange) -> tuple[bool, bool, bool, bool]:
    calls = [line for line in exchange.reply if line.role == "call"]
    has_arguments = all(call.text is not None for call in calls)
    return has_arguments, bool(exchange.history), not exchange.cut, all(call.call_id for call in calls)


class Runs:
    """A trace's tool spans, with one execution for each run. An MCP call has an agent's, a client's and a server's."""

    def __init__(self, executions: list[Execution], ancestors: Ancestors) -> None:
        self.spans_of: dict[str, list[Execution]] = {}  # for each run, all the spans that it stands for
        self.executions = executions
        if len(executions) < 2:
            self.spans_of = {execution.span: [execution] for execution in executions}
            return
        self.executions = []
        self._ancestors = ancestors
        self._run_of: dict[str, Execution] = {}
        self._by_id: dict[str, Execution] = {}
        self._by_arguments: defaultdict[tuple[str, str], list[Execution]] = defaultdict(list)
        self._has_one_recorder = len({(execution.layer, execution.recorder) for execution in executions}) == 1
        for layer in sorted({execution.layer for execution in executions}):
            own = [execution for execution in executions if execution.layer == layer]
            self._add_layer(sorted(own, key=lambda execution: (execution.start, -execution.end)), layer)
        self.executions.sort(key=attrgetter("start", "end", "span"))

    def fold(self, inner: Execution, run: Execution) -> None:
        """Make a span part of a run, which takes from it whatever it lacks."""
        run.call_id = run.call_id or inner.call_id
        run.tools = run.tools or inner.tools
        run.history = run.history or inner.history
        if inner.arguments is not None and (run.arguments is None or run.cut):
            run.arguments, run.cut = inner.arguments, inner.cut
        if run.result is None:
            run.result = inner.result
        if inner.failed:
            run.failed = True
            run.exception = max(run.exception, inner.exception, key=len)
            run.error_type = run.error_type or inner.error_type
        self.spans_of[run.span] += self.spans_of.pop(inner.span, [inner])

    def _add_layer(self, spans: list[Execution], layer: int) -> None:
        outer_runs = sorted(self.executions, key=_start)
        for span in spans:
            run = self._wrapping_run(span) or self._double_of(span)
            if run:
                self.fold(span, run)
            self._run_of[span.span] = run or self._new_run(span)
        if outer_runs:
            self._fold_strays(outer_runs, self.executions[len(outer_runs) :], layer)

    def _new_run(self, span: Execution) -> Execution:
        run = replace(span)
        self.executions.append(run)
        self.spans_of[run.span] = [span]
        if is_distinctive(run.call_id, run.tool):
            self._by_id[run.call_id] = run
        if not self._has_one_recorder:
            self._by_arguments[run.tool, normal_arguments(run.arguments)].append(run)
        return run

    def _wrapping_run(self, inner: Execution) -> Execution | None:
        for ancestor in self._ancestors(inner):
            if isinstance(ancestor, Execution):
                return self._run_of.get(ancestor.span) if _may_wrap(ancestor, inner) else None
            if isinstance(ancestor, Exchange):
                break
        return None

    def _double_of(self, span: Execution) -> Execution | None:
        """The run that another instrumentation recorded beside this span."""
        run = self._by_id.get(span.call_id)
        if run and likeness(run.arguments, span.arguments) != Likeness.DIFFERENT:
            is_logged_too = (run.log_order is None) != (span.log_order is None)  # a log's times are rough
            if run.end >= span.end or is_logged_too:
                return run
        if self._has_one_recorder:
            return None
        for arguments in dict.fromkeys((normal_arguments(span.arguments), "")):
            for run in self._by_arguments[span.tool, arguments][-_NEARBY:]:
                if run.layer != span.layer or run.end <= span.start or not self._lacks_recorder_of(run, span):
                    continue
                if run_the_same(run, span) and not are_strangers(run.labels, span.labels):
                    return run
        return None

    def _lacks_recorder_of(self, run: Execution, span: Execution) -> bool:
        return all(have_different_recorders(known, span) for known in self.spans_of[run.span])

    def _fold_strays(self, outer_runs: list[Execution], strays: list[Execution], layer: int) -> None:
        """Place the MCP spans whose way up to the agent's is broken by spans that are not kept."""
        by_tool: defaultdict[str, list[Execution]] = defaultdict(list)
        for stray in strays:
            by_tool[stray.tool].append(stray)
        open_runs: defaultdict[str, list[Execution]] = defaultdict(list)
        for run in outer_runs:
            for cut in range(len(run.tool)):  # clients often put the server's name before the tool's
                if run.tool[cut:] in by_tool and not self._has_layer(run, layer):
                    open_runs[run.tool[cut:]].append(run)
        moved: dict[str, Execution] = {}
        for tool, own in by_tool.items():
            for stray, run in self._pairs(own, open_runs[tool], layer):
                self.fold(stray, run)
                moved[stray.span] = run
        self.executions = [run for run in self.executions if run.span not in moved]
        self._run_of = {span: moved.get(run.span, run) for span, run in self._run_of.items()}
        self._by_id = {call_id: moved.get(run.span, run) for call_id, run in self._by_id.items()}

    def _pairs(
        self, strays: list[Execution], runs: list[Execution], layer: int
    ) -> Iterator[tuple[Execution, Execution]]:
        """Each stray with its run: in order where they are as many, which needs no clock, and else by time."""

        def fits(stray: Execution, run: Execution) -> bool:
            return not self._has_layer(run, layer) and likeness(run.arguments, stray.arguments) != Likeness.DIFFERENT

        if len(strays) == len(runs) and all(map(fits, strays, runs)):
            yield from zip(strays, runs, strict=True)
            return
        by_arguments: defaultdict[str, list[Execution]] = defaultdict(list)
        for run in reversed(runs):
            by_arguments[normal_arguments(run.arguments)].append(run)
        for stray in strays:
            middle = bisect_left(runs, stray.start, key=_start)
            nearby = [
                run for run in runs[max(0, middle - _NEARBY) : middle + _NEARBY] if _gap(run, stray) <= _CLOCK_SKEW
            ]
            nearby.sort(key=lambda run, stray=stray: _gap(run, stray))
            same = by_arguments[normal_arguments(stray.arguments)] if stray.arguments else []
            while same and self._has_layer(same[-1], layer):
                same.pop()
            if run := next((run for run in (*nearby, *same[-1:]) if fits(stray, run)), None):
                yield stray, run

    def _has_layer(self, run: Execution, layer: int) -> bool:
        return self.spans_of[run.span][-1].layer == layer


def _gap(run: Execution, inner: Execution) -> int:
    """How far outside the run the inner span begins."""
    return max(0, run.start - inner.start, inner.start - run.end)


def _may_wrap(outer: Execution, inner: Execution) -> bool:
    if inner.layer > outer.layer:
        return outer.tool.endswith(inner.tool)
    return outer.tool == inner.tool and not (outer.call_id and inner.call_id and outer.call_id != inner.call_id)
