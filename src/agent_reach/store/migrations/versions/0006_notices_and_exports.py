"""Which notices have been sent, and how much of each run has been exported as spans."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "notices",
        sa.Column("key", sa.String(100), primary_key=True),
        sa.Column("run_id", sa.String(64), sa.ForeignKey("runs.run_id", ondelete="CASCADE"), index=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "exports",
        sa.Column("run_id", sa.String(64), sa.ForeignKey("runs.run_id", ondelete="CASCADE"), primary_key=True),
        sa.Column("stretches", sa.Integer, nullable=False),
        sa.Column("open_revision", sa.Integer, index=True),
    )
    decisions = sa.text("kind = 'decision'")
    op.create_index("ix_events_decisions", "events", ["time"], sqlite_where=decisions, postgresql_where=decisions)
