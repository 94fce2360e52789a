"""Which nodes are connected to which server, and what else servers must have in common."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "peers",
        sa.Column("owner", sa.String(64), primary_key=True),
        sa.Column("agent_id", sa.Text, primary_key=True),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("secret", sa.String(64), nullable=False),
        sa.Column("digest", sa.String(64), nullable=False),
        sa.Column("manifest", sa.Text, nullable=False),
        sa.Column("since", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "keys", sa.Column("purpose", sa.String(64), primary_key=True), sa.Column("key", sa.LargeBinary, nullable=False)
    )
    op.create_table(
        "task_messages",
        sa.Column("run_id", sa.String(64), sa.ForeignKey("runs.run_id", ondelete="CASCADE"), primary_key=True),
        sa.Column("digest", sa.String(64), primary_key=True),
    )
