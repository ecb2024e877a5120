"""A finished draft becomes a `Trace`: messages in order, and calls with their evidence."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from operator import attrgetter
from typing import Protocol

from ...core.jsontext import MAX_DEPTH, TooDeep, nests_deeper_than, parse
from ...core.model import VARYING_VERSION, Call, Definition, Evidence, Gap, Message, Trace
from ..facts import Exchange, Execution, Tools, Transcript
from .draft import Draft
from .entries import Entry
from .spans import Spans

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Definitions(Protocol):
    def of(self, tools: Tools) -> Mapping[str, Definition]: ...

    def registered(self, service: str, tool: str) -> Definition | None: ...


def call_id_in(trace_id: str, *anchor: object) -> str:
    return trace_id + blake2b(repr(anchor).encode(), digest_size=6).hexdigest()


def finish(draft: Draft, definitions: Definitions) -> Trace:
    """The calls of the traces that continue this one are included, for the checks to see."""
    trace = Trace(
        id=draft.trace_id,
        sent_id=draft.bundle.sent_id,
        whole=draft.timeline.whole,
        dated=not draft.own.transcripts or all(fact.start for fact in draft.bundle.facts),
        inferred=draft.is_bare and not draft.own.labels.conversation,
    )
    entries = sorted(draft.timeline.entries, key=attrgetter("fact.start"))
    ids = _ids(entries, draft, trace.aliases)
    builder = _Builder(draft, definitions, entries)
    results: list[Message] = []
    step, user_spoke = 0, False
    for entry in entries:
        line = entry.line
        if results and (line.role != "call" or entry.step != step):
            trace.messages += results
            results = []
        if line.role != "call":
            if line.text:
                trace.messages.append(Message(line.role, line.text, line.tool))
                user_spoke |= line.role == "user"
            continue
        step, arguments = entry.step, line.text
        if entry in ids:
            call = builder.call(entry, ids[entry], len(trace.messages), user_spoke)
            trace.calls.append(call)
            arguments = call.arguments
        trace.messages.append(Message("call", arguments or "", line.tool, ids.get(entry, "")))
        if (result := _shown_result(entry)) is not None:
            results.append(Message("result", result, line.tool, ids.get(entry, "")))
        elif entry.answer or entry.execution:
            trace.whole = False
    trace.messages += results
    return trace


def _shown_result(call: Entry) -> str | None:
    if call.answer and call.answer.text is not None:
        return call.answer.text
    if call.execution and call.execution.result is not None:
        return call.execution.result
    return (call.execution and call.execution.exception) or call.exception or None


def _ids(entries: list[Entry], draft: Draft, aliases: dict[str, str]) -> dict[Entry, str]:
    """An id comes from the model's own where that is unique, so that it is the same whichever span came first."""
    ids: dict[Entry, str] = {}
    taken: set[str] = set()
    repeats: dict[tuple[str, str], int] = {}
    for entry in entries:
        if entry.line.role != "call" or not entry.owner:
            continue
        sent = entry.line.call_id
        own = call_id_in(entry.owner, sent) if sent else ""
        if entry in draft.moved:
            aliases[own] = call_id_in(draft.moved[entry], sent)
            continue
        if not own or own in taken:
            repeats[sent, entry.fact.span] = number = repeats.get((sent, entry.fact.span), -1) + 1
            own = call_id_in(entry.owner, sent, entry.fact.span, number)
        taken.add(own)
        ids[entry] = own
    for entry, own in ids.items():
        for run in draft.own.layers.get(entry.execution.span, ()) if entry.execution else ():
            alone = (run.call_id,) if run.call_id else ("", run.span, 0)
            if alone != (entry.line.call_id,) and (former := call_id_in(draft.trace_id, *alone)) not in taken:
                aliases[former] = own
    return ids


class _Builder:
    def __init__(self, draft: Draft, definitions: Definitions, entries: list[Entry]) -> None:
        self._draft = draft
        self._definitions = definitions
        self._steps: dict[int, int] = {}
        # A step is dated when the model finished asking. Some spans stay open while the tools run.
        self._times: dict[int, int] = {}
        for entry in entries:
            if entry.owner and entry.line.role == "call":
                time = min(entry.fact.end, entry.execution.start) if entry.execution else entry.fact.end
                self._times[entry.step] = min(time, self._times.get(entry.step, time))

    def call(self, entry: Entry, call_id: str, position: int, user_spoke: bool) -> Call:
        spans = self._draft.spans[entry.owner]
        labels, run = spans.labels_of(entry.fact), entry.execution
        evidence = _evidence(entry)
        arguments, cut = _read_arguments(entry, evidence)
        tools = self._find_definition(entry, spans, evidence)
        present: dict[Gap, object] = {
            "arguments": arguments is not None,
            "result": _shown_result(entry) is not None,
            "schema": evidence.offered or (evidence.definition and evidence.definition.parameters is not None),
            "user_text": user_spoke,
            "session": labels.conversation,
            "cut": not cut,
        }
        return Call(
            id=call_id,
            trace_id=entry.owner,
            time=_EPOCH + timedelta(microseconds=self._times[entry.step] // 1000),
            service=labels.service,
            tool=entry.line.tool,
            span_id="" if isinstance(entry.fact, Transcript) else (run or entry.fact).span.partition(".")[0],
            call_id=entry.line.call_id or (run and run.call_id) or None,
            conversation=labels.conversation or None,
            environment=labels.environment,
            agent=labels.agent,
            model=labels.model or None,
            release=labels.release,
            user_id=labels.user or None,
            version=_version(evidence.definition, tools),
            arguments=arguments,
            duration_ms=(run.end - run.start) / 1e6 if run and run.end > run.start else None,
            step=self._steps.setdefault(entry.step, len(self._steps)),
            position=position,
            imported=self._draft.bundle.imported,
            gaps=[gap for gap, found in present.items() if not found],
            evidence=evidence,
        )

    def _find_definition(self, entry: Entry, spans: Spans, evidence: Evidence) -> Tools | None:
        """The one offered with the request; else the tool span's, another span's, or a registered one."""
        tool = entry.line.tool
        offered = entry.fact.tools if not isinstance(entry.fact, Execution) else None
        offered = offered or next((each.tools for each in spans.ancestors(entry.fact) if each.tools), None)
        if offered and offered.whole:
            on_offer = self._definitions.of(offered)
            ran_anyway = tool not in on_offer and entry.execution and not entry.execution.failed
            evidence.offered = None if ran_anyway else on_offer or None
        for tools in (offered, entry.execution and entry.execution.tools, *spans.toolsets):
            if tools and (found := self._definitions.of(tools).get(tool)):
                if found.parameters is not None:
                    evidence.definition = found
                    return tools
                evidence.definition = evidence.definition or found
            if tools is offered and evidence.offered and tool not in evidence.offered:
                return None
        evidence.definition = self._definitions.registered(entry.fact.labels.service, tool) or evidence.definition
        return None


def _version(definition: Definition | None, tools: Tools | None) -> str:
    if definition is None:
        return ""
    return (
        VARYING_VERSION if tools and any(definition.version in body for body in tools.varying) else definition.version
    )


def _evidence(entry: Entry) -> Evidence:
    evidence = Evidence(exception=entry.exception, failed=bool(entry.exception))
    if run := entry.execution:
        evidence.executed, evidence.result, evidence.failed = True, run.result, run.failed
        evidence.exception, evidence.error_type = run.exception, run.error_type
    if answer := entry.answer:
        evidence.answer = answer.text
        evidence.failed |= answer.failed
    return evidence


def _read_arguments(entry: Entry, evidence: Evidence) -> tuple[str | None, bool]:
    """The text that the model sent, and whether the telemetry was cut. The parsed form goes into the evidence."""
    line, run = entry.line, entry.execution
    text, cut = line.text, line.cut
    if run and run.arguments is not None and (text is None or cut):
        text, cut = run.arguments, run.cut
    if text is None:
        evidence.malformed = line.failed
        return None, cut or (isinstance(entry.fact, Exchange) and entry.fact.cut)
    if cut:
        return text, True
    try:
        arguments = parse(text) if text.strip() else {}
    except TooDeep:
        return text, True
    except ValueError:
        evidence.malformed = True
        return text, False
    if text.count("[") + text.count("{") > MAX_DEPTH and nests_deeper_than(arguments):
        return text, True
    evidence.arguments = arguments
    return text, False
