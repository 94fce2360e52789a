"""Taught cases, and the calibration."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "cases",
        sa.Column("case_id", sa.Integer, primary_key=True),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("skill", sa.String(200)),
        sa.Column("agent_id", sa.String(200)),
        sa.Column("source", sa.String(32), nullable=False),
        sa.Column("adopted", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "calibration",
        sa.Column("digest", sa.String(64), primary_key=True),
        sa.Column("record", sa.Text, nullable=False),
    )
