"""One transaction. It runs on a thread of its own, and can be abandoned from another."""

import sqlite3
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from sqlalchemy import Connection, Engine

from agent_reach.gateway.sql.backends import affected_rows, interrupt, preamble
from agent_reach.gateway.sql.faults import Stage, explain
from agent_reach.gateway.sql.parsed import Statement
from agent_reach.gateway.sql.values import bind_values, to_json
from agent_reach.gateway.tool import ToolError

T = TypeVar("T")

_STEPS_BETWEEN_CHECKS = 20_000


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[list[Any]]
    truncated: bool
    affected: int
    """The rows changed; or, of a statement that returns rows, those seen."""
    first: list[Any] = field(default_factory=list)
    """The first row as the driver gave it, to be bound again."""


class Transaction:
    connection: Connection

    def __init__(self, engine: Engine, *, writes: bool, rows: int, timeout_s: float) -> None:
        self._engine, self._writes, self._rows, self._timeout_s = engine, writes, rows, timeout_s
        self._stage: Stage = "connecting"
        self._abandoned = threading.Event()
        self._lock = threading.Lock()
        """It decides whether an abandonment or the commit came first."""
        self._driver: Any = None
        """Set for as long as this transaction has the connection."""

    def run(self, work: Callable[["Transaction"], T]) -> T:
        """What `work` does not commit is rolled back. Raises `ToolError`."""
        try:
            self.connection = self._engine.connect()
            try:
                self._hold()
                self.begin()
                return work(self)
            finally:
                self._release()
        except ToolError:
            raise
        except Exception as error:  # a driver refuses some values with Python's own errors
            raise explain(error, self._stage) from None

    def begin(self) -> None:
        """Roll back whatever was done, and start again."""
        self.connection.rollback()
        dialect = self._engine.dialect
        for command in preamble(dialect, writes=self._writes, rows=self._rows + 1, timeout_s=self._timeout_s):
            self._check()
            self.connection.exec_driver_sql(command).close()

    def execute(self, statement: Statement, arguments: Mapping[str, Any], *, count: bool = False) -> Table:
        """One row past the limit is seen; with `count`, all are."""
        clause, values = bind_values(self.connection, statement, arguments)
        self._check()
        options = {"stream_results": not self._writes}
        with self.connection.execute(clause, values, execution_options=options) as result:
            if not result.returns_rows:
                return Table([], [], truncated=False, affected=affected_rows(self.connection, result))
            columns, fetched = list(result.keys()), result.fetchmany(self._rows + 1)
            seen = len(fetched) + (sum(1 for _ in result) if count else 0)
        rows = [[to_json(value) for value in row] for row in fetched[: self._rows]]
        return Table(columns, rows, seen > self._rows, seen, list(fetched[0]) if fetched else [])

    def commit(self) -> None:
        with self._lock:
            self._check()
            self._stage = "committing"
        try:
            self.connection.commit()
        except Exception:
            self.connection.invalidate()  # SQLite keeps a transaction open when it refuses the commit
            raise

    def abandon(self) -> bool:
        """Stop it without waiting. False when its commit has begun; otherwise it never will."""
        with self._lock:
            if self._stage == "committing":
                return False
            if self._driver is not None and not self._abandoned.is_set():
                threading.Thread(target=self._interrupt, args=(self._driver,), daemon=True, name="reach-stop").start()
            self._abandoned.set()
            return True

    def _interrupt(self, driver: Any) -> None:
        with suppress(Exception):  # the server's own time limit remains
            interrupt(self._engine, driver)

    def _check(self) -> None:
        if self._abandoned.is_set():
            raise ToolError("the call was abandoned")

    def _hold(self) -> None:
        with self._lock:
            self._check()
            self._stage, self._driver = "running", self.connection.connection.driver_connection
        if isinstance(self._driver, sqlite3.Connection):
            self._driver.set_progress_handler(self._abandoned.is_set, _STEPS_BETWEEN_CHECKS)

    def _release(self) -> None:
        with self._lock:
            driver, self._driver = self._driver, None
            interrupted = driver is not None and self._abandoned.is_set()
        with suppress(Exception):  # the outcome is settled, and a server rolls back for a connection that is lost
            if interrupted:  # the request to stop may still be on its way, and would hit the next user
                self.connection.invalidate()
            elif isinstance(driver, sqlite3.Connection) and not self.connection.invalidated:
                driver.set_progress_handler(None, 0)
            self.connection.close()
