"""The judge's verdicts, rounds of sampling, spending, faults and guidance."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0011"
down_revision = "0010"

_NAME = sa.Text(collation="C")


def upgrade() -> None:
    op.create_table(
        "judge_faults",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("kind", _NAME, nullable=False),
        sa.Column("times", sa.BigInteger(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("last_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("day", "kind", name=op.f("judge_faults_pkey")),
    )
    op.create_table(
        "judge_guidance",
        sa.Column("service", _NAME, nullable=False),
        sa.Column("tool", _NAME, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("service", "tool", name=op.f("judge_guidance_pkey")),
    )
    op.create_table(
        "judge_rounds",
        sa.Column("end", sa.DateTime(timezone=True), nullable=False),
        sa.Column("start", sa.DateTime(timezone=True), nullable=False),
        sa.Column("drawn_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("services", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("chance", sa.Double(), nullable=False),
        sa.Column("judge_version", _NAME, nullable=False),
        sa.PrimaryKeyConstraint("end", name=op.f("judge_rounds_pkey")),
    )
    op.create_table(
        "judge_usage",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("calls", sa.BigInteger(), nullable=False),
        sa.Column("tokens", sa.BigInteger(), nullable=False),
        sa.Column("answered_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("day", name=op.f("judge_usage_pkey")),
    )
    op.create_table(
        "judge_verdicts",
        sa.Column("trace_id", _NAME, nullable=False),
        sa.Column("call", _NAME, nullable=False),
        sa.Column("question", _NAME, nullable=False),
        sa.Column("time", sa.DateTime(timezone=True), nullable=False),
        sa.Column("chosen", _NAME, nullable=False),
        sa.Column("chance", sa.Double(), nullable=True),
        sa.Column("model", _NAME, nullable=False),
        sa.Column("prompt_version", _NAME, nullable=False),
        sa.Column("requested", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("claim", _NAME, nullable=True),
        sa.Column("claimed_until", sa.DateTime(timezone=True), nullable=True),
        sa.Column("failures", sa.Integer(), server_default="0", nullable=False),
        sa.Column("fault", sa.Text(), nullable=True),
        sa.Column("verdict", _NAME, nullable=True),
        sa.Column("confidence", sa.Double(), nullable=True),
        sa.Column("kind", _NAME, nullable=True),
        sa.Column("parameter", sa.Text(), server_default="", nullable=False),
        sa.Column("declared", sa.Boolean(), server_default=sa.text("true"), nullable=False),
        sa.Column("reason", sa.Text(), server_default="", nullable=False),
        sa.Column("judged_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("trace_id", "call", "question", name=op.f("judge_verdicts_pkey")),
    )
    op.create_index(
        "judge_verdicts_requested", "judge_verdicts", ["time"], unique=False, postgresql_where=sa.text("requested")
    )
    op.create_index(
        "judge_verdicts_sampled",
        "judge_verdicts",
        ["time"],
        unique=False,
        postgresql_where=sa.text("chance is not null"),
    )
