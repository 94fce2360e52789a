"""Loads and changes contexts. Each change is worked out from the stored version inside one transaction."""

import asyncio
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from cachetools import TTLCache
from sqlalchemy import Connection

from agent_reach.context import views
from agent_reach.context.merging import merged
from agent_reach.context.turns import after, turn_of
from agent_reach.contracts.agent import AgentNode
from agent_reach.contracts.context import Context
from agent_reach.contracts.run import Run
from agent_reach.contracts.settings import Limits
from agent_reach.masking import Masker
from agent_reach.store import contexts as rows
from agent_reach.store.database import Database

_HISTORY_TURNS = 50
_MOST_RUNS = 10_000
_REMEMBERED_CHARS = 64_000


@dataclass(frozen=True)
class Recalled:
    """A context as a new request finds it."""

    context: Context
    topic: Run | None = None
    lapsed: Context | None = None
    """What it held, if it had been idle for too long."""


class Contexts:
    def __init__(self, database: Database, limits: Limits, masker: Masker) -> None:
        self.masker = masker
        self.database = database
        self._lifetime = timedelta(seconds=limits.context_ttl_s)
        self.with_rows: TTLCache[str, bool] = TTLCache(_MOST_RUNS, 3600)
        """The runs that opened a context, and gave it a row by remembering. Only the store's thread uses it."""

    async def recall(self, key: rows.Key, at: datetime) -> Recalled:
        def work(connection: Connection) -> Recalled:
            stored = self._stored(connection, key, at)
            context = self._alive(connection, stored, at)
            topic = rows.run(connection, context.topic.run_id) if context.topic else None
            return Recalled(context, topic, None if context is stored else stored)

        return await self.database.read(work)

    def record(self, connection: Connection, run: Run) -> None:
        """Called as a run is saved. Most new contexts are never used again, so their first turn is left in its run."""
        if not (run.opens_context and run.revision == 1) or run.run_id in self.with_rows:
            rows.put(connection, after(self.current(connection, run), run, datetime.now(UTC), self.masker))

    def current(self, connection: Connection, run: Run) -> Context:
        return self._alive(connection, self._stored(connection, run.context_key, run.created_at, run), run.created_at)

    def conversation_of(self, run: Run, agent: Callable[[str], AgentNode]) -> "Conversation":
        return Conversation(self, run, agent)

    def _stored(self, connection: Connection, key: rows.Key, at: datetime, saving: Run | None = None) -> Context:
        if context := rows.get(connection, key):
            return context
        for run in rows.latest_runs(connection, key, 2):
            if run.opens_context and not (saving and saving.run_id == run.run_id and run.revision == 1):
                first = run.model_copy(update={"revision": 1})
                return after(
                    blank(key, run.created_at), first, run.created_at + timedelta(seconds=run.worked_s), self.masker
                )
        return blank(key, at)

    def _alive(self, connection: Connection, context: Context, at: datetime) -> Context:
        key = context.context_id, context.user_id
        if at - context.updated_at <= self._lifetime or rows.has_waiting_run(connection, key, at):
            return context
        return blank(key, at).model_copy(update={"version": context.version})


class Conversation:
    """One run's access to its context, which is read when a handler first needs it."""

    def __init__(self, contexts: Contexts, run: Run, agent: Callable[[str], AgentNode]) -> None:
        self._contexts, self._run, self._agent = contexts, run, agent
        self._context = (
            blank(run.context_key, run.created_at) if run.opens_context and not run.revision else run.context
        )
        self._loading = asyncio.Lock()

    async def view(self, agent_id: str) -> dict[str, Any]:
        return views.view(await self._loaded(), self._run, self._agent(agent_id), self._contexts.masker)

    async def snapshot(self) -> Context:
        return await self._loaded()

    def marked(self) -> dict[str, str]:
        return self._context.marked if self._context else {}

    async def standing(self, agent_id: str) -> object:
        context = await self._loaded()
        filters = {repr(one) for one in (*context.filters, *self._run.filters) if one not in self._run.withdrawn}
        return sorted(filters), context.remembered.get(agent_id)

    async def remember(self, agent_id: str, slots: Mapping[str, Any], seen: Mapping[str, Any]) -> dict[str, Any]:
        def work(connection: Connection) -> tuple[Context, dict[str, Any]]:
            context = self._contexts.current(connection, self._run)
            stored = context.remembered.get(agent_id, {})
            # A slot that the agent saw but never stored came from a turn, and is no base for a merge.
            own, displaced = merged({key: seen[key] for key in seen.keys() & stored.keys()}, stored, slots)
            if len(json.dumps(own, ensure_ascii=False)) > _REMEMBERED_CHARS:
                raise ValueError(f"an agent may remember {_REMEMBERED_CHARS:,} characters in a context; store less")
            changes = {"remembered": context.remembered | {agent_id: own}, "updated_at": datetime.now(UTC)}
            if self._run.opens_context and not context.turns:  # from now on there is a row, which must have this turn
                self._contexts.with_rows[self._run.run_id] = True
                context = after(context, self._run, datetime.now(UTC), self._contexts.masker)
            return rows.put(connection, context.model_copy(update=changes)), displaced

        stored, displaced = await self._contexts.database.write(work)
        self._context = (await self._loaded()).model_copy(update={"remembered": stored.remembered})
        return displaced

    async def history(self, agent_id: str) -> list[dict[str, Any]]:
        began_at, own = (await self._loaded()).began_at, self._run

        def work(connection: Connection) -> list[Run]:
            runs = rows.latest_runs(connection, own.context_key, _HISTORY_TURNS)
            return [run for run in runs if run.created_at >= began_at and run.run_id != own.run_id]

        runs = await self._contexts.database.read(work)
        return views.visible(
            (turn_of(run, 0, self._contexts.masker.knowing(run.hidden)) for run in runs), self._agent(agent_id)
        )

    async def _loaded(self) -> Context:
        if self._context is None:
            async with self._loading:
                self._context = self._context or await self._contexts.database.read(
                    lambda connection: self._contexts.current(connection, self._run)
                )
        return self._context


def blank(key: rows.Key, at: datetime) -> Context:
    return Context(context_id=key[0], user_id=key[1], began_at=at, updated_at=at)
