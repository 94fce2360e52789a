"""Shares background runs among servers, through a DBOS queue.

A ticket only offers a run to a server. That server then claims the run as it would a dead one's, so a ticket that is
served twice, or lost with its server, does no harm.
"""

import asyncio
import logging
from contextlib import suppress
from typing import TYPE_CHECKING

from agent_reach.errors import StoreError
from agent_reach.execution.leases import Leases
from agent_reach.execution.pins import pins_of
from agent_reach.execution.runner import Runner
from agent_reach.execution.work import Work

if TYPE_CHECKING:
    from agent_reach.execution.workflows import Workflows

_SWEEP_S = 2
_DECLINING_S = 1
"""A server that cannot begin a run keeps its ticket this long, or it would spend all the others' at once."""
_log = logging.getLogger("agent_reach")


class Queue:
    def __init__(self, runner: Runner, leases: Leases) -> None:
        self._runner, self._leases = runner, leases
        self._runs, self._engine = runner.services.runs, runner.services.engine
        self._most = runner.services.settings.cluster.queued_runs
        self._waiting = 0

    async def put(self, work: Work) -> None:
        """The run and its ticket commit together."""
        if self._waiting >= self._most and await self._count() >= self._most:
            raise StoreError(f"{self._most:,} background runs are waiting (cluster.queued_runs). Try again later.")
        self._waiting += 1
        work.run = work.run.but(pins=pins_of(work.run.plan, work.registry))
        async with self._engine.use() as workflows:
            await work.save(ticket=workflows.ticket(work.run.run_id))
            workflows.look_for_tickets()

    async def serve(self) -> None:
        """Until it is cancelled."""
        while True:
            try:
                async with self._engine.use() as workflows:
                    with workflows.serving(self._take):
                        while True:
                            with suppress(StoreError):
                                await self._sweep(workflows)
                            await asyncio.sleep(_SWEEP_S)
            except StoreError as error:
                _log.warning("This server takes no background runs for now: %s", error)
                await asyncio.sleep(_SWEEP_S)

    async def _take(self, run_id: str) -> None:
        with suppress(StoreError):
            if await self._runner.take(await self._runs.get(run_id)):
                return
        await asyncio.sleep(_DECLINING_S)

    async def _sweep(self, workflows: "Workflows") -> None:
        """A run whose ticket is spent, and which nobody has claimed, gets a new one."""
        await self._count()
        while tickets := await workflows.spent_tickets(await self._leases.executors()):
            await self._runs.requeue({run_id: workflows.ticket(run_id, after=old) for old, run_id in tickets.items()})
            await workflows.delete(list(tickets))

    async def _count(self) -> int:
        self._waiting = await self._runs.queued()
        return self._waiting
