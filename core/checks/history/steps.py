"""The calls of a conversation with their results, read from its messages.

With a trace for each turn, earlier calls are in `Trace.messages` alone, so nothing here needs a `Call`.
"""

from bisect import bisect_left
from collections import defaultdict, deque

from ...jsontext import Json, parse_or_text
from ...model import Call, Definition, Message, Place
from ..check import Context
from ..lazy import lazy
from ..memo import Memo
from ..outcomes.returned import failure_in
from ..previews import is_preview
from ..schema_paths import leaves
from ..text.words import stems, vocabulary
from ..tool_purpose import Action, action_of, only_reads
from .records import ShownRecord, as_id, lacks_an_id, name_stems, records_in
from .results import data_in, offers_nothing, shows_success
from .wrappings import LONGEST_RESULT, unwrapped

# How far a check looks back or ahead, which keeps the cost of a call the same in a conversation of any length.
MOST_MESSAGES = 200
_MOST_CALLS = 80

_ASKING = stems("ask confirm confirmation approval approve input elicit")
_WRAPPING_PARAMETERS = vocabulary("params parameters args arguments input request data body payload")


def _arguments_in(text: str) -> dict[str, Json]:
    arguments = parse_or_text(text)
    return arguments if isinstance(arguments, dict) else {}


def _ids_in(arguments: str) -> set[str]:
    return {text for _, value in leaves(_arguments_in(arguments)) if (text := as_id(value))}


def _records_shown(result: str, position: int, tool: str, asked_for: str | None) -> dict[str, ShownRecord]:
    """The records in a result. One without an id of its own is the record that the call asked for."""
    data = data_in(result)
    records = records_in(data, position, tool)
    if asked_for and isinstance(data, dict) and lacks_an_id(data, tool):
        records.setdefault(asked_for, ShownRecord(asked_for, "", data, position, tool))
    return records


class Step:
    """One call and its result. Each is parsed when a check first asks.

    It does not refer to its history: that cycle would keep the whole trace until the garbage collector's next pass.
    """

    def __init__(
        self, position: int, message: Message, call: Call | None, definition: Definition | None, memo: Memo
    ) -> None:
        self._call = call  # None for one that an earlier trace owns
        self.definition = definition
        self._memo = memo
        self.position = position
        self.tool = message.tool
        self.text = message.text
        self.result: str | None = None
        self.result_position = position

    @lazy
    def arguments(self) -> dict[str, Json]:
        return self._memo(_arguments_in, self.text)

    @lazy
    def prefix(self) -> str:
        """What every path begins with, such as "params.", where the tool takes all its arguments as one object."""
        names = list(self.arguments)
        is_wrapped = len(names) == 1 and names[0] in _WRAPPING_PARAMETERS and isinstance(self.arguments[names[0]], dict)
        return f"{names[0]}." if is_wrapped else ""

    @lazy
    def fields(self) -> dict[str, Json]:
        """The outermost arguments by their names, without the `prefix`."""
        return self.arguments[self.prefix[:-1]] if self.prefix else self.arguments

    @lazy
    def sent(self) -> set[str]:
        """Every value in the arguments that could be an id."""
        return self._memo(_ids_in, self.text)

    @lazy
    def is_preview(self) -> bool:
        return not only_reads(self.tool, self.definition) and is_preview(self.arguments)

    @lazy
    def only_reads(self) -> bool | None:
        return self.is_preview or only_reads(self.tool, self.definition)

    @lazy
    def action(self) -> Action | None:
        return action_of(self.tool, self.definition)

    @lazy
    def succeeded(self) -> bool:
        may_have_run = self._call is None or self._call.ran
        return self.result is not None and may_have_run and self._memo(shows_success, self.result)

    @lazy
    def failed(self) -> bool:
        """Whether it is known to have gone wrong."""
        if self._call:
            return self._call.outcome not in ("ok", "unknown")
        return self.result is not None and self._memo(failure_in, self.result) is not None

    @lazy
    def came_to_nothing(self) -> bool:
        """Whether it failed, or its result has nothing to offer."""
        return self.result is not None and (not self.succeeded or offers_nothing(self.result))

    @lazy
    def may_have_written(self) -> bool:
        return not self.only_reads and (self.result is None or self.succeeded)

    @property
    def asks_the_user(self) -> bool:
        """Whether it is a tool through which the user may have answered."""
        return not _ASKING.isdisjoint(name_stems(self.tool))

    @lazy
    def records(self) -> dict[str, ShownRecord]:
        """Those that its result shows, by their ids. A preview may show them as they would become."""
        if not self.result or self.is_preview:
            return {}
        asked_for = next(iter(self.sent)) if self.only_reads and len(self.sent) == 1 else None
        return self._memo(_records_shown, self.result, self.result_position, self.tool, asked_for)

    @lazy
    def is_prose(self) -> bool:
        """Whether its result is neither JSON nor a repr, so that it may show more of a record than can be read."""
        return self.result is not None and unwrapped(self.result[:LONGEST_RESULT]).data is None

    def shows(self, text: str) -> bool:
        return self.result is not None and self.result.find(text, 0, LONGEST_RESULT) >= 0

    def record(self, record_id: str) -> ShownRecord | None:
        """The record of that id. A result that cannot hold it is not parsed."""
        if self.shows(record_id) or not record_id.isascii() or (record_id in self.text and self.only_reads):
            return self.records.get(record_id)
        return None


class History:
    """What the checks of one trace share, so that nothing is read twice."""

    def __init__(self, context: Context) -> None:
        self.trace = trace = context.trace
        self.calls: dict[int, Call] = {call.position: call for call in trace.calls}
        offered = next((call.evidence.offered for call in trace.calls if call.evidence.offered), {})
        self.definitions = dict(offered)
        self.definitions |= {call.tool: call.evidence.definition for call in trace.calls if call.evidence.definition}
        self.steps: list[Step] = []
        self._pair_calls_with_results(context.memo)
        self._positions = [step.position for step in self.steps]
        self._turn_ends = [index for index, message in enumerate(trace.messages) if message.role == "user"]
        self._turn_ends.append(len(trace.messages))

    def _pair_calls_with_results(self, memo: Memo) -> None:
        """The results of calls that were made together follow them, in the same order."""
        waiting: defaultdict[tuple[str, str], deque[Step]] = defaultdict(deque)
        previous_role = ""
        for index, message in enumerate(self.trace.messages):
            if message.role == "call":
                if previous_role != "call":
                    waiting.clear()
                step = Step(index, message, self.calls.get(index), self.definitions.get(message.tool), memo)
                self.steps.append(step)
                waiting[message.tool, message.call].append(step)
            elif message.role == "result" and (queue := waiting[message.tool, message.call]):
                step = queue.popleft()
                step.result, step.result_position = message.text, index
            previous_role = message.role

    def step_at(self, position: int) -> Step:
        return self.steps[bisect_left(self._positions, position)]

    def steps_before(self, position: int) -> list[Step]:
        """The latest calls before a message, newest first."""
        end = bisect_left(self._positions, position)
        return self.steps[max(0, end - _MOST_CALLS) : end][::-1]

    def steps_between(self, start: int, end: int) -> list[Step]:
        """The first calls after one message and before another."""
        first = bisect_left(self._positions, start + 1)
        return self.steps[first : min(first + _MOST_CALLS, bisect_left(self._positions, end))]

    def is_in_sight(self, position: int) -> bool:
        """Whether a check sees all that came before a message."""
        return position <= MOST_MESSAGES and bisect_left(self._positions, position) <= _MOST_CALLS

    def end_of_turn(self, position: int) -> int:
        """The index of the user's next message, or else the number of messages."""
        return self._turn_ends[bisect_left(self._turn_ends, position)]

    def place_of(self, index: int, text: str = "", after: str = "") -> Place:
        """Where a text stands in a message, if possible after another text. Without it, the whole message."""
        whole = self.trace.messages[index].text
        start = whole.find(text, max(0, whole.find(after)))
        if start < 0:
            start = whole.find(text)
        return (index, start, start + len(text)) if text and start >= 0 else (index, 0, len(whole))

    def place_in(self, record: ShownRecord, value: Json = None) -> Place:
        """Where a result shows one of the record's values, or else its id."""
        if (text := as_id(value)) and text in self.trace.messages[record.message].text:
            return self.place_of(record.message, text, after=record.id)
        return self.place_of(record.message, record.id)
