"""A database, and transactions run on it away from the event loop."""

import asyncio
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from agent_reach.gateway.sql.engines import file_engine, parse_url, server_engine, sqlite_file
from agent_reach.gateway.sql.parsed import Statement
from agent_reach.gateway.sql.receipts import Receipts
from agent_reach.gateway.sql.transaction import Table, Transaction
from agent_reach.gateway.tool import ToolError
from agent_reach.threads import detached

T = TypeVar("T")

_MARGIN_S, _MARGIN_SHARE = 0.5, 0.2


class Database:
    """Raises `ValueError` for settings that cannot be used, and `ImportError` for a driver that is not installed."""

    def __init__(
        self, url: str, root: Path, *, read_url: str | None = None, idempotency_table: str | None = None
    ) -> None:
        address, reading = parse_url(url), parse_url(read_url or url)
        self.backend = address.get_backend_name()
        self.address = address.render_as_string(hide_password=True)
        self.file = sqlite_file(address, root) if self.backend == "sqlite" else None
        self.secrets = [str(s) for each in (address, reading) for s in (each.password, each.query.get("password")) if s]
        self.has_reader = bool(read_url)
        self.receipts = Receipts(idempotency_table) if idempotency_table else None
        if self.file and read_url:
            raise ValueError("a SQLite file is always read through a read-only connection; remove `read_url`")
        if len({each.get_backend_name().replace("mariadb", "mysql") for each in (address, reading)}) > 1:
            raise ValueError(f"`read_url` must be a {self.backend} URL, as `url` is")
        self._reader = file_engine(self.file, writes=False) if self.file else server_engine(reading)
        self._writer = file_engine(self.file, writes=True) if self.file else server_engine(address)

    async def run(self, statement: Statement, arguments: Mapping[str, Any], *, rows: int, timeout_s: float) -> Table:
        """Read at most `rows` rows. Raises `ToolError`."""
        return await self.transact(lambda open_: open_.execute(statement, arguments), rows=rows, timeout_s=timeout_s)

    async def transact(
        self, work: Callable[[Transaction], T], *, rows: int, timeout_s: float, writes: bool = False
    ) -> T:
        """Being cancelled stops the statement and rolls back. Raises `ToolError`."""
        engine = self._writer if writes else self._reader
        transaction = Transaction(engine, writes=writes, rows=rows, timeout_s=timeout_s)
        running = asyncio.ensure_future(detached(lambda: transaction.run(work)))
        try:
            if writes:  # it gives up just before its caller, who could only say that the outcome is unknown
                await asyncio.wait([running], timeout=timeout_s - min(_MARGIN_S, timeout_s * _MARGIN_SHARE))
                if not running.done() and transaction.abandon():
                    raise ToolError(f"timed out after {timeout_s:.3g} s, and nothing was changed", fault="timeout")
            # Shielded, so that a cancellation reaches `abandon` in one turn of the loop.
            return await asyncio.shield(running)
        except ToolError as error:
            if self.file and error.reply.status == "failed" and not self.file.exists():
                raise ToolError(f"the database file {self.file} is gone; restore it") from None
            raise
        finally:
            transaction.abandon()
            running.cancel()

    def close(self) -> None:
        self._reader.dispose()
        self._writer.dispose()
