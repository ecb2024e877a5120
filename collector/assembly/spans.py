"""A trace's facts as a tree, with one fact for each span."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import astuple, replace

from ..facts import AnyFact, Exchange, Execution, Fact, Labels, Scope, Transcript
from .entries import is_distinctive, likeness

_DEEPEST = 64  # also ends a cycle of parents
_CLOCK_SKEW = 10**9  # between an MCP client and its server
_RECENT = 32


def _filled(labels: Labels, others: Labels) -> Labels:
    if labels == others:
        return labels
    return Labels(*[own or other for own, other in zip(astuple(labels), astuple(others), strict=True)])


class Spans:
    def __init__(self, facts: list[AnyFact], received_ns: int) -> None:
        if not facts[0].start:
            fallback = next((fact.start for fact in facts if fact.start), received_ns)
            facts = [fact if fact.start else replace(fact, start=fallback, end=fallback) for fact in facts]
        self.facts = _with_logs_merged(facts)
        self.by_id = {fact.span: fact for fact in self.facts}
        kinds: dict[type, list[Any]] = {Transcript: [], Exchange: [], Scope: [], Execution: []}
        for fact in self.facts:
            kinds[type(fact)].append(fact)
        self.transcripts: list[Transcript] = kinds[Transcript]
        self.exchanges: list[Exchange] = kinds[Exchange]
        self.scopes: list[Scope] = kinds[Scope]
        self.layers: dict[str, list[Execution]] = {}  # for each of `executions`, all the spans that it stands for
        self.executions = self._outermost(kinds[Execution])
        self.toolsets = list(dict.fromkeys(fact.tools for fact in self.facts if fact.tools))[:_RECENT]
        distinct = dict.fromkeys([astuple(fact.labels) for fact in self.facts])
        sent = [[*filter(None, dict.fromkeys(values))] or [""] for values in zip(*distinct, strict=True)]
        self.labels = Labels(*[values[0] for values in sent])  # the first of each that any span has
        self._has_rival_labels = max(map(len, sent)) > 1

    def ancestors(self, fact: Fact) -> Iterator[AnyFact]:
        for _ in range(_DEEPEST):
            if not fact.parent or (parent := self.by_id.get(fact.parent)) is None:
                return
            yield (fact := parent)

    def labels_of(self, fact: Fact) -> Labels:
        """Its own, then its ancestors', then any span's."""
        if not self._has_rival_labels:
            return self.labels
        labels = fact.labels
        for other in dict.fromkeys(ancestor.labels for ancestor in self.ancestors(fact)):
            labels = _filled(labels, other)
        return _filled(labels, self.labels)

    def _outermost(self, executions: list[Execution]) -> list[Execution]:
        """One call may be an agent's span, an MCP client's and an MCP server's."""
        if len(executions) < 2:
            self.layers = {each.span: [each] for each in executions}
            return executions
        kept: list[Execution] = []
        merged_into: dict[str, Execution] = {}
        absorbed: set[tuple[str, int]] = set()
        for inner in sorted(executions, key=lambda each: (each.layer, each.start, -each.end)):
            outer = self._wrapping_ancestor(inner, merged_into)
            if outer is None and inner.layer:
                around = (each for each in kept if (each.span, inner.layer) not in absorbed and _surrounds(each, inner))
                outer = next(around, None)
            if outer is None and is_distinctive(inner.call_id, inner.tool):
                twins = (each for each in kept[-_RECENT:] if each.call_id == inner.call_id and each.end >= inner.end)
                outer = next(twins, None)
            if outer is None:
                kept.append(outer := replace(inner))
            else:
                _absorb(outer, inner)
                absorbed.add((outer.span, inner.layer))
            merged_into[inner.span] = outer
            self.layers.setdefault(outer.span, []).append(inner)
        return sorted(kept, key=lambda each: (each.start, each.end, each.span))

    def _wrapping_ancestor(self, inner: Execution, merged_into: dict[str, Execution]) -> Execution | None:
        for ancestor in self.ancestors(inner):
            if isinstance(ancestor, Execution):
                return merged_into.get(ancestor.span) if _same_call(ancestor, inner) else None
            if isinstance(ancestor, Exchange):
                break
        return None


def _same_call(outer: Execution, inner: Execution) -> bool:
    if inner.layer > outer.layer:  # clients often put the server's name before the tool's
        return outer.tool.endswith(inner.tool)
    return outer.tool == inner.tool and not (outer.call_id and inner.call_id and outer.call_id != inner.call_id)


def _surrounds(outer: Execution, inner: Execution) -> bool:
    """For an MCP span whose way up to the agent's is broken by spans that are not kept."""
    within = outer.start - _CLOCK_SKEW <= inner.start <= outer.end + _CLOCK_SKEW
    return (
        within
        and inner.layer > outer.layer
        and _same_call(outer, inner)
        and likeness(outer.arguments, inner.arguments) >= 0
    )


def _absorb(outer: Execution, inner: Execution) -> None:
    outer.call_id = outer.call_id or inner.call_id
    outer.tools = outer.tools or inner.tools
    outer.history = outer.history or inner.history
    if inner.arguments is not None and (outer.arguments is None or outer.cut):
        outer.arguments, outer.cut = inner.arguments, inner.cut
    if outer.result is None:
        outer.result = inner.result
    if inner.failed:
        outer.failed = True
        outer.exception = max(outer.exception, inner.exception, key=len)
        outer.error_type = outer.error_type or inner.error_type


def _with_logs_merged(facts: list[AnyFact]) -> list[AnyFact]:
    """Log records join the model request whose span they name. What the span itself recorded comes first."""
    logs: dict[str, list[Exchange]] = {}
    spans: dict[str, AnyFact] = {}
    for fact in facts:
        if isinstance(fact, Exchange) and fact.log_order is not None:
            logs.setdefault(fact.span, []).append(fact)
        else:
            spans[fact.span] = fact
    if not logs:
        return facts
    for span_id, records in logs.items():
        records.sort(key=lambda record: (record.start, record.log_order))
        span = spans.get(span_id)
        for number, request in enumerate(_requests(records)):
            if isinstance(span, Exchange) and not number:
                spans[span_id] = _joined(span, request)
            elif span is None and not number:
                spans[span_id] = request
            else:  # logged under a span that is not the request's own
                spans[f"{span_id}.{number}"] = replace(request, span=f"{span_id}.{number}", parent=span_id)
    return sorted(spans.values(), key=lambda fact: (fact.start, fact.end, fact.span))


def _requests(records: list[Exchange]) -> Iterator[Exchange]:
    request = replace(records[0], history=[], reply=[])
    for record in records:
        if request.reply and record.history:
            yield request
            request = replace(record, history=[], reply=[])
        request.history += record.history
        request.reply += record.reply
        request.end = record.end
        request.labels = _filled(request.labels, record.labels)
    yield request


def _joined(span: Exchange, logged: Exchange) -> Exchange:
    recorded = any(line.text is not None for line in span.history) and not span.cut
    first, second = (span, logged) if recorded else (logged, span)
    return replace(
        span,
        labels=_filled(span.labels, logged.labels),
        tools=first.tools or second.tools,
        history=first.history or second.history,
        reply=first.reply or second.reply,
        whole=first.whole,
        cut=first.cut,
    )
