"""Copies a SQLite store into an empty one on PostgreSQL, in one transaction."""

import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from sqlalchemy import (
    URL,
    Connection,
    LargeBinary,
    MetaData,
    NullPool,
    Table,
    column,
    create_engine,
    func,
    insert,
    or_,
    select,
    table,
)
from sqlalchemy.exc import DBAPIError

from agent_reach import store
from agent_reach.contracts.cluster import shown
from agent_reach.contracts.run import Run
from agent_reach.errors import ConfigError, StoreError
from agent_reach.store import tables
from agent_reach.store.database import ENGINE_OPTIONS

_OF_LIVE_SERVERS = {"leases", "peers", "keys"}
"""They say nothing once their servers have stopped."""
_ROWS_AT_ONCE = 200
_COUNTERS = table("sqlite_sequence", column("name"), column("seq"))


def described() -> MetaData:
    """With the tables that are defined beside their own stores."""
    for module in pkgutil.iter_modules(store.__path__):
        if module.name != "postgres":
            import_module(f"{store.__name__}.{module.name}")
    return tables.metadata


@dataclass(frozen=True)
class Move:
    """Both stores are up to date, and nobody else can write to either."""

    source: Connection
    target: Connection
    tables: list[Table]

    def copy(self) -> dict[str, int]:
        """The number of rows in each table."""
        return {one.name: self._copy(one) for one in self.tables}

    def cut_off(self) -> Iterator[Run]:
        """The runs whose journal may hold outcomes that their record lacks."""
        runs = tables.runs.c
        for record in self.source.scalars(select(runs.record).where(or_(tables.IS_RUNNING, runs.waits_for > ""))):
            if (run := Run.model_validate_json(record)).underway:
                yield run

    def _copy(self, one: Table) -> int:
        size = 1 if any(isinstance(each.type, LargeBinary) for each in one.columns) else _ROWS_AT_ONCE
        for rows in self.source.execute(select(one).execution_options(yield_per=size)).mappings().partitions():
            self.target.execute(insert(one), [dict(row) for row in rows])
        had, has = (
            side.execute(select(func.count()).select_from(one)).scalar_one() for side in (self.source, self.target)
        )
        if had != has:
            raise StoreError(f"The table {one.name} has {had:,} rows, and {has:,} arrived. Nothing was moved.")
        if (serial := one.autoincrement_column) is not None:
            # SQLite's own counter, if it has one, so that the id of a deleted row is not given again.
            counted = self.source.scalar(select(_COUNTERS.c.seq).where(_COUNTERS.c.name == one.name))
            if last := counted or self.source.scalar(select(func.max(serial))):
                self.target.execute(select(func.setval(func.pg_get_serial_sequence(one.name, serial.name), last)))
        return has


@contextmanager
def moving(folder: Path, url: str) -> Iterator[Move]:
    """Committed if the block ends well. The source is never changed."""
    from agent_reach.store.postgres import SCHEMA, driver_url

    path, options = folder / "reach.db", {"poolclass": NullPool, **ENGINE_OPTIONS}
    old = create_engine(URL.create("sqlite", database=str(path)), connect_args={"isolation_level": None}, **options)
    try:
        with old.connect() as source, create_engine(driver_url(url), **options).begin() as target:
            source.exec_driver_sql("BEGIN IMMEDIATE")
            target.exec_driver_sql(
                f"SET search_path = {SCHEMA}; SET timezone = 'UTC'; SET client_encoding = 'UTF8'; "
                "SET lock_timeout = '10s'; SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0"
            )
            (found := MetaData()).reflect(source)
            known = described().tables
            if strange := found.tables.keys() - {*known, "alembic_version"}:
                raise ConfigError(f"{path} has a table that is not Agent-Reach's: {min(strange)}. Move it elsewhere.")
            every = [one for one in described().sorted_tables if one.name in found.tables]
            _claim(target, every, shown(url))
            yield Move(source, target, [one for one in every if one.name not in _OF_LIVE_SERVERS])
    except DBAPIError as error:  # the first line only: the later ones may quote a row
        cause = str(error.orig).partition("\n")[0].rstrip(".")
        raise StoreError(f"{path} was not moved to PostgreSQL at {shown(url)}: {cause}.") from None


def _claim(target: Connection, every: list[Table], place: str) -> None:
    def check() -> None:
        if target.scalar(select(func.count()).where(tables.leases.c.ends_at > func.now())):
            raise ConfigError(f"A server is using PostgreSQL at {place}. Stop it, and name an empty database.")
        for one in every:
            if one.name not in _OF_LIVE_SERVERS and target.execute(select(1).select_from(one).limit(1)).first():
                raise ConfigError(f"PostgreSQL at {place} already has data, in {one.name}. Name an empty database.")

    check()  # first with no lock, which would stall the servers of a database that was named by mistake
    names = ", ".join(map(target.dialect.identifier_preparer.format_table, every))
    target.exec_driver_sql(f"LOCK TABLE {names} IN EXCLUSIVE MODE")
    check()
