"""A model's request and its reply, from a span or a log record."""

import re
from operator import attrgetter

from ..facts import Exchange, Line, Tools
from ..shapes.refusals import REFUSING_FINISH_REASONS, refused_calls
from ..shapes.written_calls import with_written_calls, with_written_reply
from .any_value import plain
from .common import ERROR_STATUS, Catalogue, Where, drop_middle, exception_of, offered_tools
from .convention import Convention
from .record import Record
from .sources import LONGEST_HISTORY, find_definitions, find_lines, find_text

_SHORTEST_WITH_ANSWER = 3  # lines: what the user asked, the call and its result
_TOOL_ROLES = frozenset({"call", "result"})
_REFUSING_REASON = re.compile("|".join(REFUSING_FINISH_REASONS))
_role_of = attrgetter("role")
_FINISH_KEYS = ("gen_ai.response.finish_reasons", "gen_ai.response.finish_reason", "llm.finish_reason")


def read_exchange(record: Record, convention: Convention, where: Where, catalogue: Catalogue) -> Exchange:
    reply = find_lines(record, convention.reply, "assistant")
    history = find_lines(record, convention.history, "user")
    cut = record.cut or bool(record.source.dropped_attributes_count or record.source.dropped_events_count)
    tools = offered_tools(record, convention, where[-1], catalogue)
    tools_are_cut = record.cut
    if not reply:
        reply = _refused_calls(record, convention, reply)
    elif reply[-1].role != "call":
        reply = with_written_reply(reply + _refused_calls(record, convention, reply), history)
        if not cut and _is_mere_talk(record, history, reply, tools):
            history, reply = [], []  # if it matters later, the history will repeat it
    history = _with_parsed_calls(history)
    if history and history[0].role != "system":
        history[:0] = find_lines(record, convention.instructions, "system")
    whole = len(history) <= LONGEST_HISTORY and not record.shortened
    if len(history) > LONGEST_HISTORY:
        drop_middle(history)
    return Exchange(*where, tools, history, reply, whole, cut or tools_are_cut, choice_starts=record.choice_starts)


def _with_parsed_calls(history: list[Line]) -> list[Line]:
    """Where a framework parses calls out of the model's text, the history has them as text too."""
    if len(history) < _SHORTEST_WITH_ANSWER or "call" in map(_role_of, history):
        return history
    return with_written_calls(history, only_answered=True)


def _is_mere_talk(record: Record, history: list[Line], reply: list[Line], tools: Tools | None) -> bool:
    """Whether a request has nothing to do with tools."""
    if not _TOOL_ROLES.isdisjoint(map(_role_of, history + reply)):
        return False
    # Gemini's client can run the whole loop within one request's span, which then shows none of the calls.
    if tools and record.text("gen_ai.operation.name") == "generate_content":
        return False
    return _TOOL_ROLES.isdisjoint(map(_role_of, _with_parsed_calls(history)))


def _refused_calls(record: Record, convention: Convention, reply: list[Line]) -> list[Line]:
    """What the provider refused, by the request's error or its reason to finish, unless the reply has calls."""
    if record.source.status.code == ERROR_STATUS:
        error = exception_of(record)[0] or find_text(record, (*convention.failure, "error.message"))
    else:
        error = _refusing_finish_reason(record)
    if not error or "call" in map(_role_of, reply):
        return []
    return refused_calls(error, list(find_definitions(record, convention.tools)))


def _refusing_finish_reason(record: Record) -> str | None:
    for key in _FINISH_KEYS:
        if key in record.attributes:
            found = _REFUSING_REASON.search(str(plain(record.attributes[key].value)))
            return found and found[0]
    return None
