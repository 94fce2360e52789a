"""The table in which a write commits its idempotency key and its reply, so that it runs exactly once."""

import json
import re
from collections.abc import Callable
from datetime import UTC, datetime

from sqlalchemy import Column, Connection, DateTime, MetaData, String, Table, Text, inspect, select
from sqlalchemy.exc import DBAPIError, IntegrityError
from sqlalchemy.schema import CreateTable

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.values import digest
from agent_reach.gateway.sql.backends import MYSQL
from agent_reach.gateway.sql.faults import explain
from agent_reach.gateway.sql.transaction import Transaction
from agent_reach.gateway.tool import Call, ToolError

_NAME = re.compile(r"(?:([^\W\d]\w*)\.)?([^\W\d]\w*)")
_MYSQL_DENIED = 1142


class Receipts:
    def __init__(self, name: str) -> None:
        from sqlalchemy.dialects.mysql import LONGTEXT

        if not (parts := _NAME.fullmatch(name)):
            raise ValueError("`idempotency_table` must be a plain name, such as reach_writes or audit.reach_writes")
        self.name = name
        self._made = False
        self._table = Table(
            parts[2],
            MetaData(),
            Column("id", String(64), primary_key=True),  # a digest, which no collation can confuse with another
            Column("tool", Text, nullable=False),
            Column("idempotency_key", Text, nullable=False),
            Column("arguments_digest", String(64), nullable=False),
            Column("output", Text().with_variant(LONGTEXT, *MYSQL)),
            Column("created_at", DateTime, nullable=False),
            schema=parts[1],
            mysql_engine="InnoDB",
            mysql_charset="utf8mb4",
            mariadb_engine="InnoDB",
            mariadb_charset="utf8mb4",
        )

    def once(self, transaction: Transaction, tool: str, call: Call, write: Callable[[], Reply]) -> Reply:
        """The key goes in first, so a concurrent resend waits at it until this transaction has ended."""
        self._make(transaction)
        connection, table = transaction.connection, self._table
        key, arguments = digest(tool, call.idempotency_key), digest(call.arguments)
        receipt = {"id": key, "tool": tool, "idempotency_key": call.idempotency_key, "arguments_digest": arguments}
        try:
            connection.execute(table.insert(), receipt | {"created_at": datetime.now(UTC).replace(tzinfo=None)})
        except IntegrityError:
            transaction.begin()
            found = select(table.c.arguments_digest, table.c.output).where(table.c.id == key)
            if (earlier := connection.execute(found).first()) is None:
                raise
            if earlier.arguments_digest != arguments:
                message = "its idempotency key has been used with other arguments; nothing more was changed"
                raise ToolError(message, fault="request") from None
            return Reply.ok(json.loads(earlier.output))
        if (reply := write()).status == "ok":
            connection.execute(table.update().where(table.c.id == key).values(output=json.dumps(reply.output)))
            transaction.commit()
        return reply

    def exists(self, connection: Connection) -> bool:
        try:
            return inspect(connection).has_table(self._table.name, self._table.schema)
        except DBAPIError as error:
            if getattr(error.orig, "args", ())[:1] == (_MYSQL_DENIED,):  # said whether or not the table is there
                return False
            raise

    def definition(self, connection: Connection) -> str:
        return " ".join(str(CreateTable(self._table).compile(connection)).split())

    def _make(self, transaction: Transaction) -> None:
        """Apart from the write, since MySQL commits at a CREATE."""
        connection = transaction.connection
        if not self._made and not self.exists(connection):
            try:
                connection.execute(CreateTable(self._table))
                connection.commit()
            except DBAPIError as error:
                if error.connection_invalidated or explain(error, "running").reply.fault in ("passing", "timeout"):
                    raise
                transaction.begin()
                if not self.exists(connection):  # else another caller was quicker
                    raise ToolError(
                        f"the table {self.name} cannot be seen, and could not be made ({error.orig}). "
                        f"Run `{self.definition(connection)}`, and grant SELECT, INSERT and UPDATE on it"
                    ) from None
            transaction.begin()
        self._made = True
