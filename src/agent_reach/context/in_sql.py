"""Contexts in the SQL store. Each change is worked out from the stored version inside one transaction."""

import threading
from datetime import UTC, datetime, timedelta
from functools import partial

from cachetools import TTLCache
from sqlalchemy import Connection

from agent_reach.context.store import Edit, Recalled, T, afresh, blank
from agent_reach.context.turns import after
from agent_reach.contracts.context import Context
from agent_reach.contracts.run import Run
from agent_reach.contracts.settings import Limits
from agent_reach.masking import Masker
from agent_reach.store import contexts as rows
from agent_reach.store import erasure
from agent_reach.store.database import Database

_MOST_RUNS = 10_000


class SqlContexts:
    def __init__(self, database: Database, limits: Limits, masker: Masker) -> None:
        self._database, self._masker = database, masker
        self._lifetime = timedelta(seconds=limits.context_ttl_s)
        self._with_rows: TTLCache[str, bool] = TTLCache(_MOST_RUNS, 3600)
        """The runs that opened a context, and gave it a row by remembering."""
        self._guard = threading.Lock()

    async def recall(self, key: rows.Key, at: datetime) -> Recalled:
        return await self._database.read(
            lambda connection: recalled(connection, self._stored(connection, key, at), at, self._lifetime)
        )

    async def current(self, run: Run) -> Context:
        return await self._database.read(lambda connection: self._current(connection, run))

    async def change(self, run: Run, edit: Edit[T]) -> tuple[Context, T]:
        def work(connection: Connection) -> tuple[Context, T]:
            rows.lock(connection, run.context_key)
            context = self._current(connection, run)
            if run.opens_context and not context.turns:  # from now on there is a row, which must have this turn
                with self._guard:
                    self._with_rows[run.run_id] = True
                context = after(context, run, datetime.now(UTC), self._masker)
            changed, value = edit(context)
            return rows.put(connection, changed), value

        return await self._database.write(work)

    async def forget(self, context_id: str | None, user_id: str | None) -> None:
        await self._database.write(partial(erasure.erase_contexts, context_id=context_id, user_id=user_id))

    async def prune(self, cutoff: datetime) -> None:
        await self._database.write(partial(erasure.erase_idle_contexts, cutoff=cutoff))

    def record(self, connection: Connection, run: Run) -> None:
        """Called as a run is saved. Most new contexts are never used again, so their first turn is left in its run."""
        if run.opens_context and run.revision == 1:
            with self._guard:
                if run.run_id not in self._with_rows:
                    return
        rows.lock(connection, run.context_key)
        rows.put(connection, after(self._current(connection, run), run, datetime.now(UTC), self._masker))

    def _current(self, connection: Connection, run: Run) -> Context:
        stored = self._stored(connection, run.context_key, run.created_at, run)
        return alive(connection, stored, run.created_at, self._lifetime)

    def _stored(self, connection: Connection, key: rows.Key, at: datetime, saving: Run | None = None) -> Context:
        if context := rows.get(connection, key):
            return context
        for run in rows.latest_runs(connection, key, 2):
            if run.opens_context and not (saving and saving.run_id == run.run_id and run.revision == 1):
                first = run.model_copy(update={"revision": 1})
                return after(
                    blank(key, run.created_at), first, run.created_at + timedelta(seconds=run.worked_s), self._masker
                )
        return blank(key, at)


def alive(connection: Connection, context: Context, at: datetime, lifetime: timedelta) -> Context:
    key = context.context_id, context.user_id
    if at - context.updated_at <= lifetime or rows.has_waiting_run(connection, key, at):
        return context
    return afresh(context, at)


def recalled(connection: Connection, stored: Context, at: datetime, lifetime: timedelta) -> Recalled:
    context = alive(connection, stored, at, lifetime)
    topic = rows.run(connection, context.topic.run_id) if context.topic else None
    return Recalled(context, topic, None if context is stored else stored)
