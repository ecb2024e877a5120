"""A trace's conversation with its calls, open to evidence from other traces."""

from bisect import bisect_right
from collections import Counter
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from ..bundles import Bundle
from ..facts import Exchange, Execution, Labels, Line, Scope
from .entries import Entry
from .matching import match_executions
from .sameness import is_distinctive
from .spans import Spans
from .timeline import Timeline


class Continuation(NamedTuple):
    """What a later trace adds to a conversation."""

    draft: "Draft"
    start: int  # the first of its entries that does not repeat the earlier trace


class Draft:
    def __init__(self, trace_id: str, bundle: Bundle, received_ns: int) -> None:
        self.trace_id = trace_id
        self.bundle = bundle
        self.own = Spans(bundle.facts, received_ns)
        self.timeline = Timeline(trace_id, self.own.labels_of)
        self.unrequested: list[Entry] = []  # calls known only by their tool span
        self.moved: dict[Entry, str] = {}  # calls that another trace owns, with their ids there where that is known
        self.continuations: list[Continuation] = []

        for transcript in sorted(self.own.transcripts, key=lambda each: len(each.history)):
            self.timeline.add_transcript(transcript)
        requests_under = Counter(exchange.parent for exchange in self.own.exchanges)
        for exchange in self.own.exchanges:
            scope = self.own.by_id.get(exchange.parent) if requests_under[exchange.parent] == 1 else None
            self.timeline.add_exchange(_with_malformed_calls(exchange, scope) if isinstance(scope, Scope) else exchange)
        for scope in self.own.scopes:
            self.timeline.add_answers(scope.last_answers)
        unrequested = match_executions(self.own, [call for call in self.timeline.calls if not call.was_refused])
        self.timeline.drop_unused_choices()
        if (unrequested or self.timeline.calls) and not self.timeline.has_user_words:
            self._add_tasks()
        if unrequested:
            self._add_unrequested(unrequested)
        self._blame_scopes(requests_under)

    @property
    def is_bare(self) -> bool:
        """A tool span with no conversation around it, as on an MCP server."""
        if len(self.own.runs.executions) != 1 or self.own.exchanges:
            return False
        return not any(fact.history for fact in self.own.facts)

    def labels_of(self, entry: Entry) -> Labels:
        return self.own.labels_of(entry.fact)

    def _add_unrequested(self, executions: list[Execution]) -> None:
        timeline = self.timeline
        in_history = {
            entry.line.call_id: entry for entry in timeline.entries if entry.line.role == "call" and not entry.owner
        }
        steps: dict[str, int] = {}
        for execution in executions:
            step = self._step_of(execution, steps)
            has_id = is_distinctive(execution.call_id, execution.tool)
            entry = in_history.pop(execution.call_id, None) if has_id else None
            if entry:  # its request is missing, but a later one repeats it
                entry.owner, entry.execution = self.trace_id, execution
            else:
                line = Line("call", None, execution.tool, execution.call_id)
                entry = Entry(line, execution, self.trace_id, step, execution=execution)
                timeline.entries.append(entry)
                timeline.whole = False
            self.unrequested.append(entry)
        looping = {execution.parent for execution in executions}
        for entry in timeline.entries:
            if entry.line.role == "assistant" and entry.step and entry.fact.span in looping:
                entry.fact = replace(entry.fact, start=entry.fact.end)  # the reply came after the tools had run

    def _add_tasks(self) -> None:
        """With no model request to say what the user asked, an agent's or a tool's own span may."""
        said: set[Line] = set()
        for fact in self.own.facts:
            if isinstance(fact, Scope | Execution):
                self.timeline.entries += (
                    Entry(line, fact) for line in fact.history if line.role == "user" and line not in said
                )
                said.update(fact.history)

    def _step_of(self, execution: Execution, steps: dict[str, int]) -> int:
        """Calls share a step if they follow the same model request or, without one, run at the same time.

        A request that has tool spans under it stands for a whole loop of requests, and says nothing of the steps.
        """
        requests_before = bisect_right(self.own.exchanges, execution.start, key=attrgetter("start"))
        request = self.own.exchanges[requests_before - 1].span if requests_before else None
        if request is not None and request != execution.parent:
            if request not in steps:
                steps[request] = self.timeline.next_step()
            return steps[request]
        if self.unrequested and execution.start < self.unrequested[-1].fact.end:
            return self.unrequested[-1].step
        return self.timeline.next_step()

    def _blame_scopes(self, requests_under: Counter[str]) -> None:
        """A call that was rejected before it had a span may have failed the step around it."""
        exceptions = {
            scope.span: scope.exception
            for scope in self.own.scopes
            if scope.exception and requests_under[scope.span] == 1
        }
        if not exceptions:
            return
        calls_under: dict[str, list[Entry]] = {}
        for call in self.timeline.calls:
            if call.fact.parent in exceptions:
                calls_under.setdefault(call.fact.parent, []).append(call)
        for span, calls in calls_under.items():
            if any(call.execution and call.execution.failed for call in calls):
                continue
            unrun = [call for call in calls if call.execution is None and call.answer is None]
            for call in unrun:
                if len(unrun) == 1 or call.line.tool in exceptions[span]:
                    call.exception = exceptions[span]


def _with_malformed_calls(exchange: Exchange, scope: Scope) -> Exchange:
    """The request, with the calls that only the span around it recorded."""
    if not scope.malformed_calls:
        return exchange
    seen = {line.call_id for line in (*exchange.history, *exchange.reply)}
    missing = [line for line in scope.malformed_calls if line.call_id not in seen]
    return replace(exchange, reply=[*exchange.reply, *missing])
