"""How each kind of database makes a transaction read-only and stops a statement that runs too long."""

import math
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, CursorResult, Engine, QueuePool, create_engine

_STEPS_BETWEEN_CHECKS = 20_000
_GRACE_MS = 50
"""The database gives up just after the caller, so that a time-out is always reported as one."""


def open_engine(url: URL, file: Path | None, *, writes: bool) -> Engine:
    """No connection is made yet. `file` is that of a SQLite database."""
    if file is None:
        return create_engine(url, pool_pre_ping=True, hide_parameters=True)
    address = f"{file.as_uri()}?mode={'rw' if writes else 'ro'}"

    def connect() -> sqlite3.Connection:
        # The driver's own BEGIN misses a write that starts with WITH, so `guarded` sends it.
        connection = sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA foreign_keys = ON")
        return connection

    return create_engine("sqlite://", creator=connect, poolclass=QueuePool, max_overflow=-1, hide_parameters=True)


@contextmanager
def guarded(
    connection: Connection, *, writes: bool, rows: int, timeout_s: float, abandoned: threading.Event
) -> Iterator[None]:
    """Start a transaction for one statement, of which at most `rows` rows will be read."""
    milliseconds = math.ceil(timeout_s * 1000) + _GRACE_MS
    driver = connection.connection.driver_connection
    for command in _preamble(connection, writes, rows, milliseconds):
        connection.exec_driver_sql(command)
    if not isinstance(driver, sqlite3.Connection):
        yield
        return
    driver.set_progress_handler(abandoned.is_set, _STEPS_BETWEEN_CHECKS)
    try:
        yield
    finally:
        driver.set_progress_handler(None, 0)


def _preamble(connection: Connection, writes: bool, rows: int, milliseconds: int) -> list[str]:
    match connection.dialect.name:
        case "sqlite":
            return [f"PRAGMA busy_timeout = {milliseconds}", *(["BEGIN IMMEDIATE"] if writes else [])]
        case "postgresql":
            return [*([] if writes else ["SET TRANSACTION READ ONLY"]), f"SET LOCAL statement_timeout = {milliseconds}"]
        case "mysql" | "mariadb":
            mariadb = getattr(connection.dialect, "is_mariadb", False)
            limit = f"max_statement_time = {milliseconds / 1000}" if mariadb else f"max_execution_time = {milliseconds}"
            reading = [f"SET SESSION sql_select_limit = {rows}", "START TRANSACTION READ ONLY"]
            return [f"SET SESSION {limit}", *([] if writes else reading)]
    return []


def is_contention(error: BaseException | None) -> bool:
    """A lock or a deadlock, by SQLite's name for it, PostgreSQL's state or MySQL's number."""
    if isinstance(error, sqlite3.Error):
        return str(getattr(error, "sqlite_errorname", "")).startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))
    numbers = getattr(error, "args", ())[:1]
    return getattr(error, "sqlstate", None) in ("40001", "40P01", "55P03") or numbers in ((1205,), (1213,))


def affected_rows(connection: Connection, result: CursorResult[Any]) -> int:
    if result.rowcount < 0 and connection.dialect.name == "sqlite":  # not counted after WITH
        return int(connection.exec_driver_sql("SELECT changes()").scalar_one())
    return result.rowcount
