"""Keep scores, their names, and how each issue's conversations ended."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0010"
down_revision = "0009"

_NAME = sa.Text(collation="C")


def upgrade() -> None:
    op.create_table(
        "scores",
        sa.Column("subject", _NAME, nullable=False),
        sa.Column("name", _NAME, nullable=False),
        sa.Column("value", JSONB(), nullable=False),
        sa.Column("number", sa.Double()),
        sa.Column("conversation", _NAME),
        sa.Column("implied", sa.Boolean(), nullable=False),
        sa.Column("time", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("subject", "name", name=op.f("scores_pkey")),
    )
    op.create_index(
        op.f("scores_by_conversation"), "scores", ["conversation"], postgresql_where=sa.text("conversation is not null")
    )
    op.create_table(
        "score_names",
        sa.Column("name", _NAME, nullable=False),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.Column("good", _NAME),
        sa.PrimaryKeyConstraint("name", name=op.f("score_names_pkey")),
    )
    op.create_table(
        "score_effects",
        sa.Column("issue_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("measured_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("effects", JSONB(), nullable=False),
        sa.PrimaryKeyConstraint("issue_id", name=op.f("score_effects_pkey")),
    )
