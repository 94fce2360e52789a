"""The core's tables; an optional part has its own beside its queries.

A change to any needs a migration, and a test compares the two.
"""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    TypeDecorator,
    text,
)

metadata = MetaData()
IS_RUNNING = text("status = 'running'")
IS_DECISION = text("kind = 'decision'")
"""Written out in a query, these let the partial indexes apply."""


class Words(TypeDecorator[str]):
    """Text that a user may have written. PostgreSQL takes no NUL, so there it is escaped."""

    impl: type[String] = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        is_escaped = dialect.name == "postgresql"
        return value.replace("\1", "\1\2").replace("\0", "\1\3") if value and is_escaped else value

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        is_escaped = dialect.name == "postgresql"
        return value.replace("\1\3", "\0").replace("\1\2", "\1") if value and is_escaped else value


class Moment(TypeDecorator[datetime]):
    """A time in UTC. SQLite keeps no zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class _Escaped(Words):
    impl = String
    cache_ok = True


ASKED_FOR = String(64).with_variant(_Escaped(64), "postgresql")
"""An id that is ours, and that a user may look up by any text."""

runs = Table(
    "runs",
    metadata,
    Column("run_id", ASKED_FOR, primary_key=True),
    Column("created_at", Moment, nullable=False, index=True),
    Column("status", String(32), nullable=False, index=True),
    Column("masked_request", Words, nullable=False),
    Column("record", Text, nullable=False),
    Column("revision", Integer, nullable=False, server_default="0"),
    Column("owner", String(64)),
    Column("cancelling", Boolean, nullable=False, server_default="0"),
    Column("waits_for", String(32), index=True),
    Column("expires_at", Moment, index=True),
    Column("request_key", String(64), index=True, unique=True),
    Column("context_id", Words, index=True),
    Column("user_id", Words, index=True),
    Column("updated_at", Moment, index=True),
    Index("ix_runs_user_id_created_at", "user_id", "created_at"),
    Index("ix_runs_under_way", "owner", sqlite_where=IS_RUNNING, postgresql_where=IS_RUNNING),
)

events = Table(
    "events",
    metadata,
    Column("run_id", String(64), ForeignKey("runs.run_id", ondelete="CASCADE"), primary_key=True),
    Column("seq", Integer, primary_key=True),
    Column("trace_id", String(64), nullable=False),
    Column("time", Moment, nullable=False),
    Column("kind", String(32), nullable=False),
    Column("step_id", Integer),
    Column("data", JSON, nullable=False),
    Index("ix_events_decisions", "time", sqlite_where=IS_DECISION, postgresql_where=IS_DECISION),
)

effects = Table(
    "effects",
    metadata,
    Column("key", String(200).with_variant(Text(collation="C"), "postgresql"), primary_key=True),
    Column("run_id", String(64), nullable=False, index=True),
    Column("unique_key", String(64), index=True, unique=True),
    Column("reply", Text),
    Column("ended_at", Float),
    Column("sender", String(64)),
)

leases = Table(
    "leases",
    metadata,
    Column("owner", String(64), primary_key=True),
    Column("executor", String(64)),
    Column("ends_at", Moment, nullable=False),
)

contexts = Table(
    "contexts",
    metadata,
    Column("context_id", Words, primary_key=True),
    Column("user_id", Words, primary_key=True),
    Column("updated_at", Moment, nullable=False, index=True),
    Column("record", Text, nullable=False),
)

cases = Table(
    "cases",
    metadata,
    Column("case_id", Integer, primary_key=True),
    Column("text", Words, nullable=False),
    Column("skill", String(200)),
    Column("agent_id", String(200)),
    Column("source", String(32), nullable=False),
    Column("adopted", Boolean, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("args", JSON(none_as_null=True)),
    sqlite_autoincrement=True,
)

files = Table(
    "files",
    metadata,
    Column("file_id", ASKED_FOR, primary_key=True),
    Column("run_id", String(64), nullable=False, index=True),
    Column("name", Words, nullable=False),
    Column("media_type", String(200), nullable=False),
    Column("content", LargeBinary, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("token_id", ASKED_FOR, primary_key=True),
    Column("digest", String(64), nullable=False, index=True, unique=True),
    Column("user_id", Words, nullable=False, index=True),
    Column("parent_id", String(64), index=True),
    Column("expires_at", Moment),
    Column("record", Text, nullable=False),
)

notices = Table(
    "notices",
    metadata,
    Column("key", String(100), primary_key=True),
    Column("run_id", String(64), ForeignKey("runs.run_id", ondelete="CASCADE"), index=True),
    Column("created_at", Moment, nullable=False),
)

exports = Table(
    "exports",
    metadata,
    Column("run_id", String(64), ForeignKey("runs.run_id", ondelete="CASCADE"), primary_key=True),
    Column("stretches", Integer, nullable=False),
    Column("open_revision", Integer, index=True),
)

calibration = Table(
    "calibration",
    metadata,
    Column("digest", String(64), primary_key=True),
    Column("record", Text, nullable=False),
)
