"""Saving and finding runs."""

from collections.abc import Sequence
from datetime import UTC
from typing import Any

from sqlalchemy import Connection, func, insert, select, update
from sqlalchemy.dialects.sqlite import insert as upsert

from agent_reach.contracts.event import Event
from agent_reach.contracts.result import Status
from agent_reach.contracts.run import Run, RunSummary
from agent_reach.errors import RunError
from agent_reach.masking import mask
from agent_reach.store import tables
from agent_reach.store.database import Database

_NEW_RUN = upsert(tables.runs)
_SAVE_RUN = _NEW_RUN.on_conflict_do_update(set_={name: _NEW_RUN.excluded[name] for name in ("status", "record")})
_INSERT_EVENT = insert(tables.events)
_SHORTEST_PREFIX = 6


class RunStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def save(self, run: Run, events: Sequence[Event]) -> None:
        """Record a run that is new, or that this process has already claimed."""
        row = {"run_id": run.result.run_id, "created_at": run.created_at, "masked_request": mask(run.request)}

        def work(connection: Connection) -> None:
            connection.execute(_SAVE_RUN, row | _state(run))
            _append(connection, events)

        await self._database.write(work)

    async def advance(self, run: Run, events: Sequence[Event], *, expected: Status) -> bool:
        """Replace the run if it still has the `expected` status. Of two processes that decide at once, one wins."""
        columns = tables.runs.c
        change = update(tables.runs).where(columns.run_id == run.result.run_id, columns.status == expected)

        def work(connection: Connection) -> bool:
            if not connection.execute(change.values(_state(run))).rowcount:
                return False
            _append(connection, events)
            return True

        return await self._database.write(work)

    async def get(self, run_id: str) -> tuple[Run, int]:
        """The run whose id is or starts with `run_id`, and the number of its events."""

        def work(connection: Connection) -> tuple[Run, int]:
            whole = _whole_id(connection, run_id)
            record = connection.execute(select(tables.runs.c.record).where(tables.runs.c.run_id == whole)).scalar_one()
            count = connection.execute(select(func.count()).where(tables.events.c.run_id == whole)).scalar_one()
            return Run.model_validate_json(record), count

        return await self._database.read(work)

    async def events(self, run_id: str) -> list[Event]:
        def work(connection: Connection) -> list[Event]:
            query = select(tables.events).where(tables.events.c.run_id == _whole_id(connection, run_id))
            rows = connection.execute(query.order_by(tables.events.c.seq)).mappings()
            return [Event.model_validate({**row, "time": row["time"].replace(tzinfo=UTC)}) for row in rows]

        return await self._database.read(work)

    async def latest(self, limit: int) -> list[RunSummary]:
        columns = tables.runs.c
        query = select(columns.run_id, columns.created_at, columns.status, columns.masked_request)
        query = query.order_by(columns.created_at.desc()).limit(limit)
        rows = await self._database.read(lambda connection: connection.execute(query).all())
        return [
            RunSummary(run_id=run_id, created_at=created_at.replace(tzinfo=UTC), status=status, request=request)
            for run_id, created_at, status, request in rows
        ]


def _state(run: Run) -> dict[str, Any]:
    return {"status": run.result.status.value, "record": run.model_dump_json(exclude_defaults=True)}


def _append(connection: Connection, events: Sequence[Event]) -> None:
    if events:
        connection.execute(_INSERT_EVENT, [dict(event) for event in events])


def _whole_id(connection: Connection, prefix: str) -> str:
    column = tables.runs.c.run_id
    found = list(connection.scalars(select(column).where(column >= prefix, column < prefix + "g").limit(2)))
    if not found or len(prefix) < _SHORTEST_PREFIX:
        raise RunError(f"There is no run {prefix!r}. `reach runs` lists them.")
    if len(found) > 1:
        raise RunError(f"Several runs start with {prefix!r}. Give more of the id.")
    return str(found[0])
