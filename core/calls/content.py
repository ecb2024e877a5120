"""The one list of what is not content. It is what outlasts retention, and what viewers see."""

from typing import TypeVar

from msgspec.structs import replace

from ..model import UNKNOWN_TOOL, ArgumentError, Call, Flag, Value, counted_name

Part = TypeVar("Part", ArgumentError, Value, Flag)

# A field that is added to one of these structs is content until it is listed here.
_CALL_KEEPS = (
    *("id", "trace_id", "span_id", "call_id", "conversation", "user_id"),
    *("time", "step", "position", "imported", "gaps", "duration_ms"),
    *("service", "environment", "agent", "model", "release", "version", "rare_tool"),
    *("outcome", "accepted", "failure", "suggestion", "recovery", "attempts"),
    *("replaced_by", "replacement", "retry_confidence", "retry_rejected", "wasted_ms"),
)
_PART_KEEPS = {
    ArgumentError: ("rule", "declared", "folded"),
    Value: ("verdict", "source", "changed_by", "declared", "folded"),
    Flag: ("kind", "by", "basis", "confidence", "rejected", "declared", "folded"),
}


def _emptied(part: Part, **blanks: str | None) -> Part:
    kept = {name: getattr(part, name) for name in _PART_KEEPS[type(part)]}
    return type(part)(**{"parameter": counted_name(part), **kept, **blanks})


def flag_without_content(flag: Flag) -> Flag:
    return _emptied(flag, reason="")


def without_content(call: Call) -> Call:
    """The call with its ids and figures, and nothing that anyone wrote."""
    return Call(
        **{name: getattr(call, name) for name in _CALL_KEEPS},
        tool=UNKNOWN_TOOL if call.rare_tool else call.tool,
        errors=[_emptied(error, message="") for error in call.errors],
        values=[_emptied(value, stored=None) for value in call.values],
        flags=[flag_without_content(flag) for flag in call.flags],
    )


def without_quotes(call: Call) -> Call:
    """The call with its own arguments and failure, and nothing that the checks took from the conversation."""
    bare = without_content(call)
    values = [
        replace(emptied, parameter=value.parameter, stored=value.stored, sent=value.sent)
        for emptied, value in zip(bare.values, call.values, strict=True)
    ]
    return replace(
        bare, tool=call.tool, arguments=call.arguments, message=call.message, errors=call.errors, values=values
    )
