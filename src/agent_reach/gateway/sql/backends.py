"""How each kind of database makes a transaction read-only, limits its time, and stops it."""

import math
from typing import Any

from sqlalchemy import Connection, CursorResult, Dialect, Engine, NullPool, create_engine

MYSQL = ("mysql", "mariadb")

_GRACE_MS = 50
"""The server's own limit comes just after the caller's. It holds even when this process has died."""
_LOCK_SHARE = 0.6
"""A wait for a lock ends well before the call's time does, so that it is reported as what it is."""


def preamble(dialect: Dialect, *, writes: bool, rows: int, timeout_s: float) -> list[str]:
    """The commands that begin a transaction. A read will fetch at most `rows` rows."""
    limit_ms, lock_ms = math.ceil(timeout_s * 1000) + _GRACE_MS, math.ceil(timeout_s * 1000 * _LOCK_SHARE)
    if dialect.name == "sqlite":
        return [f"PRAGMA busy_timeout = {lock_ms}", *(["BEGIN IMMEDIATE"] if writes else [])]
    if dialect.name == "postgresql":
        local: dict[str, object] = {"statement_timeout": limit_ms, "lock_timeout": lock_ms}
        local |= {"idle_in_transaction_session_timeout": limit_ms} if writes else {"transaction_read_only": "on"}
        return ["SELECT " + ", ".join(f"set_config('{name}', '{value}', true)" for name, value in local.items())]
    if dialect.name not in MYSQL:
        return []
    session: dict[str, float] = dict.fromkeys(("innodb_lock_wait_timeout", "lock_wait_timeout"), lock_ms // 1000 or 1)
    if getattr(dialect, "is_mariadb", False):
        session |= {"max_statement_time": limit_ms / 1000, "idle_transaction_timeout": math.ceil(limit_ms / 1000)}
    else:
        session["max_execution_time"] = limit_ms
    if not writes:
        session["sql_select_limit"] = rows
    return [
        "SET SESSION " + ", ".join(f"{name} = {value}" for name, value in session.items()),
        "START TRANSACTION" if writes else "START TRANSACTION READ ONLY",
    ]


def interrupt(engine: Engine, driver: Any) -> None:
    """Ask the server to stop what the driver's connection is running. This blocks."""
    if hasattr(driver, "cancel_safe"):
        driver.cancel_safe()
    elif engine.dialect.name in MYSQL and hasattr(driver, "thread_id"):
        with create_engine(engine.url, poolclass=NullPool).connect() as outside:  # the pool may have none to spare
            outside.exec_driver_sql(f"KILL QUERY {driver.thread_id():d}")


def affected_rows(connection: Connection, result: CursorResult[Any]) -> int:
    if result.rowcount < 0 and connection.dialect.name == "sqlite":  # not counted after WITH
        return int(connection.exec_driver_sql("SELECT changes()").scalar_one())
    return result.rowcount
