"""Many similar conversations at once, instrumented in the ways that make calls hard to tell apart."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from tests.support.telemetry import SECOND, START, answers, asks, chat, execution, says, user
from toolwatch.core.calls.queue import backlog
from toolwatch.core.calls.rows import load_traces

MILLISECOND = SECOND // 1000
LONG_ID = "call_0123456789abcdef0123"


def during(start, length):
    """The times of a span, in seconds after `START`."""
    begins = START + round(start * SECOND)
    return {"start_time_unix_nano": begins, "end_time_unix_nano": begins + round(length * SECOND)}


def doubled(original, span_id, trace=None, name="ChatModel"):
    """What a second instrumentation, just inside the first, records of the same thing."""
    copy = type(original)()
    copy.CopyFrom(original)
    copy.name, copy.span_id, copy.trace_id = name, span_id, trace or original.trace_id
    copy.start_time_unix_nano += MILLISECOND
    copy.end_time_unix_nano -= MILLISECOND
    return copy


class Stored(NamedTuple):
    call: object
    result: str | None
    conversation: list[str]


def settled(pipeline):
    """Every call with its result and all that is shown beside it, once no trace is waiting to be analysed again."""
    while True:
        calls = pipeline.calls()
        with pipeline.engine.connect() as connection:
            if backlog(connection).pending:
                continue
            traces = load_traces(connection, list({call.trace_id for call in calls}))
        found = []
        for call in calls:
            messages = traces[call.trace_id].messages
            result = next((each.text for each in messages if each.role == "result" and each.call == call.id), None)
            found.append(Stored(call, result, [each.text for each in messages]))
        return found


@dataclass(frozen=True)
class Habits:
    ids: str  # "none", "counted", "constant" or "unique"
    differ_in: str  # "arguments", "opening", "prompt", "user" or "nothing"
    session: str | None
    traces: str  # one for each "conversation", "request" or "span"
    tool_spans: bool
    tool_clock: float  # seconds ahead
    second_instrumentation: str  # "none", "sibling" or "own trace"
    history: int  # how many messages a request keeps

    @classmethod
    def drawn(cls, chance):
        return cls(
            chance.choice(["none", "counted", "constant", "unique"]),
            chance.choice(["arguments", "opening", "prompt", "user", "nothing"]),
            chance.choice([None, "default"]),
            chance.choice(["conversation", "request", "request", "span"]),
            chance.random() < 0.5,
            chance.choice([0, -0.05, -3, 4]),
            chance.choice(["none", "none", "sibling", "own trace"]),
            chance.choice([100, 100, 100, 4]),
        )

    @property
    def are_enough(self):
        """Whether the evidence ties every call to its result."""
        if self.traces == "conversation" or self.ids == "unique":
            return True
        return self.differ_in != "nothing" and self.history == 100


def conversation(person, habits, chance, steps=2):
    """One person's spans. Their results hold their name, and so does the label of their agent."""
    name, whole = f"person-{person}", chance.randbytes(16)
    labels = {"session.id": habits.session, "user.id": name if habits.differ_in == "user" else None}
    opening = f"I am {name}" if habits.differ_in == "opening" else "Hello"
    prompt = f"You serve {name}" if habits.differ_in == "prompt" else "You serve"
    history = [user(opening), says("Shall I cancel it?"), user("yes")]
    spans, now = [], person + chance.random() / 2
    for step in range(steps + 1):
        call_id = {"none": None, "counted": "call_0", "constant": LONG_ID}.get(habits.ids, chance.randbytes(12).hex())
        arguments = {"order": name if habits.differ_in == "arguments" else "latest", "step": step}
        reply = asks((call_id, "cancel", arguments)) if step < steps else says("Done")
        trace = whole if habits.traces == "conversation" else chance.randbytes(16)
        more = labels | {"gen_ai.agent.name": name, "gen_ai.system_instructions": prompt}
        times = during(now, 0.3) | {"span_id": chance.randbytes(8)}
        spans.append(chat(trace, history[-habits.history :], reply, more=more, **times))
        if habits.second_instrumentation != "none":
            own_trace = chance.randbytes(16) if habits.second_instrumentation == "own trace" else None
            spans.append(doubled(spans[-1], chance.randbytes(8), own_trace))
        result = json.dumps({"for": name, "step": step})
        if habits.tool_spans and step < steps:
            trace = chance.randbytes(16) if habits.traces == "span" else trace
            times = during(now + 0.31 + habits.tool_clock, 2.1) | {"span_id": chance.randbytes(8)}
            spans.append(execution(trace, "cancel", arguments, result, call_id, labels, **times))
        history = [*history, reply, answers((call_id, result))]
        now += 2.5
    return spans
