"""What nodes behind the broker have claimed."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "claims",
        sa.Column("message_id", sa.Text, primary_key=True),
        sa.Column("agent_id", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("digest", sa.String(64), nullable=False),
        sa.Column("caller", sa.String(64), nullable=False),
        sa.Column("run_id", sa.String(64)),
        sa.Column("run_owner", sa.String(64)),
        sa.Column("deadline", sa.Float, nullable=False, index=True),
        sa.Column("keeps", sa.Boolean, nullable=False),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("holder", sa.String(64)),
        sa.Column("ticket", sa.String(64)),
        sa.Column("reply", sa.Text),
        sa.Column("is_due", sa.Boolean, nullable=False, index=True),
    )
