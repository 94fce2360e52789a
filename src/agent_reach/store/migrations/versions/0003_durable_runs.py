"""Who holds a run and what it waits for, the intent of each write, and contexts."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("runs", sa.Column("revision", sa.Integer, nullable=False, server_default="0"))
    op.add_column("runs", sa.Column("owner", sa.String(64)))
    op.add_column("runs", sa.Column("cancelling", sa.Boolean, nullable=False, server_default="0"))
    op.add_column("runs", sa.Column("waits_for", sa.String(32), index=True))
    op.add_column("runs", sa.Column("expires_at", sa.DateTime(timezone=True), index=True))
    op.add_column("runs", sa.Column("request_key", sa.String(64), index=True, unique=True))
    op.add_column("runs", sa.Column("context_id", sa.Text, index=True))
    op.add_column("runs", sa.Column("user_id", sa.Text, index=True))
    op.add_column("runs", sa.Column("updated_at", sa.DateTime(timezone=True), index=True))
    op.execute("UPDATE runs SET updated_at = created_at")
    op.create_index("ix_runs_status", "runs", ["status"])
    op.create_table(
        "contexts",
        sa.Column("context_id", sa.Text, primary_key=True),
        sa.Column("user_id", sa.Text, primary_key=True),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False, index=True),
        sa.Column("record", sa.Text, nullable=False),
    )
    op.create_table(
        "effects",
        sa.Column("key", sa.String(200), primary_key=True),
        sa.Column("run_id", sa.String(64), nullable=False, index=True),
        sa.Column("unique_key", sa.String(64), index=True, unique=True),
        sa.Column("reply", sa.Text),
        sa.Column("ended_at", sa.Float),
    )
