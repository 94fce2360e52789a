"""Which servers are alive, by the database's clock."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection, delete, func, select
from sqlalchemy.dialects.postgresql import insert

from agent_reach.store import tables
from agent_reach.store.database import Database

_LEASES = tables.leases.c
_LIVING = select(_LEASES.owner, _LEASES.executor).where(_LEASES.ends_at > func.now())

Living = dict[str, str | None]
"""Each owner, with the id under which its process takes runs from the queue."""


@dataclass(frozen=True)
class LeaseStore:
    database: Database

    async def renew(self, owner: str, executor: str | None, seconds: float) -> Living:
        row = {"executor": executor, "ends_at": func.now() + timedelta(seconds=seconds)}
        renewal = insert(tables.leases).values(owner=owner, **row)
        renewal = renewal.on_conflict_do_update(index_elements=["owner"], set_=row)

        def work(connection: Connection) -> Living:
            connection.execute(renewal)
            return _living(connection)

        return await self.database.write(work)

    async def living(self) -> Living:
        return await self.database.read(_living)

    async def end(self, owner: str) -> None:
        ended = (_LEASES.owner == owner) | (_LEASES.ends_at < func.now() - timedelta(days=1))
        await self.database.write(lambda connection: connection.execute(delete(tables.leases).where(ended)))


def _living(connection: Connection) -> Living:
    return {row.owner: row.executor for row in connection.execute(_LIVING)}
