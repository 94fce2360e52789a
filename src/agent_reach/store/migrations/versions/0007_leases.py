"""Which servers are alive, and which call stored each intent."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "leases",
        sa.Column("owner", sa.String(64), primary_key=True),
        sa.Column("executor", sa.String(64)),
        sa.Column("ends_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.add_column("effects", sa.Column("sender", sa.String(64)))
    running = sa.text("status = 'running'")
    op.create_index("ix_runs_under_way", "runs", ["owner"], sqlite_where=running, postgresql_where=running)
    if op.get_bind().dialect.name == "postgresql":  # keys are looked up by their beginnings, as ranges of bytes
        op.alter_column("effects", "key", type_=sa.Text(collation="C"))
