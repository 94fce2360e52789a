"""The seam between the stores and the database that holds them."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TypeVar

from sqlalchemy import Connection, bindparam, func, inspect, select

from agent_reach import extras
from agent_reach.contracts.cluster import ClusterSettings
from agent_reach.errors import StoreError
from agent_reach.store.prepared import send

T = TypeVar("T")

ENGINE_OPTIONS: dict[str, Any] = {
    "json_serializer": json.JSONEncoder(ensure_ascii=False).encode,
    "hide_parameters": True,
}
_MIGRATIONS = Path(__file__).parent / "migrations"
_LOCK = select(func.pg_advisory_xact_lock(func.hashtextextended(bindparam("name"), bindparam("seed"))))


class InDoubtError(StoreError):
    """The connection was lost during a commit, which may have taken effect."""


class Database(Protocol):
    """Work runs off the event loop. Every method raises `StoreError`."""

    async def read(self, work: Callable[[Connection], T]) -> T:
        """A later statement may see commits that an earlier one did not."""

    async def write(self, work: Callable[[Connection], T]) -> T:
        """Returns once it is committed.

        `work` may be rolled back and run again, as when it loses a race for a unique key, so it must change only the
        store. If it changes a row according to what it has read, it must `lock` first.
        """

    async def scrub(self) -> None:
        """Leave no copy of deleted rows, as far as the database allows."""

    async def close(self) -> None: ...


async def open_database(folder: Path, url: str | None = None, cluster: ClusterSettings | None = None) -> Database:
    """Brought up to date. With no `url`, it is SQLite in the folder."""
    if url is None:
        from agent_reach.store.sqlite import Sqlite

        return await Sqlite.open(folder)
    extras.require("postgres", "store_url")
    from agent_reach.store.postgres import Postgres

    return await Postgres.open(url, cluster or ClusterSettings())


def lock(connection: Connection, *name: object) -> None:
    """Transactions that give the same name take turns. SQLite's all do anyway."""
    if connection.dialect.name == "postgresql":
        send(connection, _LOCK, {"name": ascii(name), "seed": 0})


def upgrade(connection: Connection, place: object) -> None:
    """The caller's transaction must be the only one that is doing this."""
    known = sorted(path.name.partition("_")[0] for path in (_MIGRATIONS / "versions").glob("*.py"))
    current = None
    if inspect(connection).has_table("alembic_version"):
        current = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if current == known[-1]:
        return  # importing Alembic would cost every command a third of a second
    if current is not None and current not in known:
        raise StoreError(f"{place} was written by a newer Agent-Reach (format {current}). Upgrade to open it.")
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
