"""The store on SQLite, in the data folder."""

import asyncio
import sqlite3
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from filelock import FileLock
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError

from agent_reach.errors import StoreError
from agent_reach.store.database import ENGINE_OPTIONS, upgrade
from agent_reach.threads import detached

T = TypeVar("T")
_Write = tuple[Callable[[Connection], Any], Future[Any]]

_LOCK_WAIT_S = 5
_GLANCE_S = 0.25
_MOST_IN_A_COMMIT = 50

_empty_store: list[str] = []
"""A dump of the first store that the migrations made here. Replaying it is many times quicker than running them."""


class Sqlite:
    """One connection on one thread: SQLite has a single writer anyway."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "reach.db"
        self._thread = ThreadPoolExecutor(1, "reach-store")
        self._writes: deque[_Write] = deque()
        self._lock_wait_s: float = _LOCK_WAIT_S
        self._connection: Connection
        self._driver: sqlite3.Connection

    @classmethod
    async def open(cls, folder: Path) -> Self:
        database = cls(folder)
        try:
            await database._call(database._open)
        except BaseException:
            database._thread.shutdown(wait=False)
            raise
        return database

    async def read(self, work: Callable[[Connection], T]) -> T:
        return await self._call(partial(self._transaction, "BEGIN", work))

    async def write(self, work: Callable[[Connection], T]) -> T:
        committed: Future[T] = Future()
        self._writes.append((work, committed))
        self._thread.submit(self._commit_waiting)
        return await self._outcome(committed)

    async def scrub(self) -> None:
        await scrub(self._path)

    async def close(self) -> None:
        await self._call(self._close)
        self._thread.shutdown()

    async def _call(self, call: Callable[[], T]) -> T:
        return await self._outcome(self._thread.submit(call))

    async def _outcome(self, future: Future[T]) -> T:
        try:
            return await asyncio.wrap_future(future)
        except (DBAPIError, sqlite3.Error, OSError) as error:
            cause = getattr(error, "orig", error)
            raise StoreError(
                f"{self._path}: {cause}. Check that the folder is writable, that the disk has room, "
                "and that no other program holds the file."
            ) from error

    def _commit_waiting(self) -> None:
        """Writes that have queued up share one commit, which is most of what each would cost."""
        taken = [self._writes.popleft() for _ in range(min(len(self._writes), _MOST_IN_A_COMMIT))]
        if wanted := [(work, future) for work, future in taken if future.set_running_or_notify_cancel()]:
            self._commit(wanted)

    def _commit(self, writes: list[_Write]) -> None:
        began = False

        def together(connection: Connection) -> list[Any]:
            nonlocal began
            began = True
            return [work(connection) for work, _ in writes]

        try:
            # A deferred transaction that reads first fails at once, without waiting, if another process has written.
            values = self._transaction("BEGIN IMMEDIATE", together)
        except BaseException as error:
            if not began:  # it is locked: those who queue behind need not each wait as long to hear that
                self._wait_for_lock(_GLANCE_S)
            for write in writes:
                if began and len(writes) > 1:  # alone, so that one's fault is not the others'
                    self._commit([write])
                else:
                    write[1].set_exception(error)
        else:
            self._wait_for_lock(_LOCK_WAIT_S)
            for (_, future), value in zip(writes, values, strict=True):
                future.set_result(value)

    def _wait_for_lock(self, seconds: float) -> None:
        if seconds != self._lock_wait_s:
            self._lock_wait_s = seconds
            with suppress(sqlite3.Error):
                self._driver.execute(f"PRAGMA busy_timeout = {int(seconds * 1000)}")

    def _transaction(self, begin: str, work: Callable[[Connection], T]) -> T:
        with self._connection.begin():
            self._driver.execute(begin)
            return work(self._connection)

    def _open(self) -> None:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        engine = create_engine(
            URL.create("sqlite", database=str(self._path)),
            connect_args={"timeout": _LOCK_WAIT_S, "isolation_level": None},
            **ENGINE_OPTIONS,
        )
        event.listen(engine, "connect", _configure)
        # Switching a new file to WAL does not wait for a busy database, so first openings take turns.
        with FileLock(self._path.with_suffix(".lock"), timeout=12 * _LOCK_WAIT_S):
            self._connection = engine.connect()
            self._driver = cast(sqlite3.Connection, self._connection.connection.driver_connection)
            try:
                self._transaction("BEGIN IMMEDIATE", self._upgrade)
            except BaseException:
                self._close()
                raise

    def _upgrade(self, connection: Connection) -> None:
        if self._driver.execute("SELECT 1 FROM sqlite_master").fetchall():
            upgrade(connection, self._path)
        elif _empty_store:
            for statement in _empty_store.copy():
                self._driver.execute(statement)
        else:
            upgrade(connection, self._path)
            _empty_store[:] = [one for one in self._driver.iterdump() if not one.startswith(("BEGIN", "COMMIT"))]

    def _close(self) -> None:
        self._connection.close()
        self._connection.engine.dispose()


async def scrub(path: Path) -> None:
    """Deleted rows are zeroed, but their earlier pages stay in the write-ahead log until it is emptied."""

    def work() -> None:
        with closing(sqlite3.connect(path, timeout=_LOCK_WAIT_S)) as connection:
            if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("another program is reading it")

    try:
        await detached(work)
    except sqlite3.Error as error:
        raise StoreError(f"{path} may still hold copies of what was removed: {error}. Try again.") from error


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.executescript(
        "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON;"
    )
