"""Run the value check on a made-up conversation."""

import hashlib
from datetime import UTC, datetime

from toolwatch.core.checks.check import Context
from toolwatch.core.checks.memo import new_memo
from toolwatch.core.checks.values import check_values
from toolwatch.core.jsontext import dump
from toolwatch.core.model import Call, Definition, Evidence, Message, Trace

WEDNESDAY = datetime(2026, 3, 11, 10, 30, tzinfo=UTC)  # the same date from Hawaii to New Zealand

_ROLES = {"U": "user", "A": "assistant", "S": "system", "R": "result"}


def _message(line):
    return Message(_ROLES[line[0]], line[3:]) if line[1:3] == ": " and line[0] in _ROLES else Message("user", line)


def conversation(lines, *calls, schema=None, tool="submit", result=None, time=WEDNESDAY, **fields):
    """Lines are the user's unless they begin with "A: ", "S: " or "R: ". Each call is its arguments."""
    lines = [lines] if isinstance(lines, str) else lines
    trace = Trace(id="t", messages=[_message(line) for line in lines], **fields)
    parameters = schema and {"type": "object", "properties": schema}
    version = hashlib.sha256(dump([tool, schema]).encode()).hexdigest()
    definition = Definition(tool, version, parameters=parameters) if schema else None
    answer = result if result is None or isinstance(result, str) else dump(result)
    for number, arguments in enumerate(calls):
        evidence = Evidence(arguments=arguments, definition=definition, result=answer)
        position = len(trace.messages)
        call = Call(id=f"c{number}", trace_id="t", time=time, service="s", tool=tool, outcome="ok", position=position)
        call.evidence = evidence
        trace.calls.append(call)
        trace.messages.append(Message("call", dump(arguments), tool, call.id))
    return trace


def values(lines, arguments, date_order=None, **options):
    trace = conversation(lines, arguments, **options)
    check_values(Context(trace, date_order, new_memo()))
    return trace.calls[0].values


def verdicts(lines, arguments, **options):
    return [value.verdict for value in values(lines, arguments, **options)]


def verdict(lines, name, value, schema=None, **options):
    (only,) = verdicts(lines, {name: value}, schema=schema and {name: schema}, **options)
    return only
