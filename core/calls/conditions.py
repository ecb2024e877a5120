"""A filter as SQL conditions on the calls."""

import json
from collections.abc import Callable
from typing import Any

from sqlalchemy import ColumnElement, cast, func, literal, or_
from sqlalchemy.dialects.postgresql import JSONPATH

from ..filters import Filter, narrowing
from ..model import trace_id_of
from .tables import FAILED, REPLACED, SUSPECT, calls


def _has_fault(where: Filter) -> ColumnElement[bool]:
    path = "strict $[*] ? (($parameter == null || @[0] == $parameter) && ($rule == null || @[1] == $rule))"
    wanted = func.jsonb_build_object(
        "parameter", cast(where.parameter, calls.c.message.type), "rule", cast(where.rule, calls.c.message.type)
    )
    return FAILED & func.jsonb_path_exists(calls.c.faults, cast(literal(path), JSONPATH), wanted)


def _has_text(text: str) -> ColumnElement[bool]:
    # Arguments are kept as they were sent, where "é" may be spelled "\u00e9".
    spellings = {text, json.dumps(text)[1:-1]}
    places = [(calls.c.tool, text), (calls.c.message, text), *((calls.c.arguments, one) for one in sorted(spellings))]
    return or_(calls.c.span_id == text, *(column.icontains(one, autoescape=True) for column, one in places))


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
    "suspect_parameter": lambda parameter: SUSPECT & calls.c.suspects.contains([parameter]),
    "replacement": lambda tool: REPLACED & (calls.c.replacement == tool),
    "outcome": lambda outcome: ~FAILED if outcome == "ok" else FAILED & (calls.c.outcome == outcome),
    "failure": lambda failure: FAILED & (calls.c.failure == failure),
    "recovery": lambda recovery: FAILED & (calls.c.recovery == recovery),
    "accepted": lambda accepted: FAILED & calls.c.accepted if accepted else ~calls.c.accepted,
    "replaced": lambda replaced: REPLACED if replaced else ~REPLACED,
    "suspect": lambda suspect: SUSPECT if suspect else ~SUSPECT,
    "agent": lambda agent: calls.c.agent == agent,
    "user": lambda user: calls.c.user_id == user,
    "conversation": lambda conversation: calls.c.conversation == conversation,
    "id": lambda call: (calls.c.trace_id == trace_id_of(call)) & (calls.c.id == call),
    "trace": lambda trace: calls.c.trace_id == trace,
    "call_id": lambda call_id: calls.c.call_id == call_id,
    "text": _has_text,
}


def conditions(where: Filter) -> list[ColumnElement[bool]]:
    found = [_CONDITIONS[name](value) for name, value in narrowing(where).items() if name not in ("parameter", "rule")]
    if where.parameter is not None or where.rule is not None:
        found.append(_has_fault(where))
    return found
