"""The one place that decides what a viewer sees of a call: its figures and names, and nothing that anyone wrote."""

from ...core.filters import Filter
from ...core.model import UNDECLARED, ArgumentError, Call, Flag, Value
from .context import current

# A field that is added to `Call` stays hidden until it is listed here.
_FIGURES = (
    *("id", "trace_id", "span_id", "call_id", "conversation", "time", "step", "position", "imported", "gaps"),
    *("service", "environment", "agent", "model", "release", "tool", "version", "duration_ms"),
    *("outcome", "accepted", "failure", "suggestion", "recovery", "attempts"),
    *("replaced_by", "replacement", "retry_confidence", "wasted_ms"),
)


def _parameter(finding: ArgumentError | Value | Flag) -> str:
    return finding.parameter if finding.declared else UNDECLARED  # an invented key can be anything that the user said


def visible(call: Call) -> Call:
    """The call as the current person may see it."""
    if current().sees_content:
        return call
    return Call(
        **{name: getattr(call, name) for name in _FIGURES},
        errors=[ArgumentError(_parameter(error), error.rule, "", declared=error.declared) for error in call.errors],
        flags=[Flag(flag.kind, _parameter(flag), flag.by, "", [], flag.basis, flag.declared) for flag in call.flags],
        values=[Value(_parameter(value), None, value.verdict, declared=value.declared) for value in call.values],
    )


def check_filter(where: Filter) -> Filter:
    """Refuse a viewer the filters that would reveal content by what they find."""
    if where.text is not None or where.user is not None:
        current().require("reviewer")
    return where
