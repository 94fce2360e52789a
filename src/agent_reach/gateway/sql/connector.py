"""A SQL template's rows, as a reply."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.schema import Schema
from agent_reach.gateway.redaction import presentable
from agent_reach.gateway.sql.audit import without_transactions, writing_rights
from agent_reach.gateway.sql.database import Database
from agent_reach.gateway.sql.parsed import Statement
from agent_reach.gateway.sql.receipts import Receipts
from agent_reach.gateway.sql.script import MissError, Script
from agent_reach.gateway.sql.transaction import Transaction
from agent_reach.gateway.sql.values import typed
from agent_reach.gateway.tool import Call, Connector, ToolError, unusable

_CHOICES = 5
_RIGHTS_SHOWN = 3
_AUDIT_ROWS, _AUDIT_S = 10_000, 10


@dataclass(frozen=True)
class SqlConnector(Connector):
    tool_id: str
    database_name: str
    database: Database
    script: Script
    fields: dict[str, Schema]
    one: bool
    max_rows: int
    receipts: Receipts | None
    analysis_rows: int = 0

    @property
    def statement(self) -> Statement:
        return self.script.statement

    def secrets(self) -> Iterable[str]:
        return self.database.secrets

    def definition(self) -> object:
        keys = [self.receipts.name] if self.receipts else []
        return self.database.address, *(step.statement.text for step in self.script.steps), self.one, *keys

    async def send(self, call: Call) -> Reply:
        rows = _CHOICES if self.one else max(self.max_rows, self.analysis_rows if call.whole else 0)
        work = partial(self._transact, call)
        return await self.database.transact(work, rows=rows, timeout_s=call.timeout_s, writes=call.writes)

    async def warnings(self, *, writes: bool) -> list[str]:
        if self.database.file:
            return []
        audit = self._audit_writer if writes else self._audit_reader
        try:
            async with asyncio.timeout(_AUDIT_S):
                found = await self.database.transact(audit, rows=_AUDIT_ROWS, timeout_s=_AUDIT_S, writes=writes)
        except (ToolError, TimeoutError) as error:
            cause = presentable(str(error), self.secrets()) or f"no answer in {_AUDIT_S} s"
            found = [f"its account could not be checked ({cause})"]
        return [f"database {self.database_name!r}: {warning}" for warning in found]

    async def starred_columns(self, timeout_s: float) -> list[str]:
        """The names behind a SELECT's `*`, from the database, with no row read. Raises `ToolError`."""
        if self.statement.writes or not self.statement.has_star:
            return []
        empty = replace(self.statement, text=f"SELECT * FROM ({self.statement.text}) probe WHERE 1 = 0")
        zeros = {bind.name: 0 for bind in empty.binds if bind.place == "limit"}  # MySQL takes no LIMIT NULL
        names = self.statement.spell((await self.database.run(empty, zeros, rows=1, timeout_s=timeout_s)).columns)
        return [name for name in names if ":" not in name]  # in a subquery, SQLite calls a second `id` `id:1`

    def _transact(self, call: Call, transaction: Transaction) -> Reply:
        """A write is committed only with a reply of success."""
        answer = partial(self._answer, call, transaction)
        if self.receipts and call.idempotency_key:
            return self.receipts.once(transaction, self.tool_id, call, answer)
        if (reply := answer()).status == "ok" and call.writes:
            transaction.commit()
        return reply

    def _answer(self, call: Call, transaction: Transaction) -> Reply:
        arguments = {name: typed(value, self.fields.get(name, {})) for name, value in call.arguments.items()}
        try:
            tables = self.script.run(transaction, arguments)
        except MissError as miss:
            return Reply.decline(str(miss))
        table = tables[self.script.answering]
        if self.one and not table.affected:
            return Reply.not_found()
        if self.one and call.writes and table.affected > 1:
            message = "it would change several rows, but `returns: one` allows one; nothing was changed"
            raise ToolError(message, fault="request")
        if not table.columns:
            return Reply.ok({"affected": sum(each.affected for each in tables)})
        names = self.statement.spell(table.columns)
        rows = [_record(names, row) for row in table.rows]
        if not self.one:
            return Reply.ok({"rows": rows, "truncated": table.truncated})
        return Reply.ok(rows[0]) if len(rows) == 1 else Reply.ask(choices=rows)

    def _audit_reader(self, transaction: Transaction) -> list[str]:
        if not (rights := writing_rights(transaction.connection)):
            return []
        more = f" and {len(rights) - _RIGHTS_SHOWN} more" if len(rights) > _RIGHTS_SHOWN else ""
        remedy = "revoke all but SELECT" if self.database.has_reader else "give `read_url` an account with only SELECT"
        return [f"the account that reads can also write ({', '.join(rights[:_RIGHTS_SHOWN])}{more}); {remedy}"]

    def _audit_writer(self, transaction: Transaction) -> list[str]:
        connection = transaction.connection
        tables = [table for step in self.script.steps for table in step.statement.targets]
        tables += [self.receipts.name] if self.receipts else []
        found = [
            f"the table {table} has no transactions, so a failed write is not rolled back; convert it to InnoDB"
            for table in without_transactions(connection, dict.fromkeys(tables))
        ]
        if self.receipts and not self.receipts.exists(connection):
            found.append(
                f"the table {self.receipts.name} is missing. The first write makes it, if its account may; "
                f"otherwise run `{self.receipts.definition(connection)}`"
            )
        return found


def _record(names: list[str], row: list[Any]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for name, value in zip(names, row, strict=True):
        if name in record and record[name] != value:
            fault = f"has two different columns called {name!r}; list the columns, and rename one with AS"
            raise unusable(fault, written=False)
        record[name] = value
    return record
