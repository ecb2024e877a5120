"""Merge a trace's model requests, each of which repeats the history, into one conversation."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable

from msgspec.structs import replace

from ..facts import Exchange, Fact, Labels, Line, Transcript
from .entries import Entry
from .sameness import Likeness, are_strangers, conflict, is_distinctive, likeness, normal_arguments

_CANDIDATES = 64  # how far back to look among calls that share an id


class Timeline:
    def __init__(self, trace_id: str, labels_of: Callable[[Fact], Labels]) -> None:
        self._trace_id = trace_id
        self._labels_of = labels_of
        self.entries: list[Entry] = []
        self.calls: list[Entry] = []  # those that have an owner
        self.whole = True
        self._steps = 0
        self._words = ""  # the last that the user said
        self._following: dict[tuple[Entry | None, Line], Entry] = {}  # a tree of all histories, by the entry before
        self._named: defaultdict[tuple[str, str], list[Entry]] = defaultdict(list)  # own calls, by id and tool
        self._by_id: dict[str, Entry] = {}
        self._without_twin: defaultdict[str, list[Entry]] = defaultdict(list)  # own calls, by tool
        self._instructions: set[str | None] = set()
        self._latest: list[Entry] = []  # the calls of the last reply
        self._before_lost_reply: set[Entry | None] = set()

    @property
    def has_user_words(self) -> bool:
        return any(entry.line.role == "user" and entry.line.text for entry in self.entries)

    def next_step(self) -> int:
        self._steps += 1
        return self._steps

    def add_transcript(self, transcript: Transcript) -> None:
        self._extend(transcript, 0, [], calls_are_own=True)

    def add_exchange(self, exchange: Exchange) -> None:
        if exchange.history and exchange.history[-1].cut and not self._words:
            # What the user said last may be lost, and earlier words would contradict the call.
            unsaid = [replace(line, text=None) if line.role == "user" else line for line in exchange.history]
            exchange = replace(exchange, history=unsaid)
        if next((line.role for line in exchange.history if line.role != "system"), "") == "result":
            self.whole = False  # the provider keeps the rest
        start, known = self._last_known_step(exchange)
        if exchange.cut or not (known or exchange.whole) or (exchange.reply and not exchange.history):
            self.whole = False
        # A call that comes after one of this trace's own was made here too, though its request is missing.
        last = self._extend(exchange, start, known, calls_are_own=bool(known))
        if exchange.reply:
            self._add_reply(exchange, last)
        elif exchange.history:
            self._before_lost_reply.add(last)

    def add_answers(self, answers: list[Line]) -> None:
        for line in answers:
            if call := self._by_id.get(line.call_id):
                call.answer = call.answer or line

    def drop_unused_choices(self) -> None:
        """Of a reply's alternatives, keep those that were run or answered, or else the first that has a call."""
        steps: defaultdict[int, list[Entry]] = defaultdict(list)
        for call in self.calls:
            if isinstance(call.fact, Exchange) and call.fact.choice_starts:
                steps[call.step].append(call)
        unused: set[Entry] = set()
        for calls in steps.values():
            used = {call.choice for call in calls if call.answer or call.execution} or {calls[0].choice}
            unused.update(call for call in calls if call.choice not in used)
        if unused:
            self.entries = [entry for entry in self.entries if entry not in unused]
            self.calls = [call for call in self.calls if call not in unused]

    def _last_known_step(self, exchange: Exchange) -> tuple[int, list[Entry]]:
        """Where the history goes beyond the calls seen so far, and the last step of those."""
        history = exchange.history
        end = len(history) if self.calls else 0
        while end:
            start = end
            while start and history[start - 1].role == "call":
                start -= 1
            known: list[Entry] = []
            for line in history[start:end]:
                if call := self._recognise(line, exchange, known) or self._twin_of(line, exchange, start):
                    known.append(call)
            if known:
                return end, known
            end = max(0, start - 1)
        return 0, []

    def _recognise(self, line: Line, exchange: Exchange, taken: list[Entry]) -> Entry | None:
        """The call of this trace that a line of a request's history repeats."""
        named = self._named.get((line.call_id, line.tool), ())
        if len(named) == 1 and is_distinctive(line.call_id, line.tool):
            return named[0]
        labels = self._labels_of(exchange)
        best, best_rank = None, None
        for call in named[-_CANDIDATES:]:
            alike = likeness(call.line.text, line.text) != Likeness.DIFFERENT
            awaits = call.answer is None
            # Frameworks rewrite malformed arguments in the history, so a call that awaits its answer need not be alike.
            if call in taken or not (alike or awaits) or conflict(labels.user, self._labels_of(call.fact).user):
                continue
            # One trace may serve several conversations at once.
            follows = awaits and exchange.history[: call.position] == call.fact.history[: call.position]
            is_near = call.fact.parent == exchange.parent, call.fact.labels.conversation == exchange.labels.conversation
            rank = alike, awaits, follows, is_near if awaits else (), call.step
            if best_rank is None or rank > best_rank:
                best, best_rank = call, rank
        return best

    def _twin_of(self, line: Line, exchange: Exchange, position: int) -> Entry | None:
        """The call that a line repeats, where only one of the two has an id. From now on it is known by both.

        With no id to go by, the call must still await its answer, after the very same history.
        """
        candidates = self._without_twin.get(line.tool, [])
        for call in candidates[-_CANDIDATES:]:
            if bool(call.line.call_id) == bool(line.call_id) or call.answer is not None:
                continue
            between = exchange.history[call.position : position]
            if position < call.position or any(said.role != "assistant" for said in between):
                continue
            if exchange.history[: call.position] != call.fact.history[: call.position]:
                continue
            if normal_arguments(call.line.text) != normal_arguments(line.text):
                continue
            if are_strangers(self._labels_of(exchange), self._labels_of(call.fact)):
                continue
            candidates.remove(call)
            self._named[line.call_id, line.tool].append(call)
            if line.call_id:
                self._by_id[line.call_id] = call
            return call
        return None

    def _extend(self, fact: Fact, start: int, known: list[Entry], *, calls_are_own: bool) -> Entry | None:
        """Add what is new in a history, from `start` on, and return its last entry."""
        last = known[-1] if known else None
        waiting, step = list(known), 0
        for position, line in enumerate(fact.history[start:], start):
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
                calls_are_own = True
            owner = self._trace_id if calls_are_own else ""
            seen = self._following.get((last, line))
            last = seen or self._add_history(Entry(line, fact, owner, step, position), last)
            if line.role == "call":
                waiting.append(last)
            elif line.role == "user":
                self._words = line.text or ""
        return last

    def _add_history(self, entry: Entry, previous: Entry | None) -> Entry:
        if entry.line.role == "result" and self._is_told_as_prose(entry):
            self._latest[0].answer = entry.line
            self._following[previous, entry.line] = entry
            return entry
        return self._add(entry, previous)

    def _is_told_as_prose(self, result: Entry) -> bool:
        """Whether a result that names no call answers the last reply's only one: it is the only result since."""
        line, history = result.line, result.fact.history
        if line.call_id or line.tool or line is not history[-1] or len(self._latest) != 1:
            return False
        (call,) = self._latest
        return call.answer is None and all(said.role != "result" for said in history[call.position : -1])

    def _add(self, entry: Entry, previous: Entry | None) -> Entry:
        line = entry.line
        self._following[previous, line] = entry
        self.entries.append(entry)
        if line.role == "call":
            entry.words = self._words
            if entry.owner:
                self.calls.append(entry)
                self._named[line.call_id, line.tool].append(entry)
                self._without_twin[line.tool].append(entry)
                if line.call_id:
                    self._by_id[line.call_id] = entry
        elif line.text is None or line.cut:
            self.whole = False
        return entry

    def _answered_by(self, result: Line, waiting: list[Entry]) -> Entry | None:
        """Take the call that a result answers out of those waiting: by its id, its tool, or its turn."""
        if waiting and waiting[0].line.call_id == result.call_id and result.tool in ("", waiting[0].line.tool):
            return waiting.pop(0)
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

    def _add_reply(self, exchange: Exchange, last: Entry | None) -> None:
        step = self.next_step()
        calls: list[Entry] = []
        for index, line in enumerate(exchange.reply):
            choice = bisect_right(exchange.choice_starts, index)
            if line.role == "call":
                entry = Entry(line, exchange, self._trace_id, step, len(exchange.history), choice)
                last = self._duplicate(line, exchange, calls) or self._add(entry, last)
                calls.append(last)
            elif line.role == "result":  # the provider ran the tool itself, or refused the call
                unanswered = [call for call in calls if call.answer is None]
                if call := self._answered_by(line, unanswered):
                    call.answer = call.answer or line
            elif line.role == "assistant" and line.text is not None:
                last = self._following.get((last, line)) or self._add(Entry(line, exchange, step=step), last)
        self._latest = calls

    def _duplicate(self, line: Line, exchange: Exchange, taken: list[Entry]) -> Entry | None:
        """The same call, where two instrumentations of one request differ in its times or in its other calls."""
        for call in self._named.get((line.call_id, line.tool), ())[-_CANDIDATES:]:
            if call.fact is exchange or call.answer is not None or call in taken:
                continue
            nested = exchange.parent == call.fact.span or exchange.span == call.fact.parent
            same_id = is_distinctive(line.call_id, line.tool) and not are_strangers(call.fact.labels, exchange.labels)
            if nested or (same_id and likeness(call.line.text, line.text) != Likeness.DIFFERENT):
                call.fact.tools = call.fact.tools or exchange.tools
                if call.line.text is None:
                    call.line = line
                return call
        return None
