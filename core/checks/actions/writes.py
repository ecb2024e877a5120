"""A call that changes something, with what came before it. Most checks here look at nothing else."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from itertools import islice
from typing import NamedTuple

from ...jsontext import Json
from ...model import Call, Flag, Place, Source, Value
from ..check import Context, FlagKind
from ..history.records import ShownRecord, as_id, name_stems, names_an_id
from ..history.steps import MOST_MESSAGES, History, Step
from ..lazy import lazy
from ..previews import is_preview
from ..schema_paths import leaves, schema_at
from ..tool_purpose import only_reads, verb_of
from ..values.passages import Passages
from ..values.today import possible_todays
from .dialogue import Dialogue

_COMMENTARY = frozenset({"explanation", "reasoning", "rationale", "thought", "thoughts"})
_MOST_ARGUMENTS = 50
_SHORTEST_DISTINCT_ID = 4  # "7" may be the id of a ticket and of a customer
_CODE = re.compile(r"[#A-Za-z][\w#-]*\d[\w-]*")
_LONGEST_QUOTE = 200
_SOURCES: dict[str, Source] = {"user": "user", "assistant": "assistant", "result": "result", "system": "system"}


class Sent(NamedTuple):
    """One argument."""

    path: str
    value: Json

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2].replace("[]", "")


class Write:
    """A call that changed something, with what came before it."""

    def __init__(self, call: Call, history: History, passages: Passages, dialogues: dict[int, Dialogue]) -> None:
        self.call = call
        self.history = history
        self._passages = passages
        self._dialogues = dialogues  # of the trace, by where their turns end
        self.step = history.step_at(call.position)
        self.verb = verb_of(call.tool, call.evidence.definition) or ""
        self._records: dict[Sent, list[ShownRecord]] = {}

    @lazy
    def earlier(self) -> list[Step]:
        """The calls before it, newest first."""
        return self.history.steps_before(self.call.position)

    @lazy
    def answered(self) -> list[Step]:
        """Those of them whose results the model had seen."""
        return [step for step in self.earlier if step.result_position < self.call.position]

    @lazy
    def later(self) -> list[Step]:
        """The calls after it, until the user speaks again. With a trace for each turn, no more is known."""
        return self.history.steps_between(self.call.position, self.history.end_of_turn(self.call.position))

    @lazy
    def dialogue(self) -> Dialogue:
        """Calls that answer the same message share one."""
        history, position = self.history, self.call.position
        if not history.is_in_sight(position):
            return Dialogue(history, self._passages, position)
        turn = history.end_of_turn(position)
        if turn not in self._dialogues:
            self._dialogues[turn] = Dialogue(history, self._passages, position)
        return self._dialogues[turn]

    @lazy
    def todays(self) -> list[date]:
        """The dates that may be today for the user; empty where the day of the conversation is unknown."""
        position = self.call.position
        newest_first = [self._passages[index] for index in (*range(position - 1, 0, -1)[:MOST_MESSAGES], 0)]
        return possible_todays(newest_first, self.call.time if self.history.trace.dated else None)

    @lazy
    def arguments(self) -> list[Sent]:
        """Its plain values, shallowest first."""
        return [Sent(*leaf) for leaf in islice(leaves(self.step.arguments), _MOST_ARGUMENTS)]

    @lazy
    def ids(self) -> list[Sent]:
        """The arguments that point at a record, by their names or since a result showed one of that id."""
        possible = [argument for argument in self.arguments if as_id(argument.value)]
        return [
            each for each in possible if names_an_id(each.name) or (self._may_be_id(each) and self.records_of(each))
        ]

    @lazy
    def commentary(self) -> set[str]:
        """The parameters in which the model says why it calls. One that no other tool takes may be what is stored."""
        names = self.step.fields.keys() & _COMMENTARY
        return {
            name for name in names if any(step.tool != self.call.tool and name in step.fields for step in self.earlier)
        }

    def is_outermost(self, argument: Sent) -> bool:
        """Whether the argument is in no list, and in no object but one that holds them all."""
        return argument.path == self.step.prefix + argument.name

    def _may_be_id(self, argument: Sent) -> bool:
        """Looking for a record parses results, so it is done only for a code, a name or the tool's own subject."""
        if not isinstance(argument.value, str):
            return False
        return bool(_CODE.fullmatch(argument.value)) or name_stems(argument.name) <= name_stems(
            f"{self.call.tool} name"
        )

    def records_of(self, argument: Sent) -> list[ShownRecord]:
        """Each showing of the argument's record before the call, newest first."""
        if argument not in self._records:
            record_id = as_id(argument.value) or ""
            records = [record for step in self.answered if (record := step.record(record_id))]
            if len(record_id) < _SHORTEST_DISTINCT_ID or record_id.isalpha():
                about = name_stems(argument.name) | name_stems(self.call.tool)
                records = [each for each in records if about & (name_stems(each.id_name) | name_stems(each.holder))]
            self._records[argument] = records
        return self._records[argument]

    def _latest_records(self, arguments: list[Sent]) -> list[ShownRecord]:
        return [records[0] for each in arguments if (records := self.records_of(each))]

    @lazy
    def last_shown(self) -> ShownRecord | None:
        """The record that the call changes, as a result last showed it."""
        outermost = [each for each in self.ids if self.is_outermost(each)]
        # The tool's name tells which it is. An account that lists a card's id is only the card's owner.
        named = [each for each in outermost if name_stems(each.name) & name_stems(self.call.tool)]
        candidates = self._latest_records(named) or self._latest_records(outermost)
        ids = [record.id for record in candidates]
        return next((each for each in candidates if not _lists_any(each, ids)), None)

    @lazy
    def target(self) -> ShownRecord | None:
        """The record that the call changes, as it was before. None if another call may have changed it unseen."""
        record = self.last_shown
        if record is None:
            return None
        since = self.history.steps_between(record.message, self.call.position)
        return None if any(step.may_have_written and record.id in step.sent for step in since) else record

    def schema_of(self, path: str) -> dict[str, Json] | None:
        definition = self.call.evidence.definition
        return schema_at(definition.parameters, path) if definition else None

    def flag(self, kind: FlagKind, argument: Sent | None, reason: str, places: Sequence[Place]) -> Flag | None:
        """A flag on the whole call, or on an argument, whose entry in `call.values` then says the same.

        None where an earlier check has blamed the same side for the same thing.
        """
        parameter = argument.path if argument else ""
        if any(flag.parameter == parameter and flag.by == kind.by for flag in self.call.flags):
            return None
        if argument is None:
            return kind.flag("", reason, places)
        value = self._value_of(argument)
        flag = kind.flag(argument.path, reason, places)
        flag.declared = value.declared
        if value.changed_by == "tool" and kind.by == "model":
            return flag  # it is suspect already, and keeps the tool's own flag
        value.verdict = "unsupported" if kind.name == "invented" else "mismatch"
        value.reason, value.changed_by = reason, kind.by
        if kind.by == "model":
            index, start, end = places[0]
            message = self.history.trace.messages[index]
            value.place = (index, start, min(end, start + _LONGEST_QUOTE))
            value.quote, value.source = message.text[start : value.place[2]], _SOURCES.get(message.role)
        return flag

    def _value_of(self, argument: Sent) -> Value:
        """A list has no entry as a whole until it is flagged."""
        for value in self.call.values:
            if value.parameter == argument.path and argument.value in (value.stored, value.sent):
                return value
        definition = self.call.evidence.definition
        declared = not (definition and definition.parameters) or self.schema_of(argument.path) is not None
        self.call.values.append(Value(argument.path, argument.value, "unchecked", declared=declared))
        return self.call.values[-1]


def _lists_any(record: ShownRecord, ids: list[str]) -> bool:
    """Whether the record has one of the ids in a bare list."""
    return any(member in ids for value in record.fields.values() if isinstance(value, list) for member in value)


def _writes(context: Context) -> dict[str, Write]:
    """The calls that ran and changed something, by their ids. A trace that only reads needs no history."""
    calls = [
        call
        for call in context.trace.calls
        if call.ran
        and isinstance(call.evidence.arguments, dict)
        and only_reads(call.tool, call.evidence.definition) is False
        and not is_preview(call.evidence.arguments)
    ]
    if not calls:
        return {}
    history = context.view(History)
    dialogues: dict[int, Dialogue] = {}
    return {call.id: Write(call, history, context.view(Passages), dialogues) for call in calls}


def write_of(call: Call, context: Context) -> Write | None:
    """None for a call that failed or only reads."""
    return context.view(_writes).get(call.id)


def on_writes(*rules: Callable[[Write], Flag | None]) -> Callable[[Call, Context], Iterable[Flag]]:
    """A check's `find`, which tries the rules in turn on each write, until one raises a flag."""

    def find(call: Call, context: Context) -> Iterable[Flag]:
        write = write_of(call, context)
        if write is not None:
            for rule in rules:
                if flag := rule(write):
                    return (flag,)
        return ()

    return find
