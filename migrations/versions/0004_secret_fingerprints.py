"""Remember a conversation's secrets for a day, by their fingerprints, and which queued traces are its own."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0004"
down_revision = "0003"

_NAME = sa.Text(collation="C")


def upgrade() -> None:
    op.create_table(
        "secret_fingerprints",
        sa.Column("subject", _NAME, nullable=False),
        sa.Column("fingerprint", _NAME, nullable=False),
        sa.Column("applied", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), server_default=sa.func.now(), nullable=False),
        sa.PrimaryKeyConstraint("subject", "fingerprint", name=op.f("secret_fingerprints_pkey")),
    )
    op.add_column("queue", sa.Column("conversations", ARRAY(sa.LargeBinary())))
