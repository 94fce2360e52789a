"""Prunes old runs, and forgets a context or a user: in the store and in the journal."""

import asyncio
import logging
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

from sqlalchemy import Connection

from agent_reach.answers.replies import say
from agent_reach.context.store import ContextStore
from agent_reach.contracts.run import Run
from agent_reach.contracts.settings import CenterSettings
from agent_reach.errors import RunError, StoreError
from agent_reach.execution.engine import Engine
from agent_reach.execution.leg import workflow_ids
from agent_reach.store import erasure
from agent_reach.store.database import Database

_PRUNE_EVERY_S = 3600
_JOURNAL_WAIT_S = 20
_log = logging.getLogger("agent_reach")


class Retention:
    def __init__(self, database: Database, engine: Engine, settings: CenterSettings, contexts: ContextStore) -> None:
        self._contexts = contexts
        self._database = database
        self._engine = engine
        self._days = settings.retention_days

    async def keep_pruning(self) -> None:
        while self._days:
            try:
                await self.prune()
            except StoreError as error:
                _log.warning("Old runs could not be pruned this time: %s", error)
            await asyncio.sleep(_PRUNE_EVERY_S)

    async def prune(self) -> int:
        if not self._days:
            return 0
        cutoff = datetime.now(UTC) - timedelta(days=self._days)
        count = await self._erase(partial(erasure.ended_before, cutoff=cutoff))
        await self._contexts.prune(cutoff)
        return count

    async def forget(self, context_id: str | None, user_id: str | None) -> int:
        if not context_id and not user_id:
            raise RunError("Say what to forget: a context, a user, or both.")
        whose = {"context_id": context_id or None, "user_id": user_id or None}

        def batch(connection: Connection) -> list[Run]:
            if open_runs := erasure.unsettled(connection, **whose):
                listed = ", ".join(run_id[:8] for run_id in open_runs)
                raise RunError(f"These runs are under way, or have a write to settle: {listed}. End them first.")
            return erasure.belonging(connection, **whose)

        # First too: if Redis is away, the runs must remain, by which a person can find the context and try again.
        await self._database.read(batch)
        await self._contexts.forget(**whose)
        count = await self._erase(batch)
        await self._contexts.forget(**whose)
        await self._database.scrub()
        return count

    async def _unjournal(self, legs: list[str]) -> None:
        try:
            async with self._engine.use() as workflows, asyncio.timeout(_JOURNAL_WAIT_S):
                await workflows.delete(legs)
                await workflows.scrub()
        except TimeoutError:
            raise StoreError("The journal is locked or cannot be written, so not all was removed. Try again.") from None

    async def _erase(self, batch: Callable[[Connection], list[Run]]) -> int:
        """The journal goes first: once a run's row is gone, nothing names its workflows."""
        count = 0
        while runs := await self._database.read(batch):
            if legs := [leg for run in runs for leg in workflow_ids(run)]:
                await self._unjournal(legs)
            await self._database.write(partial(erasure.erase, runs=runs, notice=lambda tongue: say(tongue, "erased")))
            count += len(runs)
        return count
