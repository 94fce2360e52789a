"""How much of each stored run has been exported as spans, so that no process exports any of it twice."""

from dataclasses import dataclass

from sqlalchemy import Connection, delete, insert, select

from agent_reach.contracts.result import Status
from agent_reach.events import Entry
from agent_reach.store import tables
from agent_reach.store.database import Database, lock

_EXPORTS, _RUNS, _EVENTS = tables.exports.c, tables.runs.c, tables.events.c


@dataclass(frozen=True)
class ExportStore:
    database: Database

    async def take(self, run_id: str) -> tuple[list[Entry], int]:
        """A run's whole trace, and how many of its stretches were taken before. Each ends with a `result`."""

        def work(connection: Connection) -> tuple[list[Entry], int]:
            lock(connection, "export", run_id)
            state = select(_RUNS.status, _RUNS.waits_for, _RUNS.revision).where(_RUNS.run_id == run_id)
            if (run := connection.execute(state).first()) is None:
                return [], 0
            query = select(*(_EVENTS[name] for name in Entry._fields)).where(_EVENTS.run_id == run_id)
            entries = [Entry(*row) for row in connection.execute(query.order_by(_EVENTS.seq))]
            taken = connection.scalar(select(_EXPORTS.stretches).where(_EXPORTS.run_id == run_id)) or 0
            is_open = run.waits_for or run.status == Status.RUNNING.value
            row = {
                "stretches": sum(entry.kind == "result" for entry in entries),
                "open_revision": run.revision if is_open else None,
            }
            connection.execute(delete(tables.exports).where(_EXPORTS.run_id == run_id))
            connection.execute(insert(tables.exports).values(run_id=run_id, **row))
            return entries, taken

        return await self.database.write(work)

    async def moved_on(self) -> list[str]:
        """The runs that were open when last taken, and have since ended or come to another wait."""
        changed = _EXPORTS.open_revision >= 0, _EXPORTS.open_revision != _RUNS.revision
        query = select(_EXPORTS.run_id).join(tables.runs).where(*changed, _RUNS.status != Status.RUNNING.value)
        return list(await self.database.read(lambda connection: connection.scalars(query).all()))
