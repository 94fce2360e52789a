"""The store on PostgreSQL, for several machines."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, Self, TypeVar, cast

import psycopg
from psycopg import errors
from sqlalchemy import URL, Connection, NullPool, create_engine, make_url
from sqlalchemy.exc import DBAPIError

from agent_reach.contracts.cluster import ClusterSettings, shown
from agent_reach.errors import StoreError
from agent_reach.store.database import ENGINE_OPTIONS, InDoubtError, lock, upgrade
from agent_reach.threads import detached

T = TypeVar("T")

SCHEMA = "reach"
_LOST_RACES = (errors.UniqueViolation, errors.DeadlockDetected, errors.SerializationFailure)
_MOST_TRIES = 50
_ANSWER_S = 30
_CONNECTING = {"connect_timeout": "5", "tcp_user_timeout": "10000", "keepalives_idle": "10", "keepalives_interval": "2"}


def driver_url(url: str) -> URL:
    """With time-outs, unless it has its own, so that a host that has vanished is noticed."""
    given = make_url(url)
    query = {**_CONNECTING, "application_name": "agent-reach", **given.query}
    return given.set(drivername="postgresql+psycopg", query=query)


def longest_idle_s(cluster: ClusterSettings) -> float:
    """A server that is paused in a transaction loses its locks before it loses its runs."""
    return cluster.takeover_s * 2 / 3


class Postgres:
    """Each thread has a connection, made at first need and again after a fault."""

    def __init__(self, url: str, cluster: ClusterSettings) -> None:
        self._name, self._cluster = f"PostgreSQL at {shown(url)}", cluster
        self._engine = create_engine(
            driver_url(url), poolclass=NullPool, isolation_level="AUTOCOMMIT", **ENGINE_OPTIONS
        )
        self._threads = ThreadPoolExecutor(cluster.connections, "reach-store")
        self._connections: dict[int, Connection] = {}

    @classmethod
    async def open(cls, url: str, cluster: ClusterSettings) -> Self:
        database = cls(url, cluster)
        try:
            await database._call(partial(database._tried, database._upgrade, writes=True), None)
        except BaseException:
            await database.close()
            raise
        return database

    async def read(self, work: Callable[[Connection], T]) -> T:
        return await self._call(partial(self._tried, work, writes=False), _ANSWER_S)

    async def write(self, work: Callable[[Connection], T]) -> T:
        return await self._call(partial(self._tried, work, writes=True), _ANSWER_S)

    async def scrub(self) -> None:
        """Dead rows are autovacuum's to remove, and the write-ahead log is the operator's."""

    async def close(self) -> None:
        def work() -> None:
            self._threads.shutdown(cancel_futures=True)
            for thread in list(self._connections):
                self._drop(thread)

        with suppress(TimeoutError):  # it is not answering
            await asyncio.wait_for(detached(work), 5)

    async def _call(self, call: Callable[[], T], within_s: float | None) -> T:
        future = self._threads.submit(call)
        try:
            async with asyncio.timeout(within_s):
                return await asyncio.wrap_future(future)
        except TimeoutError:
            kind = StoreError if future.cancel() else InDoubtError
            raise kind(f"{self._name} did not answer within {within_s:g} s.") from None

    def _tried(self, work: Callable[[Connection], T], *, writes: bool) -> T:
        thread, tries = threading.get_ident(), 0
        while True:
            was_open, tries = thread in self._connections, tries + 1
            try:
                return self._once(self._connection(thread), work, writes=writes)
            except (DBAPIError, psycopg.Error) as error:
                cause = getattr(error, "orig", error)
                if isinstance(cause, _LOST_RACES) and tries < _MOST_TRIES:
                    continue
                # A connection that was idle while the database restarted says nothing of the database now.
                if not (self._drop_if_lost(thread) and was_open):
                    raise StoreError(self._said(cause)) from error

    def _once(self, connection: Connection, work: Callable[[Connection], T], *, writes: bool) -> T:
        driver = _driver(connection)
        with connection.begin():
            if writes:
                driver.execute("BEGIN ISOLATION LEVEL READ COMMITTED", prepare=False)
            value = work(connection)
            try:
                driver.commit()
            except psycopg.Error as error:
                if self._drop_if_lost(threading.get_ident()):
                    raise InDoubtError(self._said(error)) from error
                raise
        return value

    def _connection(self, thread: int) -> Connection:
        if thread not in self._connections:
            connection = self._connections[thread] = self._engine.connect()
            _driver(connection).execute(
                f"SET search_path = {SCHEMA}; SET timezone = 'UTC'; SET client_encoding = 'UTF8'; "
                f"SET statement_timeout = '{_ANSWER_S - 5}s'; "
                f"SET idle_in_transaction_session_timeout = {int(longest_idle_s(self._cluster) * 1000)}"
            )
        return self._connections[thread]

    def _drop_if_lost(self, thread: int) -> bool:
        connection = self._connections.get(thread)
        if is_lost := connection is not None and (connection.invalidated or _driver(connection).closed):
            self._drop(thread)
        return is_lost

    def _drop(self, thread: int) -> None:
        self._connections.pop(thread).invalidate()

    def _upgrade(self, connection: Connection) -> None:
        run = connection.exec_driver_sql
        run("SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = '120s'")
        if (encoding := run("SHOW server_encoding").scalar()) != "UTF8":
            raise StoreError(f"{self._name} has the encoding {encoding}. Create the database with UTF8.")
        lock(connection, "upgrade")
        if not run(f"SELECT 1 FROM pg_namespace WHERE nspname = '{SCHEMA}'").scalar():
            run(f"CREATE SCHEMA {SCHEMA}")
        upgrade(connection, self._name)

    def _said(self, cause: BaseException) -> str:
        """The first line only: the later ones may quote a row."""
        return f"{self._name}: {' '.join(str(cause).partition(chr(10))[0].split()).rstrip('.')}."


def _driver(connection: Connection) -> psycopg.Connection[Any]:
    return cast(psycopg.Connection[Any], connection.connection.driver_connection)
