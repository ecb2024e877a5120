"""Calls to review."""

from msgspec.structs import replace

from tests.support.calls import make_trace
from toolwatch.core.model import Flag, Message, Value

SAID = "😀 Book Orion on 4 March for 1h30 <img src=x onerror=alert(1)>"


def quoting(words):
    return {"quote": words, "source": "user", "place": (0, SAID.index(words), SAID.index(words) + len(words))}


def booking(flagged=False, wrong=False, **fields):
    """Its user id says whether it is really wrong."""
    values = [
        Value("date", "2026-03-04", "match", **quoting("4 March")),
        Value("room", "Orion", "match", **quoting("Orion")),
        Value("minutes", 30, "mismatch", sent="1h30", changed_by="tool", **quoting("1h30"))
        if flagged
        else Value("minutes", 90, "match", **quoting("1h30")),
    ]
    usual = {"tool": "book", "arguments": '{"room": "Orion"}', "values": values, "user_id": "wrong" if wrong else None}
    return make_trace(SAID, **usual | fields)


def followed(trace, *tools, replaced=False):
    """The trace, with further calls after its first."""
    first = trace.calls[0]
    for step, tool in enumerate(tools, 1):
        call = replace(first, id=f"{trace.id}{step:08}", tool=tool, step=step, position=len(trace.messages))
        trace.calls.append(call)
        trace.messages.append(Message("call", call.arguments, tool, call.id))
    if replaced:
        first.replaced_by, first.replacement = trace.calls[1].id, tools[0]
    return trace


def duplicate(with_values=True, **fields):
    """A call whose only flag is on the whole call, with the user's first words as its evidence."""
    flag = Flag("duplicate", "", "model", "The room had already been booked.", [quoting("Book")["place"]])
    values = [Value("room", "Orion", "match", **quoting("Orion"))] if with_values else []
    return booking(values=values, flags=[flag], **fields)
