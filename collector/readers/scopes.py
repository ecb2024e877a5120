"""A span around others, such as an agent's run or one step of it."""

from itertools import takewhile

from ..facts import Scope
from .common import ERROR_STATUS, Catalogue, Where, drop_middle, exception_of, offered_tools, task_of
from .convention import Convention
from .genai import GENAI
from .langchain import malformed_calls
from .record import Record
from .sources import LONGEST_HISTORY, find_lines, find_text

_RUN_KEYS = frozenset({"gen_ai.input.messages", "pydantic_ai.all_messages"})


def read_scope(record: Record, convention: Convention, where: Where, catalogue: Catalogue) -> Scope:
    span, labels = record.source, where[-1]
    if convention.conversation and (conversation := find_lines(record, convention.conversation, "assistant")):
        if len(conversation) > LONGEST_HISTORY:
            drop_middle(conversation)
        return Scope(*where, offered_tools(record, convention, labels, catalogue), conversation)
    is_run = not span.parent_span_id or not record.attributes.keys().isdisjoint(_RUN_KEYS)
    scope = Scope(*where, None, task_of(record, convention) if is_run else [])
    if span.status.code == ERROR_STATUS:
        scope.exception = exception_of(record)[0]
    if convention.state and (state := find_text(record, convention.state)):
        scope.malformed_calls = malformed_calls(state)
    if "gen_ai.tool.definitions" in record.attributes:
        scope.tools = offered_tools(record, GENAI, labels, catalogue)
    sources = convention.outcome if is_run else convention.answers
    if sources and (ending := find_lines(record, sources, "assistant")):
        scope.last_answers = list(takewhile(lambda line: line.role == "result", reversed(ending)))
    return scope
