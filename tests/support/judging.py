"""Calls and conversations made from a few words, run through the outcome and retry checks."""

import json
from datetime import UTC, datetime, timedelta

from toolwatch.core.checks.outcomes import set_outcome
from toolwatch.core.checks.recovery import follow_recovery
from toolwatch.core.checks.retries import find_retries
from toolwatch.core.definitions import make_definition
from toolwatch.core.model import Call, Evidence, Message, Trace

START = datetime(2030, 5, 6, 12, tzinfo=UTC)


def tool(name, description="", required=(), **properties):
    properties = {key: {"type": kind} if isinstance(kind, str) else kind for key, kind in properties.items()}
    return make_definition(name, description, {"type": "object", "properties": properties, "required": list(required)})


def called(tool, arguments=None, answer=None, **evidence):
    """`tool` is a name or a definition. An answer that is not text is sent as JSON."""
    definition = None if isinstance(tool, str) else tool
    answer = answer if answer is None or isinstance(answer, str) else json.dumps(answer)
    return Call(
        id="",
        trace_id="trace",
        time=START,
        service="port",
        tool=definition.name if definition else tool,
        arguments=None if arguments is None else json.dumps(arguments),
        evidence=Evidence(arguments=arguments, definition=definition, answer=answer, **evidence),
    )


def judged(*args, **evidence):
    call = called(*args, **evidence)
    set_outcome(call)
    return call


def faults(call):
    return sorted((error.parameter, error.rule) for error in call.errors)


def played(*turns, seconds_apart=2, inferred=False):
    """Each turn is the user's text, a message, a call, or a list of calls made together. Returns the calls."""
    trace = Trace(id="trace", inferred=inferred)
    for step, turn in enumerate(turns):
        if isinstance(turn, str | Message):
            trace.messages.append(Message("user", turn) if isinstance(turn, str) else turn)
            continue
        for call in turn if isinstance(turn, list) else [turn]:
            call.id, call.step, call.position = f"call{len(trace.calls)}", step, len(trace.messages)
            call.time = START + timedelta(seconds=step * seconds_apart)
            trace.calls.append(call)
            trace.messages.append(Message("call", call.arguments or "", call.tool, call.id))
            trace.messages.append(Message("result", call.evidence.answer or "", call.tool, call.id))
            set_outcome(call)
    find_retries(trace)
    follow_recovery(trace)
    return trace.calls
