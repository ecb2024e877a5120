"""Count the senders of names, let erasure and late spans work on parts of a trace, and clear leaked names."""

import re
from collections import Counter

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0003"
down_revision = "0002"

_PLAIN_PARAMETER = r"^[A-Za-z_]+[0-9]{0,2}(\[\])*$"
_PLAIN_TOOL = r"^[A-Za-z0-9_.:/-]+$"

_COUNTERS = "select name, labels, value from counters where name in ('calls', 'validation_errors')"
_DEFINITIONS = "select body from definitions where tool = :tool and service in (:service, '')"
_CHARTED_TOOLS = "select distinct service, tool from call_counts where grain = 86400"
_CHARTED_PARAMETERS = "select distinct service, tool, parameter from error_counts where grain = 86400"
_ADD_TO_COUNTER = """
    insert into counters (name, labels, value) values (:name, :labels, :value)
    on conflict (name, labels) do update set value = counters.value + excluded.value
"""
# Traces whose calls are charted under a name that may be content. Analysing them again folds it.
_QUEUE_DOUBTFUL = """
    insert into queue (trace_id, new_facts)
    select trace_id, false from calls, jsonb_array_elements(faults) as fault
    where outcome <> 'ok' and fault ->> 0 not in ('', '(undeclared)') and fault ->> 0 !~ :parameter
        and ('schema' = any(gaps) or fault ->> 1 = 'required')
    union
    select trace_id, false from calls, jsonb_array_elements(flag_keys) as flag
    where flag_keys <> '[]' and flag ->> 1 not in ('', '(undeclared)') and flag ->> 1 !~ :parameter
    union
    select trace_id, false from calls
    where outcome <> 'ok' and version = '' and tool_group <> '(unknown tool)' and tool_group !~ :tool
"""


def _is_in_definitions(path: str, bodies: list[str]) -> bool:
    keys = re.findall(r"[^.\[\]]+", path)
    return any(all(f'"{key}"' in body for key in keys) for body in bodies)


def _fold_counters() -> None:
    """Keep a name that a definition has, or that is a plain word which stored calls still use. Fold the rest."""
    connection = op.get_bind()
    charted = {
        tuple(row) for query in (_CHARTED_TOOLS, _CHARTED_PARAMETERS) for row in connection.execute(sa.text(query))
    }
    definitions: dict[tuple[str, str], list[str]] = {}
    moved: Counter[tuple[str, tuple[str, ...]]] = Counter()
    for name, labels, value in connection.execute(sa.text(_COUNTERS)).all():
        service, tool = labels[:2]
        if (service, tool) not in definitions:
            found = connection.scalars(sa.text(_DEFINITIONS), {"service": service, "tool": tool})
            definitions[service, tool] = list(found)
        bodies, folded = definitions[service, tool], list(labels)
        if not (bodies or (re.match(_PLAIN_TOOL, tool) and (service, tool) in charted)):
            folded[1] = "(unknown tool)"
        if name == "validation_errors" and (path := labels[2]) and not _is_in_definitions(path, bodies):
            is_ordinary = re.match(_PLAIN_PARAMETER, path) and (service, tool, path) in charted
            folded[2] = path if is_ordinary else "(undeclared)"
        if folded != labels:
            moved[name, tuple(folded)] += value
            for table in ("counters", "metric_series"):
                removal = f"delete from {table} where name = :name and labels = :labels"
                connection.execute(sa.text(removal), {"name": name, "labels": labels})
    for (name, labels), value in moved.items():
        connection.execute(sa.text(_ADD_TO_COUNTER), {"name": name, "labels": list(labels), "value": value})


def _create_name_tables() -> None:
    def digest(name: str) -> sa.Column[int]:
        return sa.Column(name, sa.BigInteger(), autoincrement=False, nullable=False)

    op.create_table(
        "common_names",
        digest("name"),
        sa.Column("certain", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("common_names_pkey")),
    )
    op.create_table(
        "name_senders",
        digest("name"),
        digest("sender"),
        sa.Column("is_user", sa.Boolean(), nullable=False),
        sa.Column("sent_at", sa.DateTime(timezone=True), server_default=sa.func.now(), nullable=False),
        sa.PrimaryKeyConstraint("name", "sender", name=op.f("name_senders_pkey")),
    )
    op.create_table(
        "name_traces",
        digest("name"),
        sa.Column("trace_id", sa.Text(collation="C"), nullable=False),
        sa.Column("sent_at", sa.DateTime(timezone=True), server_default=sa.func.now(), nullable=False),
        sa.PrimaryKeyConstraint("name", "trace_id", name=op.f("name_traces_pkey")),
    )


def upgrade() -> None:
    _create_name_tables()
    op.add_column("traces", sa.Column("labels", postgresql.ARRAY(sa.Text())))
    op.add_column("traces", sa.Column("seen_spans", sa.LargeBinary()))
    op.add_column("traces", sa.Column("settled_calls", sa.LargeBinary()))
    op.add_column("traces", sa.Column("recheck_at", sa.DateTime(timezone=True)))
    op.create_index("shared_traces", "traces", ["trace_id"], postgresql_where=sa.text("labels is not null"))
    op.create_index("traces_to_recheck", "traces", ["recheck_at"], postgresql_where=sa.text("recheck_at is not null"))

    op.add_column("calls", sa.Column("rare_tool", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.execute("update calls set rare_tool = true where tool_group = '(unknown tool)'")
    op.execute(
        "update calls set tool = tool_group from traces"
        " where tool_group = '(unknown tool)' and traces.trace_id = calls.trace_id and traces.expired"
    )
    _fold_counters()
    op.get_bind().execute(sa.text(_QUEUE_DOUBTFUL), {"parameter": _PLAIN_PARAMETER, "tool": _PLAIN_TOOL})
