"""The messages that a task has taken, so that one sent again, to whichever server, is not taken twice."""

from dataclasses import dataclass

from sqlalchemy import Column, Connection, ForeignKey, String, Table, exists, insert, select

from agent_reach.store.database import Database
from agent_reach.store.tables import metadata, runs

messages = Table(
    "task_messages",
    metadata,
    Column("run_id", String(64), ForeignKey("runs.run_id", ondelete="CASCADE"), primary_key=True),
    Column("digest", String(64), primary_key=True),
)


@dataclass(frozen=True)
class MessageStore:
    database: Database

    async def has(self, run_id: str, digest: str) -> bool:
        return await self.database.read(lambda connection: _has(connection, run_id, digest))

    async def add(self, run_id: str, digest: str) -> None:
        def work(connection: Connection) -> None:
            if connection.scalar(select(exists().where(runs.c.run_id == run_id))) and not _has(
                connection, run_id, digest
            ):
                connection.execute(insert(messages).values(run_id=run_id, digest=digest))

        await self.database.write(work)


def _has(connection: Connection, run_id: str, digest: str) -> bool:
    return bool(connection.scalar(select(exists().where(messages.c.run_id == run_id, messages.c.digest == digest))))
