"""Keep the kinds of an item's flags beside it, so that each kind can be scored after the item's text has expired."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("review_items", sa.Column("flag_kinds", postgresql.ARRAY(sa.Text())))
