"""A run's access to its context, wherever that is held."""

import asyncio
import json
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection

from agent_reach.context import views
from agent_reach.context.merging import merged
from agent_reach.context.store import ContextStore, blank
from agent_reach.context.turns import turn_of
from agent_reach.contracts.agent import AgentNode
from agent_reach.contracts.context import Context
from agent_reach.contracts.run import Run
from agent_reach.masking import Masker
from agent_reach.store import contexts as rows
from agent_reach.store.database import Database

_HISTORY_TURNS = 50
REMEMBERED_CHARS = 64_000


class Contexts:
    def __init__(self, store: ContextStore, database: Database, masker: Masker) -> None:
        self.store, self.database, self.masker = store, database, masker

    def conversation_of(self, run: Run, agent: Callable[[str], AgentNode]) -> "Conversation":
        return Conversation(self, run, agent)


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
        def edit(context: Context) -> tuple[Context, dict[str, Any]]:
            stored = context.remembered.get(agent_id, {})
            # A slot that the agent saw but never stored came from a turn, and is no base for a merge.
            own, displaced = merged({key: seen[key] for key in seen.keys() & stored.keys()}, stored, slots)
            if len(json.dumps(own, ensure_ascii=False)) > REMEMBERED_CHARS:
                raise ValueError(f"an agent may remember {REMEMBERED_CHARS:,} characters in a context; store less")
            changes = {"remembered": context.remembered | {agent_id: own}, "updated_at": datetime.now(UTC)}
            return context.model_copy(update=changes), displaced

        stored, displaced = await self._contexts.store.change(self._run, edit)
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
                self._context = self._context or await self._contexts.store.current(self._run)
        return self._context
