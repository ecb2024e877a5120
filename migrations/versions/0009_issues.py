"""Add issues, their history, teams, and the outbox of messages to them."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0009"
down_revision = "0008"

_NAME = sa.Text(collation="C")
_MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "issues",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        sa.Column("digest", _NAME, nullable=False),
        sa.Column("service", _NAME, nullable=False),
        sa.Column("tool", _NAME, nullable=False),
        sa.Column("kind", _NAME, nullable=False),
        sa.Column("parameter", _NAME),
        sa.Column("rule", _NAME),
        sa.Column("replacement", _NAME),
        sa.Column("state", _NAME, nullable=False),
        sa.Column("opened_at", _MOMENT, nullable=False),
        sa.Column("changed_at", _MOMENT, nullable=False),
        sa.Column("owner", sa.Text()),
        sa.Column("assigned", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("muted_until", _MOMENT),
        sa.Column("watch", JSONB()),
        sa.Column("counts", JSONB(), nullable=False),
        sa.Column("reach", JSONB()),
        sa.UniqueConstraint("digest", name=op.f("issues_unique_digest")),
    )
    op.create_table(
        "issue_events",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        sa.Column("issue_id", sa.BigInteger(), sa.ForeignKey("issues.id", ondelete="cascade"), nullable=False),
        sa.Column("time", _MOMENT, nullable=False),
        sa.Column("user", sa.Text()),
        sa.Column("action", _NAME, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
    )
    op.create_index("issue_events_by_issue_id", "issue_events", ["issue_id"])
    op.create_index("issue_events_by_time", "issue_events", ["time"])
    op.create_table(
        "teams",
        sa.Column("name", _NAME, primary_key=True),
        sa.Column("rules", JSONB(), nullable=False),
        sa.Column("channel_url", sa.Text()),
        sa.Column("channel_name", sa.Text()),
    )
    op.create_table(
        "issue_messages",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        sa.Column("team", _NAME, sa.ForeignKey("teams.name", ondelete="cascade")),
        sa.Column("channel", _NAME),
        sa.Column("notice", JSONB(), nullable=False),
        sa.Column("queued_at", _MOMENT, nullable=False),
        sa.Column("due_at", _MOMENT),
        sa.Column("sent_at", _MOMENT),
        sa.Column("failures", sa.Integer(), server_default="0", nullable=False),
        sa.Column("error", sa.Text()),
    )
    op.create_index("due_issue_messages", "issue_messages", ["due_at"], postgresql_where=sa.text("due_at is not null"))
