"""A SQL template's rows, as a reply."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from agent_reach.contracts.envelope import Reply
from agent_reach.gateway.sql.database import Database, Table
from agent_reach.gateway.sql.statement import Statement
from agent_reach.gateway.tool import Call, Connector, unusable

_CHOICES = 5


@dataclass(frozen=True)
class SqlConnector(Connector):
    database: Database
    statement: Statement
    one: bool
    max_rows: int

    def secrets(self) -> Iterable[str]:
        return self.database.secrets

    def definition(self) -> object:
        return self.database.address, self.statement.text, self.one

    async def send(self, call: Call) -> Reply:
        table = await self.database.run(
            self.statement,
            call.arguments,
            rows=_CHOICES if self.one else self.max_rows,
            timeout_s=call.timeout_s,
            writes=call.writes,
            single=self.one,
        )
        if self.one and not table.affected:
            return Reply.not_found()
        if not table.columns:
            return Reply.ok({"affected": table.affected})
        try:
            rows = self._records(table)
        except ValueError as error:
            raise unusable(str(error), written=call.writes) from None
        if not self.one:
            return Reply.ok({"rows": rows, "truncated": table.truncated})
        return Reply.ok(rows[0]) if len(rows) == 1 else Reply.ask(choices=rows)

    async def starred_columns(self, timeout_s: float) -> list[str]:
        """The names behind a SELECT's `*`, from the database, with no row read. Raises `ToolError`."""
        if self.statement.writes or not self.statement.has_star:
            return []
        empty = replace(self.statement, text=f"SELECT * FROM ({self.statement.text}) probe WHERE 1 = 0")
        names = self._names(await self.database.run(empty, {}, rows=1, timeout_s=timeout_s))
        return [name for name in names if ":" not in name]  # in a subquery, SQLite calls a second `id` `id:1`

    def _records(self, table: Table) -> list[dict[str, Any]]:
        names = self._names(table)
        return [_record(names, row) for row in table.rows]

    def _names(self, table: Table) -> list[str]:
        """As the statement spells them, like the schema: databases change the case of a column's name."""
        written = self.statement.columns
        spelling = {name.lower(): name for name in written}
        return [name if name in written else spelling.get(name.lower(), name) for name in table.columns]


def _record(names: list[str], row: list[Any]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for name, value in zip(names, row, strict=True):
        if name in record and record[name] != value:
            raise ValueError(f"has two different columns called {name!r}; list the columns, and rename one with AS")
        record[name] = value
    return record
