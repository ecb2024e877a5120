"""Store each stretch of a conversation once. Rows that exist stay as they are."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "blocks",
        sa.Column("address", sa.LargeBinary(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("address", name=op.f("blocks_pkey")),
    )
    op.create_table(
        "released_blocks",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("address", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("released_blocks_pkey")),
    )
    op.add_column("facts", sa.Column("blocks", ARRAY(sa.LargeBinary())))
    op.add_column("facts", sa.Column("block_bytes", sa.BigInteger()))
    op.create_index(
        "facts_by_block",
        "facts",
        ["blocks"],
        postgresql_using="gin",
        postgresql_with={"fastupdate": "off"},
        postgresql_where=sa.text("blocks is not null"),
    )
