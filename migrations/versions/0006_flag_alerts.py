"""Let a tool have an alert for each kind of flag, beside the one for its failures."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("alerts", sa.Column("flag", sa.Text(collation="C"), server_default="", nullable=False))
    op.drop_index("firing_alerts", "alerts")
    op.create_index(
        "firing_alerts",
        "alerts",
        ["service", "environment", "tool", "flag"],
        unique=True,
        postgresql_where=sa.text("resolved_at is null"),
    )
