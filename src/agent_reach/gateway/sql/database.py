"""A database, and one statement run on it away from the event loop."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, TextClause, bindparam, make_url, text
from sqlalchemy.exc import (
    ArgumentError,
    DataError,
    DBAPIError,
    IntegrityError,
    NoSuchModuleError,
    SQLAlchemyError,
    StatementError,
)

from agent_reach.gateway.sql.backends import affected_rows, guarded, is_contention, open_engine
from agent_reach.gateway.sql.statement import Statement
from agent_reach.gateway.sql.values import bound, to_json
from agent_reach.gateway.tool import ToolError
from agent_reach.threads import detached


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[list[Any]]
    truncated: bool
    affected: int
    """The rows changed; or, of a statement that returns rows, those seen: one more than the limit at most."""


class Database:
    """Raises `ValueError` for a URL that cannot be used, and `ImportError` for a driver that is not installed."""

    def __init__(self, url: str, root: Path) -> None:
        address = _parse_url(url)
        self.backend = address.get_backend_name()
        self.address = address.render_as_string(hide_password=True)
        self.file = _sqlite_file(address, root) if self.backend == "sqlite" else None
        self.secrets = [str(secret) for secret in (address.password, address.query.get("password")) if secret]
        try:
            self._reader = open_engine(address, self.file, writes=False)
            self._writer = open_engine(address, self.file, writes=True)
        except NoSuchModuleError:
            raise ValueError(
                f"SQLAlchemy knows no database {address.drivername!r}: "
                "use sqlite, postgresql+psycopg or mysql+pymysql, or install that dialect"
            ) from None
        if self._reader.dialect.is_async:
            raise ValueError(f"{address.drivername} is an async driver: name a plain one, such as psycopg or pymysql")

    async def run(
        self,
        statement: Statement,
        arguments: Mapping[str, Any],
        *,
        rows: int,
        timeout_s: float,
        writes: bool = False,
        single: bool = False,
    ) -> Table:
        """Read at most `rows` rows. A write commits, unless it is `single` and touched several. Raises `ToolError`."""
        abandoned, stage = threading.Event(), "connecting"

        def transact() -> Table:
            nonlocal stage
            with (self._writer if writes else self._reader).connect() as connection:
                stage = "running"
                with guarded(connection, writes=writes, rows=rows + 1, timeout_s=timeout_s, abandoned=abandoned):
                    table = _execute(connection, statement, arguments, rows, stream=not writes)
                if writes and single and table.affected > 1:
                    message = "it would change several rows, but `returns: one` allows one; nothing was changed"
                    raise ToolError(message, fault="request")
                if writes and not abandoned.is_set():
                    stage = "committing"
                    connection.commit()
                return table

        try:
            return await detached(transact)
        except SQLAlchemyError as error:
            if self.file and not self.file.exists():
                raise ToolError(f"the database file {self.file} is gone; restore it") from None
            cause = error.orig if isinstance(error, StatementError) else error
            raise ToolError(f"database error: {cause}", **_kind(error, stage)) from None
        finally:
            abandoned.set()

    def close(self) -> None:
        self._reader.dispose()
        self._writer.dispose()


def _kind(error: SQLAlchemyError, stage: str) -> dict[str, str]:
    """Until its commit, a transaction that breaks off has changed nothing."""
    if stage == "connecting":
        return {"fault": "unsent"}
    if isinstance(error, DBAPIError) and error.connection_invalidated:
        return {"fault": "passing", "status": "unknown_outcome" if stage == "committing" else "failed"}
    if isinstance(error, DBAPIError) and is_contention(error.orig):
        return {"fault": "passing"}
    return {"fault": "request"} if isinstance(error, IntegrityError | DataError) else {}


def _execute(
    connection: Connection, statement: Statement, arguments: Mapping[str, Any], limit: int, *, stream: bool
) -> Table:
    values = {key: bound(bind, arguments.get(bind.name)) for key, bind in statement.keyed_binds.items()}
    with connection.execute(_clause(statement), values, execution_options={"stream_results": stream}) as result:
        if not result.returns_rows:
            return Table([], [], truncated=False, affected=affected_rows(connection, result))
        columns = list(result.keys())
        fetched = result.fetchmany(limit + 1)
    rows = [[to_json(value) for value in row] for row in fetched[:limit]]
    return Table(columns, rows, truncated=len(fetched) > limit, affected=len(fetched))


@lru_cache(maxsize=1024)
def _clause(statement: Statement) -> TextClause:
    binds = statement.keyed_binds
    return text(statement.text).bindparams(*(bindparam(key, expanding=bind.expands) for key, bind in binds.items()))


def _parse_url(url: str) -> URL:
    try:
        return make_url(url)
    except (ArgumentError, ValueError):
        raise ValueError(
            "this is not a database URL: write sqlite:///data/app.db, or postgresql+psycopg://user:password@host/name"
        ) from None


def _sqlite_file(address: URL, root: Path) -> Path:
    if address.host or address.database in (None, "", ":memory:"):
        raise ValueError("name a file: sqlite:///data/app.db within the project, or sqlite:////srv/app.db")
    return (root / Path(str(address.database).removeprefix("file:")).expanduser()).resolve()
