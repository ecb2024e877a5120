"""Let review sample calls by any flag, and remember which samples were drawn by suspect values alone."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("review_samples", sa.Column("any_flag", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column(
        "review_items", sa.Column("flagged_without_suspects", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    without_values = sa.text("flag_keys <> '[]' and not has_values")
    op.create_index("flagged_calls_without_values", "calls", ["tool_group", "time"], postgresql_where=without_values)
