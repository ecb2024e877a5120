"""A filter as SQL conditions on the calls."""

import json
from collections.abc import Callable
from typing import Any

from sqlalchemy import ColumnElement, Text, cast, func, literal, or_
from sqlalchemy.dialects.postgresql import JSONPATH

from ..filters import Filter, narrowing
from ..model import trace_id_of
from .scores import has_score
from .tables import FAILED, FLAGGED, REPLACED, SUSPECT, calls


def _has_pair(pairs: ColumnElement[Any], first: str | None, second: str | None) -> ColumnElement[bool]:
    """Whether a JSON list has a member that begins with these two. None stands for any."""
    path = "strict $[*] ? (($first == null || @[0] == $first) && ($second == null || @[1] == $second))"
    wanted = func.jsonb_build_object("first", cast(first, Text), "second", cast(second, Text))
    return func.jsonb_path_exists(pairs, cast(literal(path), JSONPATH), wanted)


def _has_text(text: str) -> ColumnElement[bool]:
    # Arguments are kept as they were sent, where "é" may be spelled "\u00e9".
    spellings = {text, json.dumps(text)[1:-1]}
    places = [(calls.c.tool, text), (calls.c.message, text), *((calls.c.arguments, one) for one in sorted(spellings))]
    return or_(calls.c.span_id == text, *(column.icontains(one, autoescape=True) for column, one in places))


_PAIRED = ("parameter", "rule", "flag", "suspect_parameter")  # given together, they are about one error or one flag
_CONDITIONS: dict[str, Callable[[Any], ColumnElement[bool]]] = {
    "start": lambda start: calls.c.time >= start,
    "end": lambda end: calls.c.time < end,
    "service": lambda service: calls.c.service == service,
    "environment": lambda environment: calls.c.environment == environment,
    "model": lambda model: func.coalesce(calls.c.model, "") == model,
    "release": lambda release: calls.c.release == release,
    "tool": lambda tool: calls.c.tool_group == tool,
    "version": lambda version: calls.c.version == version,
    "imported": lambda imported: calls.c.imported == imported,
    "replacement": lambda tool: REPLACED & (calls.c.replacement == tool),
    "outcome": lambda outcome: ~FAILED if outcome == "ok" else FAILED & (calls.c.outcome == outcome),
    "failure": lambda failure: FAILED & (calls.c.failure == failure),
    "recovery": lambda recovery: FAILED & (calls.c.recovery == recovery),
    "accepted": lambda accepted: FAILED & calls.c.accepted if accepted else ~calls.c.accepted,
    "replaced": lambda replaced: REPLACED if replaced else ~REPLACED,
    "flagged": lambda flagged: FLAGGED if flagged else ~FLAGGED,
    "suspect": lambda suspect: SUSPECT if suspect else ~SUSPECT,
    "score": has_score,
    "agent": lambda agent: calls.c.agent == agent,
    "user": lambda user: calls.c.user_id == user,
    "conversation": lambda conversation: calls.c.conversation == conversation,
    "id": lambda call: (calls.c.trace_id == trace_id_of(call)) & (calls.c.id == call),
    "trace": lambda trace: calls.c.trace_id == trace,
    "call_id": lambda call_id: calls.c.call_id == call_id,
    "text": _has_text,
}


def conditions(where: Filter) -> list[ColumnElement[bool]]:
    """The conditions that a call must meet to pass the filter."""
    found = [_CONDITIONS[name](value) for name, value in narrowing(where).items() if name not in _PAIRED]
    if where.parameter is not None or where.rule is not None:
        found.append(FAILED & _has_pair(calls.c.faults, where.parameter, where.rule))
    if where.flag is not None or where.suspect_parameter is not None:
        found.append(FLAGGED & _has_pair(calls.c.flag_keys, where.flag, where.suspect_parameter))
    return found
