"""Compliance checks, with their records and what was read from them."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "papers",
        sa.Column("digest", sa.String(64), primary_key=True),
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("kept_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "readings",
        sa.Column("digest", sa.String(64), primary_key=True),
        sa.Column("version", sa.String(32), primary_key=True),
        sa.Column("precise", sa.Boolean, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("record", sa.Text, nullable=False),
    )
    op.create_table(
        "checks",
        sa.Column("check_id", sa.String(64), primary_key=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False, index=True),
        sa.Column("user_id", sa.Text, index=True),
        sa.Column("digest", sa.String(64), nullable=False, index=True),
        sa.Column("run_id", sa.String(64), index=True),
        sa.Column("review_run_id", sa.String(64), index=True),
        sa.Column("record", sa.Text, nullable=False),
    )
    op.create_table(
        "verdicts",
        sa.Column("check_id", sa.String(64), sa.ForeignKey("checks.check_id", ondelete="CASCADE"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("record", sa.Text, nullable=False),
    )
