"""Have a job apply labels to their calls, beginning with those that are already stored."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.create_table(
        "review_labels_to_apply",
        sa.Column("item", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["item"], ["review_items.id"], name=op.f("review_labels_to_apply_item_fkey"), ondelete="cascade"
        ),
        sa.PrimaryKeyConstraint("item", name=op.f("review_labels_to_apply_pkey")),
    )
    op.execute("insert into review_labels_to_apply select distinct item from review_labels where stands")
