"""The server's tokens, and an index for each user's list of runs."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "tokens",
        sa.Column("token_id", sa.String(64), primary_key=True),
        sa.Column("digest", sa.String(64), nullable=False, index=True, unique=True),
        sa.Column("user_id", sa.Text, nullable=False, index=True),
        sa.Column("parent_id", sa.String(64), index=True),
        sa.Column("expires_at", sa.DateTime(timezone=True)),
        sa.Column("record", sa.Text, nullable=False),
    )
    op.create_index("ix_runs_user_id_created_at", "runs", ["user_id", "created_at"])
