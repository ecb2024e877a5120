"""Remember the kinds of flag that a call once had, so that none is counted twice."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("calls", sa.Column("withdrawn_flags", postgresql.ARRAY(sa.Text())))
