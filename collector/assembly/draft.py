"""A trace's conversation with its calls, open to being continued by other traces."""

from bisect import bisect_right
from collections import Counter
from operator import attrgetter

from msgspec.structs import replace

from ..bundles import Bundle
from ..facts import Exchange, Execution, Line, Scope
from .entries import Entry, is_distinctive
from .matching import match_by_id, match_by_tool
from .spans import Spans
from .timeline import Timeline


class Draft:
    def __init__(self, trace_id: str, bundle: Bundle, received_ns: int) -> None:
        self.trace_id = trace_id
        self.bundle = bundle
        self.own = Spans(bundle.facts, received_ns)
        self.spans = {trace_id: self.own}
        self.timeline = Timeline()
        self.unrequested: list[Entry] = []  # calls known only by their tool span
        self.moved: dict[Entry, str] = {}  # those of them that another trace requested, and owns
        self._add(trace_id, self.own)

    @property
    def is_bare(self) -> bool:
        """A tool span with no conversation around it, as on an MCP server."""
        return _is_bare(self.own)

    def join(self, trace_id: str, bundle: Bundle, received_ns: int) -> None:
        """Take in a later trace, if it does continue this one."""
        other = Spans(bundle.facts, received_ns)
        first = next((exchange for exchange in other.exchanges if exchange.history), None)
        if (first and self.timeline.is_continued_by(first)) or (self.is_bare and _is_bare(other)):
            self.spans[trace_id] = other
            self._add(trace_id, other)
        else:
            named = [each for each in other.executions if is_distinctive(each.call_id, each.tool)]
            match_by_id(named, self.timeline.calls)

    def _add(self, owner: str, spans: Spans) -> None:
        timeline = self.timeline
        for transcript in sorted(spans.transcripts, key=lambda each: len(each.history)):
            timeline.add_transcript(transcript, owner)
        children = Counter(exchange.parent for exchange in spans.exchanges)
        for exchange in spans.exchanges:
            scope = spans.by_id.get(exchange.parent) if children[exchange.parent] == 1 else None
            self._add_exchange(exchange, scope if isinstance(scope, Scope) else None, owner)
        for scope in spans.scopes:
            timeline.add_answers(scope.last_answers)
        left = match_by_id(spans.executions, timeline.calls)
        if left:
            self._add_unrequested(match_by_tool(left, timeline.calls), spans, owner)
        self._blame_scopes(spans, children)

    def _add_exchange(self, exchange: Exchange, scope: Scope | None, owner: str) -> None:
        if scope and scope.malformed_calls:
            seen = {line.call_id for line in (*exchange.history, *exchange.reply)}
            missing = [line for line in scope.malformed_calls if line.call_id not in seen]
            exchange = replace(exchange, reply=[*exchange.reply, *missing])
        self.timeline.add_exchange(exchange, owner)

    def _add_unrequested(self, executions: list[Execution], spans: Spans, owner: str) -> None:
        if not executions:
            return
        timeline = self.timeline
        history = {
            entry.line.call_id: entry for entry in timeline.entries if entry.line.role == "call" and not entry.owner
        }
        if not any(entry.line.role == "user" and entry.line.text for entry in timeline.entries):
            self._add_tasks(spans)
        steps: dict[str, int] = {}
        for execution in executions:
            line = Line("call", None, execution.tool, execution.call_id)
            entry = Entry(line, execution, owner, self._step_of(execution, spans, steps), execution=execution)
            if is_distinctive(execution.call_id, execution.tool) and (told := history.pop(execution.call_id, None)):
                told.owner, told.execution = owner, execution  # its request is missing, but a later one repeats it
                entry = told
            else:
                timeline.entries.append(entry)
                timeline.whole = False
            self.unrequested.append(entry)

    def _add_tasks(self, spans: Spans) -> None:
        """With no model request to say what the user asked, an agent's or a tool's own span may."""
        said: set[Line] = set()
        for fact in spans.facts:
            if isinstance(fact, Scope | Execution):
                self.timeline.entries += (Entry(line, fact) for line in fact.history if line not in said)
                said.update(fact.history)

    def _step_of(self, execution: Execution, spans: Spans, steps: dict[str, int]) -> int:
        """Calls share a step if they follow the same model request or, without one, run at the same time."""
        if before := bisect_right(spans.exchanges, execution.start, key=attrgetter("start")):
            request = spans.exchanges[before - 1].span
            return steps.get(request) or steps.setdefault(request, self.timeline.next_step())
        previous = self.unrequested[-1] if self.unrequested else None
        return previous.step if previous and execution.start < previous.fact.end else self.timeline.next_step()

    def _blame_scopes(self, spans: Spans, children: Counter[str]) -> None:
        """A call that was rejected before it had a span may have failed the step around it."""
        failed = {
            scope.span: scope.exception for scope in spans.scopes if scope.exception and children[scope.span] == 1
        }
        steps: dict[str, list[Entry]] = {}
        for call in self.timeline.calls if failed else ():
            if call.fact.parent in failed:
                steps.setdefault(call.fact.parent, []).append(call)
        for span, calls in steps.items():
            text = failed[span]
            if any(call.execution and call.execution.failed for call in calls):
                continue
            unrun = [call for call in calls if call.execution is None and call.answer is None]
            for call in unrun if len(unrun) == 1 else (call for call in unrun if call.line.tool in text):
                call.exception = text


def _is_bare(spans: Spans) -> bool:
    return len(spans.executions) == 1 and not spans.exchanges and not any(fact.history for fact in spans.facts)
