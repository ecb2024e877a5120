"""Let the judge and reviewers amend a call's flags, and its wrong-tool retry."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

_NAME = sa.Text(collation="C")


def upgrade() -> None:
    op.add_column("calls", sa.Column("retry_rejected", _NAME))
    for name in ("flags_rejected", "retries_rejected"):
        op.add_column("call_counts", sa.Column(name, sa.BigInteger(), server_default="0", nullable=False))
        op.alter_column("call_counts", name, server_default=None)
    op.create_table(
        "amendments",
        *(sa.Column(name, _NAME, nullable=False) for name in ("trace_id", "call", "source")),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("trace_id", "call", "source", name=op.f("amendments_pkey")),
    )
    op.create_table(
        "set_aside_kinds",
        *(sa.Column(name, _NAME, nullable=False) for name in ("service", "tool", "kind")),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("labelled", "rejected")),
        *(sa.Column(name, sa.Boolean(), nullable=False) for name in ("discredited", "kept")),
        sa.Column("changed_at", sa.DateTime(timezone=True)),
        sa.PrimaryKeyConstraint("service", "tool", "kind", name=op.f("set_aside_kinds_pkey")),
    )
    op.create_table(
        "judge_threshold",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("judge_threshold_pkey")),
    )
    op.create_index("judge_verdicts_by_judged_at", "judge_verdicts", ["judged_at"])
