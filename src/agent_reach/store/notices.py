"""What there is to tell people, and what they have been told."""

from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection, String, cast, delete, exists, insert, select

from agent_reach.contracts.event import Event
from agent_reach.store import tables
from agent_reach.store.database import Database

_NOTICES, _RUNS, _EVENTS = tables.notices.c, tables.runs.c, tables.events.c
_BEGINNING = "beginning"


def key_of(decision: Event) -> str:
    """Claimed once every notice of the decision has gone."""
    return f"{decision.run_id}/{decision.seq}"


@dataclass(frozen=True)
class NoticeStore:
    database: Database

    async def beginning(self) -> datetime:
        """When notices were first switched on."""
        await self.claim(_BEGINNING, None)
        query = select(_NOTICES.created_at).where(_NOTICES.key == _BEGINNING)
        time: datetime = await self.database.read(lambda connection: connection.execute(query).scalar_one())
        return time

    async def waiting(self) -> dict[str, int]:
        """The revision of each run in the inbox."""
        query = select(_RUNS.run_id, _RUNS.revision).where(_RUNS.waits_for > "")
        return await self.database.read(lambda connection: {row[0]: row[1] for row in connection.execute(query)})

    async def untold_decisions(self, since: datetime) -> list[Event]:
        told = exists().where(_NOTICES.key == _EVENTS.run_id + "/" + cast(_EVENTS.seq, String))
        query = select(tables.events).where(tables.IS_DECISION, _EVENTS.time >= since, ~told)
        query = query.order_by(_EVENTS.time)
        rows = await self.database.read(lambda connection: connection.execute(query).mappings().all())
        return [Event(**row) for row in rows]

    async def claim(self, key: str, run_id: str | None) -> bool:
        """Committed before the sending. False if it has been claimed before, or its run is gone."""

        def work(connection: Connection) -> bool:
            is_gone = run_id and not connection.scalar(select(exists().where(_RUNS.run_id == run_id)))
            if is_gone or connection.scalar(select(exists().where(_NOTICES.key == key))):
                return False
            connection.execute(insert(tables.notices).values(key=key, run_id=run_id, created_at=datetime.now(UTC)))
            return True

        return await self.database.write(work)

    async def release(self, key: str) -> None:
        """It certainly did not go."""
        statement = delete(tables.notices).where(_NOTICES.key == key)
        await self.database.write(lambda connection: connection.execute(statement))
