"""Contexts in Redis. A change is stored only over the version that it was worked out from, or is worked out again."""

import asyncio
import random
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from weakref import WeakValueDictionary

from sqlalchemy import Connection

from agent_reach.context.catching_up import Tracked, caught_up
from agent_reach.context.in_sql import SqlContexts, alive, recalled
from agent_reach.context.store import Edit, Recalled, T
from agent_reach.contracts.context import Context
from agent_reach.contracts.run import Run
from agent_reach.contracts.settings import Limits
from agent_reach.errors import StoreError
from agent_reach.masking import Masker
from agent_reach.redis.link import Link
from agent_reach.redis.records import Records
from agent_reach.store.contexts import Key
from agent_reach.store.database import Database

_CHANGE_S = 10
_MOST_PAUSE_S = 0.01


class RedisContexts:
    def __init__(self, link: Link, database: Database, limits: Limits, masker: Masker) -> None:
        self._link, self._records, self._database, self._masker = link, Records(link), database, masker
        self._earlier = SqlContexts(database, limits, masker)
        self._lifetime = timedelta(seconds=limits.context_ttl_s)
        # A run that began just in time may write as late as its deadline.
        self._kept_s = limits.context_ttl_s + limits.run_deadline_s
        self._writing: WeakValueDictionary[Key, asyncio.Lock] = WeakValueDictionary()

    async def recall(self, key: Key, at: datetime) -> Recalled:
        return (await self._read(key, at, None, lambda sql, held: recalled(sql, held.context, at, self._lifetime)))[1]

    async def current(self, run: Run) -> Context:
        key, at = run.context_key, run.created_at
        return (await self._read(key, at, None, lambda sql, held: alive(sql, held.context, at, self._lifetime)))[1]

    async def change(self, run: Run, edit: Edit[T]) -> tuple[Context, T]:
        def work(connection: Connection, context: Context) -> tuple[Context, T]:
            return edit(alive(connection, context, run.created_at, self._lifetime))

        return await self._write(run.context_key, run.created_at, None, work)

    async def forget(self, context_id: str | None, user_id: str | None) -> None:
        parts = ("*" if part is None else self._link.key(part).partition(":")[2] for part in (context_id, user_id))
        async for names in self._records.matching(":".join([self._link.key("context"), *parts])):
            await self._records.delete(names)
        await self._earlier.forget(context_id, user_id)

    async def prune(self, cutoff: datetime) -> None:
        """Redis expires them by itself, unless the end of the run that held one open never reached it."""
        await self._earlier.prune(cutoff)
        async for names in self._records.matching(f"{self._link.key('context')}:*"):
            for name in await self._records.endless(names):
                if text := (await self._records.get(name))[1]:
                    context = Tracked.model_validate_json(text).context
                    if context.updated_at < cutoff:
                        await self._refresh((context.context_id, context.user_id), context.updated_at, None)

    async def record(self, run: Run) -> None:
        """Called once a run is saved. If this fails the turn is not lost, since whoever reads next catches up."""
        if run.opens_context and run.revision == 1 and not run.waits_for and run.result.status != "running":
            return  # most new contexts are never used again
        refresh = partial(self._refresh, run.context_key, run.created_at, run.run_id)
        if not self._link.fault:
            with suppress(StoreError):
                await refresh()
                return
        self._link.owe(run.context_key, refresh)

    async def _refresh(self, key: Key, at: datetime, own: str | None) -> None:
        await self._write(key, at, own, lambda _, context: (context, None))

    async def _read(
        self, key: Key, at: datetime, own: str | None, work: Callable[[Connection, Tracked], T]
    ) -> tuple[str, T]:
        stamp, text = await self._records.get(self._name(key))

        def reading(connection: Connection) -> T:
            held = Tracked.model_validate_json(text) if text else None
            return work(connection, caught_up(connection, held, key, at, own, self._lifetime, self._masker))

        return stamp, await self._database.read(reading)

    async def _write(
        self, key: Key, at: datetime, own: str | None, work: Callable[[Connection, Context], tuple[Context, T]]
    ) -> tuple[Context, T]:
        def next_version(connection: Connection, held: Tracked) -> tuple[Tracked, T]:
            context, value = work(connection, held.context)
            context = context.model_copy(update={"version": context.version + 1})
            return held.model_copy(update={"context": context}), value

        try:
            # This server's writers take turns, so that only servers race.
            async with asyncio.timeout(_CHANGE_S), self._writing.setdefault(key, asyncio.Lock()):
                while True:
                    stamp, (held, value) = await self._read(key, at, own, next_version)
                    if await self._swap(key, stamp, held):
                        return held.context, value
                    await asyncio.sleep(random.uniform(0, _MOST_PAUSE_S))
        except TimeoutError:
            raise StoreError(f"{self._link.name} did not store a context within {_CHANGE_S} s.") from None

    async def _swap(self, key: Key, stamp: str, held: Tracked) -> bool:
        context = held.context
        if not (stamp or context.turns or context.remembered):  # it was forgotten meanwhile
            return True
        left_s = None if held.is_held else self._kept_s - (datetime.now(UTC) - context.updated_at).total_seconds()
        return await self._records.swap(self._name(key), stamp, held.model_dump_json(exclude_defaults=True), left_s)

    def _name(self, key: Key) -> str:
        return self._link.key("context", key[0], key[1] or "")
