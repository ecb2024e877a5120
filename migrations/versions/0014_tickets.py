"""Add the tickets that issues have in other trackers."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

_NAME = sa.Text(collation="C")
_MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "issue_tickets",
        sa.Column("issue_id", sa.BigInteger(), sa.ForeignKey("issues.id", ondelete="cascade"), primary_key=True),
        sa.Column("tracker", _NAME, primary_key=True),
        sa.Column("marker", _NAME, nullable=False),
        sa.Column("state", _NAME, nullable=False),
        sa.Column("reported_at", _MOMENT, nullable=False),
        sa.Column("due_at", _MOMENT),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text()),
        sa.Column("paused_until", _MOMENT),
        sa.Column("repository", sa.Text()),
        sa.Column("attempted_at", _MOMENT),
        sa.Column("number", sa.Integer()),
        sa.Column("url", sa.Text()),
        sa.Column("etag", sa.Text()),
    )
