"""Treat the judge's verdicts, and the amendments that quote them, as content. Callers hold the traces' locks."""

from collections.abc import Callable, Collection, Mapping, Sequence

from msgspec.structs import replace
from sqlalchemy import Connection, select, update

from ..calls.amendments import erase_amendments, rename_amended_calls, rewrite_added_flags
from ..calls.content import flag_without_content
from ..judge.tables import verdicts
from ..judge.verdicts import erase_verdicts, follow_calls, strip_verdicts
from ..model import Call, Flag, Trace
from .review_items import new_ids_of


def strip_reasons(connection: Connection, trace_ids: Collection[str]) -> None:
    """Delete what the judge wrote about these traces, and keep what it decided."""
    strip_verdicts(connection, trace_ids)
    rewrite_added_flags(connection, trace_ids, flag_without_content)


def erase_judgements(
    connection: Connection, trace_ids: Collection[str], call_ids: Collection[str] | None = None
) -> None:
    """Delete the verdicts and amendments of these traces, or only those of some of their calls."""
    erase_verdicts(connection, trace_ids, call_ids)
    erase_amendments(connection, trace_ids, call_ids)


def follow_erasure(connection: Connection, former_calls: Sequence[Call], traces: Sequence[Trace]) -> None:
    """Keep verdicts and amendments with their calls, whose ids shift when a worker removes earlier ones."""
    if not former_calls:
        return
    trace_ids = {call.trace_id for call in former_calls}
    new_ids = new_ids_of(former_calls, [call for trace in traces for call in trace.calls])
    erase_judgements(connection, trace_ids, [call.id for call in former_calls if call.id not in new_ids])
    strip_reasons(connection, trace_ids)
    follow_calls(connection, [Trace(id="", aliases=new_ids)])
    rename_amended_calls(connection, new_ids)


def mask_verdicts(connection: Connection, trace_id: str, mask: Callable[[str], str]) -> None:
    """Mask what the judge wrote about a trace. Its calls follow when a worker analyses it again."""
    in_trace = verdicts.c.trace_id == trace_id
    for row in connection.execute(select(verdicts).where(in_trace).with_for_update()).all():
        masked: Mapping[str, str | None] = {
            "reason": mask(row.reason),
            "parameter": row.parameter if row.declared else mask(row.parameter),
            # An answer that is on its way was written with the secret in view.
            "claim": None,
            "claimed_until": None,
        }
        this_row = in_trace & (verdicts.c.call == row.call) & (verdicts.c.question == row.question)
        connection.execute(update(verdicts).where(this_row).values(masked))

    def masked_flag(flag: Flag) -> Flag:
        parameter = flag.parameter if flag.declared else mask(flag.parameter)
        return replace(flag, reason=mask(flag.reason), parameter=parameter)

    rewrite_added_flags(connection, [trace_id], masked_flag)
