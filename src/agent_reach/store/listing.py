"""Pages of runs and contexts. One starts after a place in the order, so a deep page costs no more."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, func, select, tuple_

from agent_reach.contracts.result import Status
from agent_reach.contracts.run import Run, RunSummary
from agent_reach.store import tables
from agent_reach.store.database import Database

Place = tuple[datetime, str]
"""The time and the id of the last item that was seen."""

_RUNS = tables.runs.c
_ORDER = tuple_(_RUNS.created_at, _RUNS.run_id)


@dataclass(frozen=True)
class Listing:
    database: Database

    async def runs(
        self,
        limit: int,
        after: Place | None = None,
        *,
        user_id: str | None = None,
        context_id: str | None = None,
        status: Status | None = None,
        words: str | None = None,
    ) -> list[RunSummary]:
        """Newest first. `words` are looked for in the masked request, and at the start of the id."""
        wanted = {_RUNS.user_id: user_id, _RUNS.context_id: context_id, _RUNS.status: status and status.value}
        conditions: list[ColumnElement[bool]] = [column == value for column, value in wanted.items() if value]
        conditions += [after > _ORDER] if after else []
        if words:
            named = _RUNS.run_id.startswith(words, autoescape=True)
            conditions.append(_RUNS.masked_request.icontains(words, autoescape=True) | named)
        columns = _RUNS.run_id, _RUNS.created_at, _RUNS.status, _RUNS.masked_request.label("request"), _RUNS.user_id
        query = select(*columns).where(_RUNS.updated_at.is_not(None), *conditions)
        query = query.order_by(_RUNS.created_at.desc(), _RUNS.run_id.desc()).limit(limit)
        rows = await self.database.read(lambda connection: connection.execute(query).mappings().all())
        return [RunSummary(**row) for row in rows]

    async def under_key(self, key: str) -> Run | None:
        """The run with that `Run.key`."""
        query = select(_RUNS.record).where(_RUNS.request_key == key)
        record = await self.database.read(lambda connection: connection.scalar(query))
        return Run.model_validate_json(record) if record else None

    async def waiting(
        self, limit: int | None = None, after: Place | None = None, user_id: str | None = None
    ) -> list[Run]:
        """Oldest first."""
        conditions = [*([after < _ORDER] if after else []), *([_RUNS.user_id == user_id] if user_id else [])]
        query = select(_RUNS.record).where(_RUNS.waits_for > "", *conditions)
        query = query.order_by(_RUNS.created_at, _RUNS.run_id).limit(limit)
        records = await self.database.read(lambda connection: connection.scalars(query).all())
        return list(map(Run.model_validate_json, records))

    async def inbox_sizes(self) -> dict[str, int]:
        query = select(_RUNS.waits_for, func.count()).where(_RUNS.waits_for > "").group_by(_RUNS.waits_for)
        return await self.database.read(lambda connection: {row[0]: row[1] for row in connection.execute(query)})

    async def contexts(self, limit: int, after: Place | None, user_id: str) -> list[tuple[datetime, str]]:
        """The time of each one's latest run, and its id; newest first."""
        latest = func.max(_RUNS.created_at)
        query = select(latest, _RUNS.context_id).where(_RUNS.user_id == user_id).group_by(_RUNS.context_id)
        query = query.having(after > tuple_(latest, _RUNS.context_id)) if after else query
        query = query.order_by(latest.desc(), _RUNS.context_id.desc()).limit(limit)
        rows = await self.database.read(lambda connection: connection.execute(query).all())
        return [(time, context_id) for time, context_id in rows]
