"""Merge a trace's model requests, each of which repeats the history, into one conversation."""

from collections import defaultdict

from msgspec.structs import replace

from ..facts import Exchange, Fact, Line, Transcript
from .entries import Entry, is_distinctive, likeness

_CANDIDATES = 64  # how far back to look among calls that share an id


class Timeline:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.calls: list[Entry] = []  # those that have an owner
        self.whole = True
        self._steps = 0
        self._words = ""
        self._following: dict[tuple[Entry | None, Line], Entry] = {}
        self._named: defaultdict[tuple[str, str], list[Entry]] = defaultdict(list)
        self._by_id: dict[str, Entry] = {}
        self._instructions: set[str | None] = set()
        self._latest: list[Entry] = []
        self._before_lost_reply: set[Entry | None] = set()

    def next_step(self) -> int:
        self._steps += 1
        return self._steps

    def add_transcript(self, transcript: Transcript, owner: str) -> None:
        self._extend(transcript, 0, [], owner, owner)

    def add_exchange(self, exchange: Exchange, owner: str) -> None:
        if exchange.history and exchange.history[-1].cut and not self._words:
            # What the user said last may be lost, and earlier words would contradict the call.
            unsaid = [replace(line, text=None) if line.role == "user" else line for line in exchange.history]
            exchange = replace(exchange, history=unsaid)
        if next((line.role for line in exchange.history if line.role != "system"), "") == "result":
            self.whole = False  # the provider keeps the rest
        start, known = self._last_known_step(exchange.history)
        if exchange.cut or not (known or exchange.whole) or (exchange.reply and not exchange.history):
            self.whole = False
        # A call that comes after one of this trace's own was made here too, though its request is missing.
        last = self._extend(exchange, start, known, owner if known else "", owner)
        if exchange.reply:
            self._add_reply(exchange, last, owner)
        elif exchange.history:
            self._before_lost_reply.add(last)

    def add_answers(self, answers: list[Line]) -> None:
        for line in answers:
            if call := self._by_id.get(line.call_id):
                call.answer = call.answer or line

    def is_continued_by(self, exchange: Exchange) -> bool:
        """Whether the request brings an answer that is still missing."""
        known = self._last_known_step(exchange.history)[1] or [
            self._by_id[line.call_id]
            for line in exchange.history
            if line.role == "result" and line.call_id in self._by_id
        ]
        return any(call.answer is None for call in known)

    def _last_known_step(self, history: list[Line]) -> tuple[int, list[Entry]]:
        """Where the history goes beyond the calls seen so far, and the last step of those."""
        end = len(history) if self.calls else 0
        while end:
            start = end
            while start and history[start - 1].role == "call":
                start -= 1
            known: list[Entry] = []
            for line in history[start:end]:
                if call := self._recognise(line, known):
                    known.append(call)
            if known:
                return end, known
            end = max(0, start - 1)
        return 0, []

    def _recognise(self, line: Line, taken: list[Entry]) -> Entry | None:
        named = self._named.get((line.call_id, line.tool), ())
        if len(named) == 1 and is_distinctive(line.call_id, line.tool):
            return named[0]
        # Frameworks rewrite malformed arguments in the history, so a call that awaits its answer need not be alike.
        ranked = [
            ((alike, call.answer is None, call.step, -order), call)
            for order, call in enumerate(named[-_CANDIDATES:])
            if call not in taken and ((alike := likeness(call.line.text, line.text) >= 0) or call.answer is None)
        ]
        return max(ranked, key=lambda pair: pair[0])[1] if ranked else None

    def _extend(self, fact: Fact, start: int, known: list[Entry], adopter: str, owner: str) -> Entry | None:
        """Add what is new in a history, from `start` on, and return its last entry."""
        last = known[-1] if known else None
        waiting, step = list(known), 0
        for line in fact.history[start:]:
            if line.role == "system":
                if line.text not in self._instructions:
                    self._instructions.add(line.text)
                    self.entries.append(Entry(line, fact))
                continue
            if line.role in ("user", "result"):
                step = 0
            if line.role == "result" and (call := self._answered_by(line, waiting)):
                call.answer = call.answer or line
                continue
            if line.role == "call" and not step:
                waiting, step = [], self.next_step()
            if last in self._before_lost_reply:
                adopter = owner
            last = self._following.get((last, line)) or self._add_history(Entry(line, fact, adopter, step), last)
            if line.role == "call":
                waiting.append(last)
            elif line.role == "user":
                self._words = line.text or ""
        return last

    def _add_history(self, entry: Entry, previous: Entry | None) -> Entry:
        line = entry.line
        if line.role == "result":
            unnamed = not (line.call_id or line.tool) and line is entry.fact.history[-1]
            if unnamed and len(self._latest) == 1 and self._latest[0].answer is None:  # a history told as prose
                self._latest[0].answer = line
                self._following[previous, line] = entry
                return entry
        return self._add(entry, previous)

    def _add(self, entry: Entry, previous: Entry | None) -> Entry:
        line = entry.line
        self._following[previous, line] = entry
        self.entries.append(entry)
        if line.role == "call":
            entry.words = self._words
            if entry.owner:
                self.calls.append(entry)
                self._named[line.call_id, line.tool].append(entry)
                if line.call_id:
                    self._by_id[line.call_id] = entry
        elif line.text is None or line.cut:
            self.whole = False
        return entry

    def _answered_by(self, result: Line, waiting: list[Entry]) -> Entry | None:
        """Take the call that a result answers out of those waiting: by its id, its tool, or its turn."""
        fitting = [call for call in waiting if call.line.call_id == result.call_id]
        if not fitting:
            if result.call_id in self._by_id:
                return self._by_id[result.call_id]
            fitting = [call for call in waiting if not (call.line.call_id and result.call_id)]
        call = next((call for call in fitting if call.line.tool == result.tool), None)
        if call is None and fitting and (result.call_id or not result.tool):
            call = fitting[0]
        if call:
            waiting.remove(call)
        return call

    def _add_reply(self, exchange: Exchange, last: Entry | None, owner: str) -> None:
        step = self.next_step()
        calls: list[Entry] = []
        for line in exchange.reply:
            if line.role == "call":
                last = self._duplicate(line, exchange, calls) or self._add(Entry(line, exchange, owner, step), last)
                calls.append(last)
            elif line.role == "assistant" and line.text is not None:
                last = self._following.get((last, line)) or self._add(Entry(line, exchange, step=step), last)
        self._latest = calls

    def _duplicate(self, line: Line, exchange: Exchange, taken: list[Entry]) -> Entry | None:
        """The same call, where two instrumentations recorded one request."""
        for call in self._named.get((line.call_id, line.tool), ())[-_CANDIDATES:]:
            if call.fact is exchange or call.answer is not None or call in taken:
                continue
            nested = exchange.parent == call.fact.span or exchange.span == call.fact.parent
            if nested or (is_distinctive(line.call_id, line.tool) and likeness(call.line.text, line.text) >= 0):
                call.fact.tools = call.fact.tools or exchange.tools
                if call.line.text is None:
                    call.line = line
                return call
        return None
